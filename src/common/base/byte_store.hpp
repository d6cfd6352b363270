#pragma once

#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/integers.hpp"

namespace kerntime {

// Bytes that can be read at any place, by several threads at once while none appends.
class byte_store {
 public:
  // A regular file, as long as it is now.
  explicit byte_store(const input& file);
  // Empty, for appending. It moves its bytes to a nameless file in `folder`, so far as that has
  // room.
  explicit byte_store(std::string folder) : name_(std::move(folder)) {}

  u64 size() const { return in_file_ + in_memory_.size(); }
  void append(std::string_view bytes);
  // Fewer only at the end. Throws if reading fails.
  std::size_t read(u64 offset, void* into, std::size_t bytes) const;

 private:
  void move_to_file();

  std::string name_;
  descriptor file_;
  u64 in_file_ = 0;
  std::string in_memory_;
};

// TMPDIR, or /tmp.
std::string temporary_folder();

}  // namespace kerntime
