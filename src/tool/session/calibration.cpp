#include "session/calibration.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <unistd.h>

#include <climits>
#include <sstream>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/process.hpp"

namespace kerntime {
namespace {

// Tracing adds about 2 ms to so much work, and about 30 µs to each kernel of so many blocks.
constexpr u64 least_work = 1000, least_blocks = 1 << 19;
constexpr nanos longest_calibration = 5s;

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
  // A run that a signal ended is about to be killed, or its user is waiting.
  if (recorded.run.signal != 0) return false;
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

}  // namespace kerntime
