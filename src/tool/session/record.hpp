#pragma once

#include "recording/recording.hpp"
#include "session/child.hpp"
#include "session/launcher.hpp"

namespace kerntime {

struct record_request {
  std::vector<std::string> command;
  recorder_settings recorder;
  bool keep_source = true;  // the few lines that each timer spans
  bool silent = false;      // the program's streams are /dev/null
  std::optional<job_place> place;
  std::string interim_path = {};  // where to keep the run so far, if anywhere
  bool will_be_kept = true;  // if not, Ctrl-C may end kerntime as soon as the program has ended
};

// Runs the program under the recorder.
recording record(const record_request& request, const held_signals& signals);

}  // namespace kerntime
