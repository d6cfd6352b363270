#include "session/record.hpp"

#include <poll.h>
#include <unistd.h>

#include <future>

#include "base/format.hpp"
#include "recording/writer.hpp"
#include "session/live_recording.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr nanos time_between_chunks = 200ms;

// Keeps the recording up to date on another thread, so that this one stays free to pass on signals.
class background_collection {
 public:
  // Where there can be no thread, everything is collected at the end.
  explicit background_collection(live_recording& live, nanos first_pause = time_between_chunks)
      : work_(std::async(std::launch::async | std::launch::deferred,
                         [&, first_pause, stopped = stop_.get_future().share()] {
                           const auto is_stopped = [&](nanos patience) {
                             return stopped.wait_for(patience) == std::future_status::ready;
                           };
                           for (nanos pause = first_pause; !is_stopped(pause);
                                pause = std::min(2 * pause, time_between_chunks))
                             live.catch_up([&] { return is_stopped(0ns); });
                         })) {}
  background_collection(const background_collection&) = delete;
  background_collection& operator=(const background_collection&) = delete;
  ~background_collection() { stop_ = {}; }

  // Throws what the thread threw.
  void stop() {
    stop_ = {};  // a broken promise is ready too
    work_.get();
  }

 private:
  std::promise<void> stop_;
  std::future<void> work_;
};

}  // namespace

fs::path find_recorder() {
  fs::path recorder = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                      "lib/libkerntime_recorder.so";
  if (!fs::exists(recorder)) {
    throw error(text("the recorder '{}' is missing", recorder.string()),
                "Keep kerntime's bin and lib folders side by side, or build it again");
  }
  return recorder;
}

recorded_run record(const record_request& request, const held_signals& signals,
                    const progress_report& told) {
  spool_folder spool(request.recorder);
  live_recording live(spool, request);
  std::optional<background_collection> collecting;
  const run_state run =
      run_child(request.command, spool.environment(find_recorder()), request.silent, spool, signals,
                [&] { collecting.emplace(live); });
  spool.remove_folder();
  signals.forget_pending();
  if (request.output.empty() && !request.silent) signals.release_interrupt();
  try {
    collecting->stop();
    return live.finish(
        run, [&] { return signals.is_interrupted(); }, told);
  } catch (const file_format::damage& found) {
    throw error(text("the program ended with status {}, but its records are damaged: {}",
                     run.exit_code, found.how),
                "Check it for stray writes to memory, which can reach the recorder's");
  }
}

recorded_run record_parent(const record_request& request) {
  spool_folder spool(request.recorder);
  live_recording live(spool, request);
  const auto parent = static_cast<u32>(getppid());
  spool.control().first_pid = parent;
  spool.control().is_stretch = true;
  spool.start_clock();
  output answer(STDOUT_FILENO, "standard output");
  answer.write(spool.folder().string() + "\n");
  answer.commit();
  background_collection collecting(
      live, 10ms);  // a stretch is often short, and is sampled only once seen
  for (pollfd told{STDIN_FILENO, POLLIN, 0}; poll(&told, 1, 100) <= 0 && is_running(parent);)
    spool.update_room();
  char byte = 0;
  const bool is_over = is_running(parent) && read(STDIN_FILENO, &byte, 1) == 1;
  const run_state run{parent, spool.now(), 0, 0, {}, !is_over};
  spool.remove_folder();
  collecting.stop();
  return live.finish(run, [] { return false; }, {});
}

void write_recording(const stored_run& stored, output& file) {
  recording_writer writer(stored.recorded(), [&](std::string_view bytes) { file.write(bytes); });
  slice_cursor(stored).each("saving", [&](const slice& rows) { writer.add(rows); });
  writer.end();
}

}  // namespace kerntime
