#pragma once

#include <map>

#include "model/source_location.hpp"
#include "recording/recording.hpp"

namespace kerntime {

// A place in the program together with the path of calls to it. Stacks that pass through the same
// lines are one site, however the compiler unrolled or duplicated them.
using site_id = u32;

enum class read_purpose : u8 { unknown, start, stop };

// A function and the site that called it. One line may call several, as through a pointer.
using function_call = std::pair<site_id, string_id>;

class site_tree {
 public:
  explicit site_tree(const recording& recorded);

  site_id site_of(stack_id stack) const { return site_of_stack_[stack]; }
  site_id caller(site_id site) const { return sites_[site].caller; }
  function_call call_of(site_id frame) const { return {caller(frame), sites_[frame].function}; }
  u32 depth(site_id site) const { return depths_[site]; }

  // The frames at which two sites part ways within one function, which is where a timer is,
  // whatever wrappers it reads through. Zeros if they do not.
  std::pair<site_id, site_id> fork_of(site_id first, site_id second) const;

  // Whether it has a script's frames, and not only the interpreter's.
  bool is_in_script(site_id site) const { return in_script_[site]; }
  bool is_users(site_id frame) const;
  // Whether the two part ways in the user's code, or in a benchmark that this called.
  bool are_users_timer(site_id start, site_id stop) const;
  // Under Python: whether a library reads a clock there for itself, and not as timeit does.
  bool is_python_librarys(site_id site) const;
  // False for reads made by a sleep, a timeout, a logger or some library's insides.
  bool could_be_timer(site_id site) const;
  // Whether asyncio or its like read the clock for itself, and not for a caller's loop.time().
  bool is_schedulers_own(site_id site) const;
  bool is_inside_cuda_library(site_id site) const;
  bool is_kerntimes_own(site_id site) const;
  // From the names of the wrappers below the fork.
  read_purpose purpose(site_id site, site_id fork) const;

  std::pair<site_id, site_id> timer_frames(site_id start, site_id stop) const;
  site_id nearest_users(site_id frame) const;
  // The frame that called timeit or the like, if this one lies inside that. Otherwise it is the
  // same.
  site_id past_benchmarker(site_id frame) const;
  site_id user_caller(site_id frame) const;
  source_location location(site_id frame) const;
  // The text of its line. Empty if that was not kept.
  const std::string& code(site_id frame) const;
  u32 line(site_id frame) const { return sites_[frame].line; }
  // The lines of its file that were kept, from `first` to `last`, by their numbers.
  std::map<u32, std::string_view> code_near(site_id frame, u32 first, u32 last) const;
  // "std::chrono", "omp_get_wtime" or "MPI_Wtime" where the read came through one; else empty.
  std::string library_clock(site_id site) const;
  // Those of "jax", "torch", "cupy" and "numba" that the run's scripts use, in that order.
  std::vector<std::string_view> script_libraries() const;

 private:
  const std::string& string(string_id id) const { return recorded_.strings[id]; }

  bool is_benchmarkers(site_id frame) const;
  site_id past_wrappers(site_id site) const;

  const recording& recorded_;
  std::vector<frame_row> sites_{{}};
  std::vector<u32> depths_{0};
  std::vector<bool> in_script_{false};
  std::vector<site_id> site_of_stack_{0};
  std::map<std::pair<string_id, u32>, string_id> code_;  // by file and line
};

}  // namespace kerntime
