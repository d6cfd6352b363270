#include "audit/find/script_lines.hpp"

#include "audit/intent/label.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

std::string_view target_of(std::string_view code) {
  code = without_comment(code);
  const std::size_t equals = code.find('=');
  if (equals == std::string_view::npos || contains_any(code, {"-", "+", "=="})) return "";
  return trimmed(code.substr(0, equals));
}

}  // namespace

bool takes_a_reading(std::string_view code) {
  if (contains_any(code, {"timeit(", "repeat(", "autorange("})) {
    // A statement that is only the call, as for a warm-up, throws its result away.
    const std::string_view head = trimmed(code.substr(0, code.find('(')));
    return contains_any(head, {"=", " "}) ||
           !contains_any(head, {"timeit", "repeat", "autorange", "Timer"});
  }
  const std::size_t time = code.find("time(");
  return (time != std::string_view::npos && (time == 0 || !is_letter(code[time - 1]))) ||
         contains_any(code, {"gettime(", "timer(", "perf_counter", "monotonic"});
}

bool takes_a_date(std::string_view code) { return contains(code, "now("); }

bool are_dates_of_a_timer(std::string_view start, std::string_view stop) {
  const bool subtracts = contains_any(stop, {"now() -", "now()-"}) && !contains(stop, "delta(");
  return takes_a_date(start) && takes_a_date(stop) &&
         (subtracts || are_named_start_and_stop(start, stop));
}

std::string_view variable_set_by(std::string_view code) {
  const std::string_view target = target_of(code);
  return target.substr(target.rfind(' ') + 1);
}

bool declares_its_variable(std::string_view code) { return contains(target_of(code), " "); }

std::string_view variable_subtracted_by(std::string_view code) {
  code = without_comment(code);
  const std::size_t minus = code.find('-', code.find(')'));
  if (minus == std::string_view::npos) return "";
  const std::string_view rest = trimmed(code.substr(minus + 1));
  return {rest.begin(), std::ranges::find_if_not(rest, [](char c) {
            return is_letter(c) || is_digit(c) || contains("_.[]", {&c, 1});
          })};
}

bool only_waits(std::string_view code) {
  return contains_any(code, {"sleep(", "timeout"}) && !takes_a_reading(code);
}

bool is_a_condition(std::string_view code) {
  return checks_a_deadline(code) ||
         starts_with_any(trimmed(code), {"if ", "if(", "elif ", "else if", "} else if", "assert"});
}

bool checks_a_deadline(std::string_view code) {
  return starts_with_any(trimmed(code), {"while ", "while(", "} while"}) &&
         !trimmed(code).ends_with('}');
}

}  // namespace kerntime
