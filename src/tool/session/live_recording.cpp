#include "session/live_recording.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

// The program may need that disk too, so the copy takes at most a tenth of what would be free.
constexpr u64 free_for_each_byte_copied = 9;

}  // namespace

live_recording::live_recording(spool_folder& spool, const record_request& request)
    : spool_(spool),
      calibrates_(request.calibrates),
      path_(request.output.empty() || !output::can_replace(request.output) ? "" : request.output),
      stored_(std::make_unique<stored_run>("the recording", spool.parent_folder())),
      keeper_(collector_, journal_, *stored_, request.keep_source) {
  recording& shared = journal_.shared;
  for (const std::string& word : request.command)
    shared.arguments.push_back({journal_.string(word)});
  if (const auto& place = request.place)
    shared.job = {
        {place->rank, place->ranks, journal_.string(place->host), journal_.string(place->job)}};
}

void live_recording::write(const std::string& bytes) {
  stored_->append(bytes);
  spool_.note_collected(stored_->bytes().size());
  if (path_.empty()) return;
  std::error_code unknown;
  const auto disk = fs::space(fs::absolute(path_).parent_path(), unknown);
  if (!unknown && stored_->bytes().size() > disk.available / free_for_each_byte_copied)
    return stop_copying();
  try {
    const bool is_first = !copy_;
    if (is_first) copy_.emplace(path_);
    copy_->write(bytes);
    is_first ? copy_->commit() : copy_->flush();
  } catch (const error&) {  // saving the finished run will report it
    stop_copying();
  }
}

void live_recording::stop_copying() {
  copy_.reset();
  path_.clear();
}

void live_recording::catch_up(const std::function<bool()>& should_stop) {
  collector_.collect({spool_.control().first_pid, spool_.now(), 0, 0, {}, true},
                     [&] { write_chunk(); });
  if (path_.empty()) return;
  keeper_.search_new_lines(should_stop);
  if (journal_.settled.size() > 0) write_chunk();
}

void live_recording::calibrate(const std::function<bool()>& should_stop) {
  const recording& recorded = stored_->recorded();
  if (!needs_calibration(recorded, calibrates_)) return;
  if (const auto gpu = collector_.devices().uuid_of(recorded.op_kinds.back().device))
    journal_.shared.calibration = calibrate_on(*gpu, should_stop);
}

recorded_run live_recording::finish(const run_state& run, const std::function<bool()>& should_stop,
                                    const progress_report& told) {
  if (!copy_) path_.clear();  // a short run is saved only once
  collector_.collect(
      run, [&] { write_chunk(); }, told);
  stored_->told = told;
  stored_->settle();
  keeper_.keep_source();
  write_chunk();
  stored_->settle();
  keeper_.search_all(should_stop);
  stored_->told = {};
  calibrate(should_stop);
  write(journal_.next_chunk());
  write(journal_.end());
  stored_->settle();
  stored_->told = told;
  std::error_code gone;  // the program may have deleted or replaced the file
  const bool is_in_output = copy_ && fs::file_size(path_, gone) == stored_->bytes().size();
  return {std::move(stored_), is_in_output};
}

}  // namespace kerntime
