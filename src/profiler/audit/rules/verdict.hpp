#pragma once

#include "audit/rules/table.hpp"
#include "audit/rules/wording.hpp"

namespace kerntime {

// One rule for each kind of finding. A rule measures its cause, and the table says whether that
// misleads.
class verdict {
 public:
  verdict(const timer_wording& say, const timer_case& evidence)
      : case_(evidence),
        found_(*evidence.found),
        inside_(evidence.shown),
        holds_(inside_.holds),
        said_(evidence.said),
        intent_(intent_of(evidence)),
        say_(say) {}

  // Gives the timer its findings and its headline.
  void reach();

 private:
  // Shares of a reading.
  static constexpr double noticeable = 0.1, misleading = 0.2, nearly_all = 1 - misleading;

  // A fact that makes a finding a note, in words that can follow "because".
  struct allowance {
    bool holds;
    std::string_view reason;
  };

  double share(nanos part) const { return case_.share(part); }
  nanos slowest_launch() const { return case_.result->in_script ? 500us : 50us; }
  bool has(std::string_view kind) const {
    return std::ranges::count(case_.result->findings, kind, &finding::kind) > 0;
  }

  std::string_view reason_for_note(cause found, std::initializer_list<allowance> allowances) const;
  void add(const char* kind, cause found, bool matters, std::string message,
           std::initializer_list<allowance> allowances = {});
  void note(const char* kind, std::string message);

  // missed_work.cpp
  allowance pipelined() const;
  bool holds_long_host_work() const;
  std::string effect_of_not_waiting(bool cut_short, bool kept_up) const;
  void unwaited_work();
  void wrong_stream();
  void earlier_work();

  // one_time_costs.cpp
  const contents& figure_with_one_time_cost() const;
  std::string one_time_message(const contents& figure) const;
  bool is_in_first_lap() const;
  void one_time_cost();
  void slow_first_repeat();
  void page_migration();

  // broken_readings.cpp
  void event_not_ready();
  void failed_launch();
  bool means_cpu_time() const;
  void cpu_clock();
  void wrong_unit();
  void wrong_count();
  void removed_work();
  void faster_than_memory();

  // imprecise_readings.cpp
  void coarse_clock();
  void coarse_printing();
  void holds_nothing();
  void mostly_overhead();
  void unstable();

  // other_work.cpp
  bool is_host_time_launching() const;
  void includes_host_work();
  void holds_no_gpu_work();
  void includes_transfers();

  const timer_case& case_;
  const found_timer& found_;
  const contents& inside_;
  const holdings& holds_;
  const label& said_;
  intent intent_;
  const timer_wording& say_;
};

}  // namespace kerntime
