#include "base/safe_text.hpp"

#include <array>
#include <bit>
#include <cstdint>

#include "base/format.hpp"

namespace kerntime {
namespace {

struct character {
  char32_t code;
  std::size_t bytes;  // 0 if they are not UTF-8
};

character first_character(std::string_view bytes) {
  const auto lead = static_cast<std::uint8_t>(bytes[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > bytes.size()) return {0, 0};
  char32_t code = lead & (0x7fU >> size);
  for (const char next : bytes.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return {0, 0};
    code = code << 6 | static_cast<char32_t>(next & 0x3f);
  }
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool valid = code >= smallest[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return {code, valid ? size : 0};
}

bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// wcwidth would depend on the locale. These are the combining marks and the main wide blocks.
std::size_t columns_of(char32_t code) {
  if (code >= 0x300 && code < 0x370) return 0;
  const bool wide = (code >= 0x2e80 && code < 0xd7a4) || (code >= 0xff00 && code <= 0xff60) ||
                    (code >= 0x1f300 && code < 0x40000);
  return wide ? 2 : 1;
}

// The bytes and the columns of the longest front part that fits.
std::pair<std::size_t, std::size_t> measure(std::string_view safe, std::size_t limit) {
  std::size_t bytes = 0, columns = 0;
  while (bytes < safe.size()) {
    const character next = first_character(safe.substr(bytes));
    if (columns + columns_of(next.code) > limit) break;
    columns += columns_of(next.code);
    bytes += std::max<std::size_t>(next.bytes, 1);
  }
  return {bytes, columns};
}

}  // namespace

std::string terminal_text(std::string_view bytes) {
  std::string safe;
  while (!bytes.empty()) {
    const character next = first_character(bytes);
    const bool shown = next.bytes > 0 && !is_control(next.code);
    if (shown) {
      safe += bytes.substr(0, next.bytes);
    } else {
      safe += bytes[0] == '\t' ? " " : text("\\x{:02x}", static_cast<std::uint8_t>(bytes[0]));
    }
    bytes.remove_prefix(shown ? next.bytes : 1);
  }
  return safe;
}

std::size_t utf8_length(std::string_view bytes) { return first_character(bytes).bytes; }

std::size_t display_width(std::string_view safe) { return measure(safe, SIZE_MAX).second; }

std::string_view front_columns(std::string_view safe, std::size_t columns) {
  return safe.substr(0, measure(safe, columns).first);
}

}  // namespace kerntime
