#pragma once

#include <array>
#include <string_view>

#include "base/integers.hpp"

namespace kerntime {

// Text that needs no allocation and no locale. It ends in a zero, and drops what does not fit.
template <std::size_t Bytes>
class short_text {
 public:
  void add_byte(u32 byte) {
    if (!is_full()) bytes_[size_++] = static_cast<char>(byte);
  }
  void add_as_utf8(u32 code) {
    const int tail = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
    add_byte(tail == 0 ? code : (0xff80U >> tail) | code >> (6 * tail));
    for (int i = tail - 1; i >= 0; --i) add_byte(0x80 | (code >> (6 * i) & 0x3f));
  }

  bool is_full() const { return size_ + 1 == Bytes; }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, Bytes> bytes_{};
  std::size_t size_ = 0;
};

}  // namespace kerntime
