#include "session/record.hpp"

#include <future>

#include "base/format.hpp"
#include "recording/writer.hpp"
#include "session/live_recording.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr nanos time_between_chunks = 200ms;

fs::path find_recorder() {
  fs::path recorder = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                      "lib/libkerntime_recorder.so";
  if (!fs::exists(recorder)) {
    throw error(text("the recorder '{}' is missing", recorder.string()),
                "Keep kerntime's bin and lib folders side by side, or build it again");
  }
  return recorder;
}

// Keeps the recording up to date on another thread, so that this one stays free to pass on signals.
class background_collection {
 public:
  // Where there can be no thread, everything is collected at the end.
  explicit background_collection(live_recording& live)
      : work_(std::async(std::launch::async | std::launch::deferred,
                         [&, stopped = stop_.get_future().share()] {
                           const auto is_stopped = [&](nanos patience) {
                             return stopped.wait_for(patience) == std::future_status::ready;
                           };
                           while (!is_stopped(time_between_chunks))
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

void write_recording(const stored_run& stored, output& file) {
  recording_writer writer(stored.recorded(), [&](std::string_view bytes) { file.write(bytes); });
  slice_cursor(stored).each("saving", [&](const slice& rows) { writer.add(rows); });
  writer.end();
}

}  // namespace kerntime
