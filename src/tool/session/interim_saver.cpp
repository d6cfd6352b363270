#include "session/interim_saver.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "recording/file.hpp"

namespace kerntime {
namespace {

// Each save goes through the whole spool. These bound the processor time, the writes to a shared
// file system, and the memory that saving takes from the program.
constexpr nanos shortest_pause = 400ms;
constexpr int pause_per_cost = 3;
constexpr int age_per_pause = 200;
constexpr u64 largest_spool_saved = 150'000'000;

auto last_change(const std::string& path) {
  std::error_code absent;
  return std::filesystem::last_write_time(path, absent);
}

void give_way_to_the_program() {
  prctl(PR_SET_NAME, "recording-saver");
  setpriority(PRIO_PROCESS, 0, 19);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

// Also returns early when the parent ends.
void wait_for(nanos pause) {
  sigset_t woken_by;
  sigemptyset(&woken_by);
  sigaddset(&woken_by, SIGRTMAX);
  const timespec time{pause / 1s, (pause % 1s).count()};
  sigtimedwait(&woken_by, nullptr, &time);
}

[[noreturn]] void keep_saving(const std::string& path, spool_folder& spool, pid_t parent,
                              const std::function<recording()>& so_far) {
  prctl(PR_SET_PDEATHSIG, SIGRTMAX);
  give_way_to_the_program();
  // Whoever reads kerntime's output must not have to wait for this process.
  for (int stream = 0; stream < 3; ++stream) {
    if (stream != spool.records().number()) close(stream);
  }
  const auto is_orphan = [&] { return getppid() != parent; };
  auto own_change = last_change(path);
  nanos pause = shortest_pause;
  for (bool is_last = false; !is_last;) {
    if (!is_orphan()) wait_for(pause);
    is_last = is_orphan();
    if (is_last) spool.remove_folder();
    if (spool.control().first_pid == 0 ||
        (!is_last && spool.control().bytes_used > largest_spool_saved))
      continue;
    const nanos began = spool.now();
    try {
      const recording recorded = so_far();
      output file(path);
      write_recording(recorded, file);
      if (is_orphan() && last_change(path) != own_change) continue;  // a later run has the name
      file.commit();
      own_change = last_change(path);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the final save reports it
    }
    malloc_trim(0);
    pause =
        std::max({shortest_pause, pause_per_cost * (spool.now() - began), began / age_per_pause});
  }
  _exit(0);
}

}  // namespace

interim_saver::interim_saver(std::string path, spool_folder& spool,
                             const std::function<recording()>& so_far)
    : path_(std::move(path)) {
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) keep_saving(path_, spool, parent, so_far);
}

interim_saver::~interim_saver() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  output::remove_leftovers(path_);
}

}  // namespace kerntime
