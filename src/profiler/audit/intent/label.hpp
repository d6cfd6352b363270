#pragma once

#include <string_view>

namespace kerntime {

// What the words around a printed number claim about it. Few words of languages other than English
// are known, and unknown words claim nothing. Of launch, waiting, whole_program and setup, which
// soften findings, only the label's subject is set.
struct label {
  bool time = false;
  bool kernel = false;
  bool very_kernel = false;  // by that word, not by "compute" or "execution"
  bool computing = false;
  bool gpu = false;              // set with `kernel`, unless the host is said to compute
  bool very_gpu = false;         // by a word for the GPU or a kernel
  bool names_something = false;  // beyond the time itself, or the run as a whole
  bool is_bare = false;          // it says only that this is a time, or the GPU's
  bool host = false;
  bool copy = false;
  bool launch = false;    // the cost of submitting work
  bool latency = false;   // launch and wait together
  bool overhead = false;  // the same, in so many words
  bool waiting = false;
  bool total = false;
  bool whole_program = false;
  bool setup = false;      // or a warm-up
  bool first_run = false;  // it owns up to one-time costs, and to nothing else
  bool allocation = false;
  bool elapsed = false;  // says that it is wall time
  bool migration = false;
  bool cpu_usage = false;
  bool averaged = false;
  bool least = false;
  bool most = false;
  bool median = false;

  // A zero after any other label may be a simulation's time, or a mean that is too small to show.
  bool is_plainly_a_reading() const {
    return (very_gpu || host || is_bare || elapsed) && !averaged;
  }
  bool has_subject() const {
    return gpu || host || copy || launch || waiting || whole_program || setup;
  }
};

label read_label(std::string_view words);

// For a line of C++ or Python.
std::string_view without_comment(std::string_view code);

// Whether the names in two lines of code, as `begin` and `t_end`, make them one timer's ends.
bool are_named_start_and_stop(std::string_view first, std::string_view second);

}  // namespace kerntime
