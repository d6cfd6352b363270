#pragma once

#include "session/output_keeper.hpp"
#include "session/record.hpp"

namespace kerntime {

// The journal of a run that is going on. It lies beside the spool, and a copy grows at the path
// that the user gave, if there is one.
class live_recording {
 public:
  live_recording(spool_folder& spool, const record_request& request);

  // Adds what has happened since the last time.
  void catch_up(const std::function<bool()>& should_stop);
  recorded_run finish(const run_state& run, const std::function<bool()>& should_stop,
                      const progress_report& told);

 private:
  void write(const std::string& bytes);
  void stop_copying();
  void calibrate(const std::function<bool()>& should_stop);
  void write_chunk() { write(journal_.next_chunk()); }

  spool_folder& spool_;
  calibrating calibrates_;
  std::string path_;  // empty once the copy has failed, or can no longer begin
  std::optional<output> copy_;
  journal journal_;
  collector collector_{spool_, journal_};
  std::unique_ptr<stored_run> stored_;
  output_keeper keeper_;
};

}  // namespace kerntime
