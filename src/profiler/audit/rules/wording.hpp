#pragma once

#include "audit/rules/dialect.hpp"
#include "audit/timer_case.hpp"

namespace kerntime {

// Phrases about one timer, with times on the scale of the number that the program printed.
class timer_wording {
 public:
  timer_wording(const run_facts& run, const site_tree& sites, const dialect& spoken,
                const timer_case& evidence)
      : words(spoken), run_(run), sites_(sites), case_(evidence) {}

  std::string time(nanos total) const;
  std::string work(
      const work_tally& tally) const;  // "square", "square and 3 more", "a copy to GPU"
  std::string device_wait() const;
  std::string at_start() const;  // "line 34", or "the start"
  std::string at_stop() const;
  // Call it once the findings are known.
  std::string headline() const;

  dialect words;

 private:
  std::string figures() const;
  std::string which_reading() const;
  std::string true_figure() const;
  bool is_slowed() const;  // so much that the untraced reading comes first
  std::string reading_beside(nanos truth) const;

  const run_facts& run_;
  const site_tree& sites_;
  const timer_case& case_;
};

// "175 times as much", "1/40 of that", "12% more".
std::string compared(nanos reading, nanos truth);

}  // namespace kerntime
