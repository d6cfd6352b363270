#include "compare/commands/output_check.hpp"

#include <cmath>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

constexpr std::size_t bytes_quoted = 60;

class line_reader {
 public:
  line_reader(std::string_view all, const output_rules& rules) : rest_(all), rules_(rules) {}

  std::optional<std::string_view> next() {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      ++number;
      if (std::ranges::none_of(rules_.ignored, [&](auto& part) { return contains(line, part); }))
        return line;
    }
    return {};
  }

  std::size_t number = 0;

 private:
  std::string_view rest_;
  const output_rules& rules_;
};

// The length and value of the number at the front; no length if there is none.
std::pair<std::size_t, double> leading_number(std::string_view line) {
  const std::size_t digits = line.find_first_not_of("-.");
  if (digits > 2 || !is_digit(line[digits])) return {};
  double value = 0;
  const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), value);
  return {failure == std::errc{} ? static_cast<std::size_t>(end - line.data()) : 0, value};
}

// Takes what agrees off the front of both.
void skip_agreement(std::string_view& expected, std::string_view& actual, double tolerance) {
  while (!expected.empty() && !actual.empty()) {
    // A number's padding changes with its digits.
    for (std::string_view* side : {&expected, &actual}) {
      const std::string_view padded =
          side->substr(std::min(side->find_first_not_of(' '), side->size()));
      if (tolerance > 0 && leading_number(padded).first > 0) *side = padded;
    }
    const auto [expected_size, wanted] = leading_number(expected);
    const auto [actual_size, got] = leading_number(actual);
    const bool numbers = expected_size > 0 && actual_size > 0;
    const std::string_view first = expected.substr(0, numbers ? expected_size : 1);
    const std::string_view second = actual.substr(0, numbers ? actual_size : 1);
    // Counts, and the digits of a checksum, must be equal.
    const auto is_decimal = [](std::string_view number) {
      return contains_any(number, {".", "e-", "e+", "E-", "E+"});
    };
    const bool close =
        numbers && tolerance > 0 && (is_decimal(first) || is_decimal(second)) &&
        std::abs(wanted - got) <= tolerance * std::max(std::abs(wanted), std::abs(got));
    if (first != second && !close) return;
    expected.remove_prefix(first.size());
    actual.remove_prefix(second.size());
  }
}

std::string quoted(std::string_view line, std::string_view from) {
  const std::size_t at = line.size() - from.size();
  const std::size_t start = line.size() > bytes_quoted ? at - std::min(at, bytes_quoted / 3) : 0;
  return text("\"{}{}{}\"", start > 0 ? "…" : "", line.substr(start, bytes_quoted),
              start + bytes_quoted < line.size() ? "…" : "");
}

}  // namespace

bool has_lines_to_check(std::string_view output, const output_rules& rules) {
  return line_reader(output, rules).next().has_value();
}

std::string find_output_mismatch(std::string_view expected, std::string_view actual,
                                 const output_rules& rules) {
  line_reader first(expected, rules), second(actual, rules);
  for (;;) {
    const auto wanted = first.next(), got = second.next();
    if (!wanted && !got) return "";
    if (!got)
      return text("its output ends where the first command's has {}.", quoted(*wanted, *wanted));
    if (!wanted)
      return text("its line {} is {}, after the first command's output ends.", second.number,
                  quoted(*got, *got));
    if (*wanted == *got) continue;
    std::string_view wanted_rest = *wanted, got_rest = *got;
    skip_agreement(wanted_rest, got_rest, rules.tolerance);
    if (!wanted_rest.empty() || !got_rest.empty())
      return text("its line {} is {}, where the first command's is {}.", second.number,
                  quoted(*got, got_rest), quoted(*wanted, wanted_rest));
  }
}

}  // namespace kerntime
