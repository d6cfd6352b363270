#include "audit/find/script_lines.hpp"

#include "base/strings.hpp"

namespace kerntime {

bool takes_a_reading(std::string_view code) {
  if (contains_any(code, {"timeit(", "repeat(", "autorange("})) {
    // A statement that is only the call, as for a warm-up, throws its result away.
    const std::string_view head = trimmed(code.substr(0, code.find('(')));
    return contains_any(head, {"=", " "}) ||
           !contains_any(head, {"timeit", "repeat", "autorange", "Timer"});
  }
  // A date is mostly read to be shown. It is a reading where it is kept as it is, or subtracted.
  if (const std::size_t now = code.find("now("); now != std::string_view::npos) {
    const std::string_view rest = trimmed(code.substr(code.find(')', now) + 1));
    if (rest.empty() || starts_with_any(rest, {"-", "#", ";"})) return true;
  }
  const std::size_t time = code.find("time(");
  return (time != std::string_view::npos && (time == 0 || !is_letter(code[time - 1]))) ||
         contains_any(code, {"gettime(", "timer(", "perf_counter", "monotonic"});
}

bool only_waits(std::string_view code) {
  return contains_any(code, {"sleep(", "timeout"}) && !takes_a_reading(code);
}

bool checks_a_deadline(std::string_view code) {
  return starts_with_any(trimmed(code), {"while ", "while(", "} while"}) &&
         !trimmed(code).ends_with('}');
}

}  // namespace kerntime
