#include "base/units.hpp"

#include <array>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

std::string in_thousands(double value, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  while (unit + 1 < units.size() && std::abs(value) >= 999.5) {
    value /= 1000;
    ++unit;
  }
  return text("{} {}", unit == 0 ? text("{:.0f}", value) : three_digits(value), units[unit]);
}

using suffix = std::pair<std::string_view, double>;

std::optional<double> parse_quantity(const std::string& typed,
                                     std::initializer_list<suffix> suffixes) {
  double value = 0;
  const char* end = typed.data() + typed.size();
  const auto [rest, failure] = std::from_chars(typed.data(), end, value);
  if (failure != std::errc{} || !(value >= 0)) return {};
  const std::string unit = lower_case(trimmed({rest, end}));
  for (const auto& [name, factor] : suffixes) {
    if (unit == name && value * factor < as_double(never)) return value * factor;
  }
  return {};
}

}  // namespace

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (size >= 999.5 && size < 1e18) {
    return (value < 0 ? "-" : "") + count_text(static_cast<std::uint64_t>(std::llround(size)));
  }
  if (size >= 99.95) return text("{:.0f}", value);
  if (size >= 9.995) return text("{:.1f}", value);
  if (size >= 0.9995) return text("{:.2f}", value);
  return text("{:.3g}", value);
}

std::string duration_text(nanos time) {
  static constexpr std::array<std::string_view, 4> units{"ns", "µs", "ms", "s"};
  return in_thousands(as_double(time), units);
}

std::string time_text(std::chrono::duration<double, std::nano> time) {
  const double size = std::abs(time.count());
  return size >= 0.005 && size < 99.5 ? three_digits(time.count()) + " ns"
                                      : duration_text(rounded_nanos(time.count()));
}

std::string bytes_text(double bytes) {
  static constexpr std::array<std::string_view, 5> units{"B", "kB", "MB", "GB", "TB"};
  return in_thousands(bytes, units);
}

std::string percent_text(double fraction) {
  if (fraction > 0 && fraction < 0.005) return "<1%";
  if (fraction >= 0.995 && fraction < 1) return ">99%";
  return text("{:.0f}%", 100 * fraction);
}

std::string count_text(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return text("1 {}", noun);
  return plural.empty() ? text("{} {}s", count_text(count), noun)
                        : text("{} {}", count_text(count), plural);
}

std::string ranks_text(std::vector<std::uint32_t> ranks) {
  constexpr std::size_t most_runs = 12;
  std::ranges::sort(ranks);
  std::vector<std::string> runs;
  std::size_t at = 0;
  for (; at < ranks.size() && runs.size() < most_runs; ++at) {
    const std::uint32_t first = ranks[at];
    while (at + 1 < ranks.size() && ranks[at + 1] == ranks[at] + 1) ++at;
    runs.push_back(first == ranks[at] ? text("{}", first) : text("{}-{}", first, ranks[at]));
  }
  return text("rank{} {}{}", ranks.size() == 1 ? "" : "s", joined(runs, ", "),
              at < ranks.size() ? text(" and {} more", count_text(ranks.size() - at)) : "");
}

nanos parse_duration(std::string_view option, const std::string& typed) {
  const auto value = parse_quantity(
      typed, {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}});
  if (!value) {
    throw error(text("{} needs a length of time, and '{}' is not one", option, typed),
                "Write it like 250ms, 1.5s, 2m or 1h");
  }
  return rounded_nanos(*value);
}

double parse_percent(std::string_view option, const std::string& typed) {
  const auto value = parse_quantity(typed, {{"%", 0.01}});
  if (!value || *value == 0) {
    throw error(text("{} needs a percentage above zero, and '{}' is not one", option, typed),
                "Write it like 2% or 0.5%");
  }
  return *value;
}

std::uint64_t parse_bytes(std::string_view option, const std::string& typed) {
  const auto value = parse_quantity(typed, {{"", 1},
                                            {"b", 1},
                                            {"k", 1e3},
                                            {"kb", 1e3},
                                            {"m", 1e6},
                                            {"mb", 1e6},
                                            {"g", 1e9},
                                            {"gb", 1e9}});
  if (!value) {
    throw error(text("{} needs a size, and '{}' is not one", option, typed),
                "Write it like 500MB or 2GB");
  }
  return static_cast<std::uint64_t>(*value);
}

}  // namespace kerntime
