#include "audit/rules/verdict.hpp"

#include "base/format.hpp"

namespace kerntime {

void verdict::reach() {
  event_not_ready();
  failed_launch();
  if (inside_.failed_readings < inside_.laps) {
    found_.clock.events ? wrong_stream() : unwaited_work();
    earlier_work();
    one_time_cost();
    slow_first_repeat();
    page_migration();
    cpu_clock();
    wrong_unit();
    wrong_count();
    removed_work();
    coarse_clock();
    holds_nothing();
    mostly_overhead();
    includes_host_work();
    holds_no_gpu_work();
    includes_transfers();
    unstable();
  }
  faster_than_memory();
  case_.result->headline = say_.headline();
}

// Empty if the finding is wrong.
std::string_view verdict::reason_for_note(cause found,
                                          std::initializer_list<allowance> allowances) const {
  if (case_.result->in_doubt) return "the pairing is in doubt";
  if (!misleads(intent_.of, found, share(inside_.overhang) > 1)) return intent_.evidence;
  if (found != cause::broken && found_.is_unprinted() && case_.same_lines_are_printed)
    return "this reading is not printed, though another from the same lines is";
  if (found == cause::one_time_cost && found_.is_unprinted() && case_.is_timed_again)
    return "this reading is not printed, and the same work is timed again later";
  if (found != cause::broken && found != cause::missed_work && found != cause::earlier_work &&
      found_.is_unprinted() && case_.result->start.function.empty() &&
      (case_.result->in_script || found_.clock.events))
    return "the timer may be some library's own";
  const auto* allowed = std::ranges::find_if(allowances, &allowance::holds);
  return allowed != allowances.end() ? allowed->reason : "";
}

void verdict::add(const char* kind, cause found, bool matters, std::string message,
                  std::initializer_list<allowance> allowances) {
  const std::string_view reason = matters ? reason_for_note(found, allowances) : "";
  if (!reason.empty()) message += text(" This is only a note, because {}.", reason);
  const severity level = matters && reason.empty() ? severity::wrong : severity::note;
  std::vector<finding>& all = case_.result->findings;
  all.insert(std::ranges::upper_bound(all, level, {}, &finding::level),
             {kind, level, std::move(message)});
}

void verdict::note(const char* kind, std::string message) {
  case_.result->findings.push_back({kind, severity::note, std::move(message)});
}

}  // namespace kerntime
