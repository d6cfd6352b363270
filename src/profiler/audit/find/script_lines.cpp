#include "audit/find/script_lines.hpp"

#include "audit/intent/label.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

// What stands before each "=" of a plain assignment, with its type if it has one.
std::vector<std::string_view> targets_of(std::string_view code) {
  code = without_comment(code);
  if (contains_any(code, {"-", "+", "=="})) return {};
  std::vector<std::string_view> targets;
  for (std::size_t equals; (equals = code.find('=')) != std::string_view::npos;
       code.remove_prefix(equals + 1))
    targets.push_back(trimmed(code.substr(0, equals)));
  return targets;
}

bool is_of_a_variable(char c) { return is_of_a_name(c) || contains(".[]", {&c, 1}); }

std::string_view last_run_of(std::string_view code, auto wanted) {
  return {std::find_if_not(code.rbegin(), code.rend(), wanted).base(), code.end()};
}

// Where the name first stands by itself, and not as part of a longer one.
std::size_t place_of(std::string_view name, std::string_view code) {
  std::size_t at = name.empty() ? std::string_view::npos : code.find(name);
  for (; at != std::string_view::npos; at = code.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !is_of_a_variable(code[at - 1]) || code[at - 1] == '[') &&
        (end == code.size() || !is_of_a_name(code[end])))
      break;
  }
  return at;
}

bool mentions(std::string_view code, std::string_view name) {
  return place_of(name, code) != std::string_view::npos;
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

std::vector<std::string_view> variables_set_by(std::string_view code) {
  std::vector<std::string_view> targets = targets_of(code);
  for (std::string_view& name : targets) {
    if (!contains(name, "::")) name = name.substr(0, name.find(": "));  // Python's type follows
    if (contains(name, ", ") && !contains(name, ">")) return {};  // one of several gets the time
    name.remove_prefix(name.rfind(' ') + 1);
  }
  return targets;
}

bool changes_variable(std::string_view code, std::string_view name) {
  code = without_comment(code);
  const std::string_view head = code.substr(0, code.find_first_of("=("));
  const std::string_view rest = code.substr(head.size());
  return rest.starts_with('=') && !rest.starts_with("==") && !is_a_condition(code) &&
         mentions(head, name);
}

bool may_suspend(std::string_view code) {
  code = without_comment(code);
  return mentions(code, "yield") || mentions(code, "await") || mentions(code, "co_await");
}

bool declares_its_variable(std::string_view code) {
  const std::vector<std::string_view> targets = targets_of(code);
  return !targets.empty() && contains(targets[0], " ");
}

std::string_view variable_subtracted_by(std::string_view code) {
  code = without_comment(code);
  const std::size_t minus = code.find('-', code.find(')'));
  if (minus == std::string_view::npos) return "";
  const std::string_view rest = trimmed(code.substr(minus + 1));
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_of_a_variable));
  return name.ends_with('[') ? "" : name;
}

bool subtracts_from(std::string_view code, std::string_view name) {
  code = without_comment(code);
  const std::size_t at = place_of(name, code);
  return at != std::string_view::npos && trimmed(code.substr(at + name.size())).starts_with('-');
}

bool subtracts_another_variable(std::string_view start, std::string_view stop) {
  const std::vector<std::string_view> set = variables_set_by(start);
  return !set.empty() && !variable_subtracted_by(stop).empty() &&
         std::ranges::none_of(set, [&](auto name) { return mentions(stop, name); });
}

bool stops_and_starts_again(std::string_view first, std::string_view second) {
  return std::ranges::count(variables_set_by(second), variable_subtracted_by(first)) > 0;
}

std::string stopwatch_used_by(std::string_view code, std::string_view function) {
  code = without_comment(code);
  for (std::size_t opens = 0; (opens = code.find('(', opens + 1)) != std::string_view::npos;) {
    const std::string_view called = last_run_of(code.substr(0, opens), is_of_a_name);
    if (called.empty() || !function.ends_with(called)) continue;
    const std::string_view object = last_run_of(code.substr(0, opens - called.size()), [](char c) {
      return is_of_a_variable(c) || contains("->'\"", {&c, 1});
    });
    return std::string(object).append(code.substr(opens, code.find(')', opens) - opens));
  }
  return "";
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
