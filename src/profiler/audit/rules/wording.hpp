#pragma once

#include "audit/rules/verdict.hpp"

namespace kerntime {

// Phrases about one timer, with times on the scale of the number that the program printed.
class timer_wording {
 public:
  timer_wording(const run_facts& run, const timer_case& evidence) : run_(run), case_(evidence) {}

  std::string time(nanos total) const;
  std::string work(
      const work_tally& tally) const;  // "square", "square and 3 more", "a copy to GPU"
  std::string at_start() const;        // "line 34", or "the start"
  std::string at_stop() const;
  std::string device_wait() const;  // in the program's language
  std::string headline() const;

 private:
  std::string true_figure() const;
  std::string reading_beside(nanos truth) const;

  const run_facts& run_;
  const timer_case& case_;
};

// "175 times as much", "1/40 of that", "12% more".
std::string compared(nanos reading, nanos truth);

}  // namespace kerntime
