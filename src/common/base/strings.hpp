#pragma once

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kerntime {

using names = std::initializer_list<std::string_view>;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_of_a_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

inline bool contains(std::string_view whole, std::string_view part) {
  return whole.find(part) != std::string_view::npos;
}

inline bool is_one_of(std::string_view name, names choices) {
  return std::ranges::find(choices, name) != choices.end();
}

inline bool starts_with_any(std::string_view name, names prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

inline bool contains_any(std::string_view whole, names parts) {
  return std::ranges::any_of(parts, [&](auto part) { return contains(whole, part); });
}

inline std::string_view file_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);  // npos + 1 is 0
  return path;
}

inline std::string_view trimmed(std::string_view line) {
  while (!line.empty() && (line.front() == ' ' || line.front() == '\t')) line.remove_prefix(1);
  while (!line.empty() && (line.back() == ' ' || line.back() == '\t')) line.remove_suffix(1);
  return line;
}

template <class Strings>
std::string joined(const Strings& parts, std::string_view separator) {
  std::string whole;
  std::string_view before;
  for (const auto& part : parts) whole.append(std::exchange(before, separator)).append(part);
  return whole;
}

// Nothing unless all of the text is one number. The locale plays no part.
template <class Number>
std::optional<Number> number_in(std::string_view typed) {
  Number value{};
  const auto [end, failure] = std::from_chars(typed.data(), typed.data() + typed.size(), value);
  return failure == std::errc{} && end == typed.data() + typed.size() ? std::optional(value)
                                                                      : std::nullopt;
}

inline std::size_t indent_of(std::string_view line) { return line.find_first_not_of(" \t"); }

inline std::string lower_case(std::string_view original) {
  std::string lowered(original);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

}  // namespace kerntime
