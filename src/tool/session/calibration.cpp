#include "session/calibration.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <sstream>

#include "base/format.hpp"
#include "base/process.hpp"
#include "session/record.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

// Tracing adds about 2 ms to so much work, and about 30 µs to each kernel of so many blocks.
constexpr u64 least_work = 1000, least_blocks = 1 << 19;
constexpr std::size_t traced_turns = 7, least_turns = 3;
constexpr nanos longest_calibration = 5s;

// While this lives, the recorder traces this process. Its records are thrown away.
class own_stretch {
 public:
  own_stretch() : spool_({.watch_output = false}) {
    void* recorder = dlopen(find_recorder().c_str(), RTLD_NOW);
    if (recorder == nullptr) throw error(dlerror(), "Build kerntime again");
    end_ = reinterpret_cast<void (*)()>(dlsym(recorder, "kerntime_end_stretch"));
    traces_ = reinterpret_cast<bool (*)()>(dlsym(recorder, "kerntime_traces_gpu"));
    const auto begin =
        reinterpret_cast<bool (*)(const char*, bool)>(dlsym(recorder, "kerntime_begin_stretch"));
    spool_.control().first_pid = static_cast<u32>(getpid());
    spool_.control().is_stretch = true;
    spool_.start_clock();
    if (!begin(spool_.folder().c_str(), true))
      throw error("the recorder could not start", "Check that TMPDIR has room");
    spool_.remove_folder();
  }
  own_stretch(const own_stretch&) = delete;
  own_stretch& operator=(const own_stretch&) = delete;
  ~own_stretch() { end_(); }

  bool is_tracing() const { return traces_(); }

 private:
  spool_folder spool_;
  void (*end_)() = nullptr;
  bool (*traces_)() = nullptr;
};

probe_results traced_probes(const probe_runner& run_probes) {
  const own_stretch stretch;
  probe_results results = run_probes();
  return stretch.is_tracing() ? results : probe_results{};
}

nanos median_of(probe_samples samples) { return quantile(samples.times, 0.5); }

// As CUDA_VISIBLE_DEVICES names a GPU.
std::string visible_name(const gpu_uuid& gpu) {
  std::string name = "GPU-";
  for (const u64 half : {gpu.first, gpu.second}) {
    for (const u8 byte : std::bit_cast<std::array<u8, sizeof half>>(half))
      name += text("{:02x}", byte);
  }
  for (const std::size_t dash : {12U, 17U, 22U, 27U}) name.insert(dash, "-");
  return name;
}

pid_t start_calibration(const gpu_uuid& gpu, const descriptor& answer) {
  constexpr std::string_view choice = "CUDA_VISIBLE_DEVICES=";
  const std::vector<std::string> words{"kerntime", calibration_word};
  std::vector<std::string> variables{std::string(choice) + visible_name(gpu)};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(choice)) variables.emplace_back(*entry);
  }
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, answer.number(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  const int failure = posix_spawn(&pid, "/proc/self/exe", &streams, nullptr,
                                  as_pointers(words).data(), as_pointers(variables).data());
  posix_spawn_file_actions_destroy(&streams);
  return failure == 0 ? pid : 0;
}

}  // namespace

bool needs_calibration(const recording& recorded, calibrating wanted) {
  const bool launches_block = std::ranges::any_of(
      recorded.processes, [](const process_record& one) { return one.info.launches_block; });
  if (wanted == calibrating::off || recorded.op_kinds.empty() || launches_block) return false;
  if (wanted == calibrating::always) return true;
  // Another rank, or a child that outlived the program, may still be at work on this GPU.
  const bool goes_on = std::ranges::any_of(recorded.processes, [](const process_record& one) {
    return one.info.ended == ending::still_running && one.info.cuda == cuda_state::traced;
  });
  if (goes_on || (!recorded.job.empty() && recorded.job[0].ranks > 1)) return false;
  u64 work = 0;
  for (const thread_record& thread : recorded.threads) work += thread.info.op_count;
  return work >= least_work || std::ranges::any_of(recorded.op_kinds, [](const op_kind& kind) {
           return kind.blocks() >= least_blocks;
         });
}

std::vector<calibration_row> calibrate_on(const gpu_uuid& gpu,
                                          const std::function<bool()>& should_stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  const descriptor answer(ends[0]);
  const pid_t pid = start_calibration(gpu, descriptor(ends[1]));
  if (pid == 0) return {};
  const nanos deadline = read_clock(CLOCK_MONOTONIC) + longest_calibration;
  pollfd ready{answer.number(), POLLIN, 0};
  while (poll(&ready, 1, 20) <= 0 && !should_stop() && read_clock(CLOCK_MONOTONIC) < deadline) {
  }
  std::array<char, PIPE_BUF> bytes{};  // the answer is short enough to come in one piece
  const bool has_answer =
      ready.revents != 0 && read(answer.number(), bytes.data(), bytes.size() - 1) > 0;
  // Its exit could hang, and the next program may need the GPU to itself.
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  if (!has_answer) return {};

  std::vector<calibration_row> rows;
  std::istringstream numbers(bytes.data());
  for (u64 which = 0, repeats = 0, untraced = 0, traced = 0, doubt = 0;
       numbers >> which >> repeats >> untraced >> traced >> doubt;)
    rows.push_back(
        {static_cast<tracing_probe>(which), repeats, nanos(untraced), nanos(traced), nanos(doubt)});
  return rows;
}

void probe_differences::add(const probe_results& before, const probe_results& traced,
                            const probe_results& after) {
  for (const auto& [which, samples] : traced) {
    if (!before.contains(which) || !after.contains(which)) continue;
    turns& all = turns_[which];
    all.repeats = samples.repeats;
    all.untraced.push_back((median_of(before.at(which)) + median_of(after.at(which))) / 2);
    all.added.push_back(median_of(samples) - all.untraced.back());
  }
}

std::vector<calibration_row> probe_differences::rows() && {
  std::vector<calibration_row> rows;
  for (auto& [which, all] : turns_) {
    if (all.added.size() < least_turns) continue;
    const nanos untraced = quantile(all.untraced, 0.5);
    rows.push_back({which, all.repeats, untraced,
                    std::max(untraced + quantile(all.added, 0.5), 0ns),
                    quantile(all.added, 0.75) - quantile(all.added, 0.25)});
  }
  return rows;
}

void calibrate_here(const probe_runner& run_probes) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  probe_differences found;
  probe_results before = run_probes();
  for (std::size_t turn = 0; turn < traced_turns; ++turn) {
    const probe_results traced = traced_probes(run_probes);
    if (traced.empty()) break;
    probe_results after = run_probes();
    found.add(before, traced, after);
    before = std::move(after);
  }
  output answer(STDOUT_FILENO, "standard output");
  for (const calibration_row& row : std::move(found).rows()) {
    answer.write(text("{} {} {} {} {}\n", static_cast<unsigned>(row.which), row.repeats,
                      row.untraced.count(), row.traced.count(), row.doubt.count()));
  }
  answer.commit();
}

}  // namespace kerntime
