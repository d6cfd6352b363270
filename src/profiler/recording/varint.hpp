#pragma once

#include <array>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "recording/records.hpp"

// Fields as LEB128 integers, for both the spool and the file.
namespace kerntime {

inline constexpr std::size_t max_varint_bytes = 10;

inline char* put_varint(char* out, u64 value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

inline void append_varint(std::string& out, u64 value) {
  std::array<char, max_varint_bytes> bytes{};
  out.append(bytes.data(), put_varint(bytes.data(), value));
}

inline void append_sized(std::string& out, std::string_view bytes) {
  append_varint(out, bytes.size());
  out += bytes;
}

inline u64 zigzag(u64 difference) { return (difference << 1) ^ (0 - (difference >> 63)); }
inline u64 unzigzag(u64 coded) { return (coded >> 1) ^ (0 - (coded & 1)); }

template <class Field>
u64 to_word(Field field) {
  if constexpr (std::is_same_v<Field, nanos>) {
    return static_cast<u64>(field.count());
  } else {
    return static_cast<u64>(field);
  }
}

// False if the word is no value of the field's type.
template <class Field>
bool from_word(u64 word, Field& field) {
  if constexpr (std::is_same_v<Field, nanos>) {
    field = nanos{static_cast<std::int64_t>(word)};
    return true;
  } else {
    u64 largest = 0;
    if constexpr (std::is_enum_v<Field>) {
      largest = static_cast<u64>(Field::last);
    } else {
      largest = std::numeric_limits<Field>::max();
    }
    if (word <= largest) field = static_cast<Field>(word);
    return word <= largest;
  }
}

// Reads past the end give zeros and clear ok(), so callers check once per row or block.
class byte_reader {
 public:
  explicit byte_reader(std::string_view bytes) : rest_(bytes) {}

  [[gnu::always_inline]] u64 varint() {
    // Most have one or two bytes, and which is not worth a branch.
    if (rest_.size() >= 2 && (rest_[0] & rest_[1] & 0x80) == 0) {
      const u64 first = static_cast<u8>(rest_[0]), second = static_cast<u8>(rest_[1]);
      rest_.remove_prefix(1 + (first >> 7));
      return (first & 0x7f) | (second << 7 & (0 - (first >> 7)));
    }
    u64 value = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<u8>(rest_.front());
      rest_.remove_prefix(1);
      value |= u64{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    ok_ = false;
    return 0;
  }

  // If the next eight are one byte each, as whole columns often are, gives them in one word.
  [[gnu::always_inline]] std::optional<u64> eight_small() {
    u64 bytes = 0;
    if (rest_.size() < sizeof bytes) return {};
    std::memcpy(&bytes, rest_.data(), sizeof bytes);
    if ((bytes & 0x8080808080808080) != 0) return {};
    rest_.remove_prefix(sizeof bytes);
    return bytes;
  }

  std::string_view sized_bytes() {
    const u64 size = varint();
    if (size > rest_.size()) ok_ = false;
    const std::string_view bytes = rest_.substr(0, ok_ ? size : 0);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  std::size_t remaining() const { return rest_.size(); }
  bool ok() const { return ok_; }
  void require(bool condition) { ok_ = ok_ && condition; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace kerntime
