#include "model/sites.hpp"

#include <set>

#include "cuda/kernel_names.hpp"
#include "recording/interner.hpp"
#include "recording/modules.hpp"

namespace kerntime {
namespace {

constexpr int deepest_library_clock = 3;

bool is_cuda_runtime_function(std::string_view function) {
  return starts_with_any(function, {"libcudart_static", "__cudart", "cudart::", "cudaEvent"});
}

bool is_library_source(std::string_view file) {
  return starts_with_any(file, {"/usr/include/", "/usr/lib/"}) ||
         contains_any(file, {"/include/c++/", "/include/cccl/", "/include/thrust/", "/include/cub/",
                             "/libsanitizer/", "/include/crt/", "/include/cuda_"}) ||
         is_one_of(file_name(file),
                   {"cuda_runtime.h", "cutil.h", "cutil_inline.h", "helper_timer.h"});
}

// "stopwatch::start" gives "stopwatch" and "start", in lower case and without template arguments.
std::pair<std::string, std::string> scope_and_name(const std::string& function) {
  const std::string whole = lower_case(without_signature(function));
  const std::string bare = whole.substr(0, whole.ends_with('>') ? whole.find('<') : whole.size());
  const std::size_t split = bare.rfind("::");
  if (split == std::string::npos) return {"", bare};
  const std::string scope = bare.substr(0, std::min(split, bare.find('<')));
  return {scope.substr(scope.rfind(':') + 1), bare.substr(split + 2)};
}

read_purpose purpose_by_name(const std::string& function) {
  const auto [scope, name] = scope_and_name(function);
  std::string verb = name;
  if (const std::size_t at = verb.find("stopwatch"); at != std::string::npos) verb.erase(at, 9);
  if (name.starts_with('~') || contains_any(verb, {"stop", "toc", "elapsed", "finish"}) ||
      starts_with_any(verb, {"end", "pause"}) || verb.ends_with("end")) {
    return read_purpose::stop;
  }
  const bool starts =
      name == scope || verb == "tic" || contains_any(verb, {"start", "begin", "reset", "resume"});
  return starts ? read_purpose::start : read_purpose::unknown;
}

}  // namespace

site_tree::site_tree(const recording& recorded) : recorded_(recorded) {
  for (const source_row& row : recorded.sources) code_[{row.file, row.line}] = row.code;
  interner<frame_row> intern(sites_);
  for (std::size_t i = 1; i < recorded.frames.size(); ++i) {
    frame_row frame = recorded.frames[i];
    frame.caller = site_of_stack_[frame.caller];
    if (frame.line != 0) frame.offset = 0;
    // Below a script's frames, it only matters whether some library acts for itself.
    if (is_in_script(frame.caller) && frame.written_in == language::native &&
        (!keeps_own_time(string(frame.module)) || is_cuda_core(string(frame.module)))) {
      site_of_stack_.push_back(frame.caller);
      continue;
    }
    site_of_stack_.push_back(intern(frame));
    if (depths_.size() == sites_.size()) continue;
    depths_.push_back(depths_[frame.caller] + 1);
    in_script_.push_back(frame.written_in == language::python || in_script_[frame.caller]);
  }
}

std::pair<site_id, site_id> site_tree::fork_of(site_id first, site_id second) const {
  while (depth(first) > depth(second)) first = caller(first);
  while (depth(second) > depth(first)) second = caller(second);
  while (caller(first) != caller(second)) {
    first = caller(first);
    second = caller(second);
  }
  const bool one_function = sites_[first].function == sites_[second].function &&
                            sites_[first].module == sites_[second].module;
  // With no common caller the stacks were cut short, and their tops need not be one call.
  if (first == second || (caller(first) == 0 && sites_[first].function == 0)) return {0, 0};
  // Two wrappers under one line, as in "tic(); work(); toc();".
  return one_function ? std::pair(first, second) : std::pair(caller(first), caller(first));
}

bool site_tree::is_users(site_id frame) const {
  const frame_row& row = sites_[frame];
  if (is_in_script(frame)) {
    // Under python -c, that is the script. Elsewhere it is code that some library has made up.
    site_id outer = frame;
    while (outer != 0 && string(sites_[outer].file) == "<string>") outer = caller(outer);
    return row.written_in == language::python && !is_python_library(string(row.file)) &&
           (outer == frame || outer == 0);
  }
  const std::string& function = string(row.function);
  return frame != 0 && !is_system_module(string(row.module)) &&
         !is_library_source(string(row.file)) && !is_cuda_runtime_function(function) &&
         !starts_with_any(without_signature(function), {"std::", "__interceptor", "__gnu_cxx::"}) &&
         !is_one_of(function, {"_start", "clock_gettime", "gettimeofday", "clock", "time",
                               "timespec_get"});  // a sanitizer's
}

bool site_tree::is_benchmarkers(site_id frame) const {
  return is_in_script(frame) && !is_users(frame) &&
         is_python_benchmarker(string(sites_[frame].file));
}

site_id site_tree::past_benchmarker(site_id frame) const {
  while (is_benchmarkers(frame)) frame = caller(frame);
  return frame;
}

bool site_tree::are_users_timer(site_id start, site_id stop) const {
  return is_users(past_benchmarker(fork_of(start, stop).first));
}

bool site_tree::is_python_librarys(site_id site) const {
  return !is_in_script(site) || (!is_users(site) && !is_benchmarkers(site));
}

bool site_tree::could_be_timer(site_id site) const {
  site = past_benchmarker(site);
  if (is_in_script(site) && !is_users(site)) return false;
  int library_frames = 0;
  for (; site != 0 && !is_users(site); site = caller(site)) {
    const std::string& function = string(sites_[site].function);
    if (is_cuda_runtime_function(function) ||
        contains_any(function, {"wait", "sleep", "lock_", "timed"}))
      return false;
    if (is_system_module(string(sites_[site].module)) && ++library_frames > deepest_library_clock)
      return false;
  }
  if (site == 0) return false;
  for (int wrappers = 0; site != 0 && wrappers < 2; ++wrappers, site = caller(site)) {
    const std::string name = scope_and_name(string(sites_[site].function)).second;
    if (is_one_of(name, {"log", "logf", "logger", "trace"}) ||
        starts_with_any(name, {"log_line", "log_m", "logm", "log_info", "log_debug"}))
      return false;
  }
  return true;
}

bool site_tree::is_kerntimes_own(site_id site) const {
  for (; site != 0; site = caller(site)) {
    if (contains(string(sites_[site].function), "kerntime::")) return true;
    if (is_users(site)) break;
  }
  return false;
}

bool site_tree::is_schedulers_own(site_id site) const {
  return is_python_scheduler(string(sites_[site].file)) &&
         !(is_users(caller(site)) && string(sites_[site].function).ends_with("time"));
}

bool site_tree::is_inside_cuda_library(site_id site) const {
  while (site != 0 && is_cuda_core(string(sites_[site].module))) site = caller(site);
  return keeps_own_time(string(sites_[site].module));
}

read_purpose site_tree::purpose(site_id site, site_id fork) const {
  read_purpose outermost = read_purpose::unknown;
  for (; site != 0 && site != fork; site = caller(site)) {
    const std::string& function = string(sites_[site].function);
    const read_purpose named = purpose_by_name(function);
    if (named != read_purpose::unknown && !function.empty()) outermost = named;
    // A block may as well pause a stopwatch, so any other name goes first.
    if (outermost != read_purpose::unknown) continue;
    if (function.ends_with("__enter__")) outermost = read_purpose::start;
    if (function.ends_with("__exit__")) outermost = read_purpose::stop;
  }
  return outermost;
}

site_id site_tree::nearest_users(site_id frame) const {
  while (frame != 0 && !is_users(frame)) frame = caller(frame);
  return frame;
}

// Without a fork to go by, a wrapper is known by its name.
site_id site_tree::past_wrappers(site_id site) const {
  site_id frame = nearest_users(site);
  while (user_caller(frame) != 0) {
    const auto [scope, name] = scope_and_name(string(sites_[frame].function));
    const bool wraps = contains_any(scope, {"timer", "watch", "clock"}) ||
                       starts_with_any(name, {"now", "wall", "wtime", "gettime", "get_time",
                                              "current", "cpusecond"}) ||
                       is_one_of(name, {"tic", "toc", "lap", "second"}) ||
                       name.ends_with("seconds") || name.ends_with("_ms");
    if (!wraps) break;
    frame = user_caller(frame);
  }
  return frame;
}

site_id site_tree::user_caller(site_id frame) const { return nearest_users(caller(frame)); }

std::pair<site_id, site_id> site_tree::timer_frames(site_id start, site_id stop) const {
  const auto [first, second] = fork_of(start, stop);
  // A generator's two reads lie in one function, though it is entered from two places.
  const frame_row &opens = sites_[start], &closes = sites_[stop];
  if (is_in_script(start) && is_users(start) && opens.line != closes.line &&
      std::tie(opens.file, opens.function) == std::tie(closes.file, closes.function))
    return {start, stop};
  if (nearest_users(first) != 0) return {nearest_users(first), nearest_users(second)};
  // The whole script may be an installed package.
  if (is_in_script(start) && nearest_users(start) == 0)
    return first != 0 ? std::pair(first, second) : std::pair(start, stop);
  return {past_wrappers(start), past_wrappers(stop)};
}

source_location site_tree::location(site_id frame) const {
  const frame_row& row = sites_[frame];
  const std::string& function = string(row.function);
  return {string(row.file), row.line, is_in_script(frame) ? function : without_signature(function),
          string(row.module), row.offset};
}

const std::string& site_tree::code(site_id frame) const {
  const auto found = code_.find({sites_[frame].file, sites_[frame].line});
  return string(found != code_.end() ? found->second : 0);
}

std::map<u32, std::string_view> site_tree::code_near(site_id frame, u32 first, u32 last) const {
  const string_id file = sites_[frame].file;
  std::map<u32, std::string_view> lines;
  for (auto at = code_.lower_bound({file, first});
       at != code_.end() && at->first <= std::pair(file, last); ++at)
    lines.emplace(at->first.second, string(at->second));
  return lines;
}

std::vector<std::string_view> site_tree::script_libraries() const {
  std::set<string_id> modules;
  for (const frame_row& frame : recorded_.frames) modules.insert(frame.module);
  std::vector<std::string_view> used{"jax", "torch", "cupy", "numba"};
  std::erase_if(used, [&](std::string_view library) {
    return std::ranges::none_of(modules, [&](string_id module) {
      return contains(string(module), "-packages/" + std::string(library));
    });
  });
  return used;
}

std::string site_tree::library_clock(site_id site) const {
  for (; site != 0 && !is_users(site); site = caller(site)) {
    const std::string_view module = file_name(string(sites_[site].module));
    if (starts_with_any(module, {"libstdc++", "libc++"}) ||
        contains(string(sites_[site].function), "std::chrono"))
      return "std::chrono";
    if (starts_with_any(module, {"libgomp", "libomp", "libiomp"})) return "omp_get_wtime";
    if (module.starts_with("libmpi")) return "MPI_Wtime";
  }
  return "";
}

}  // namespace kerntime
