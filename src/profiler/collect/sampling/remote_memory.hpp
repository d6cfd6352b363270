#pragma once

#include <sys/uio.h>

#include <array>
#include <cstring>
#include <unordered_map>

#include "base/integers.hpp"

namespace kerntime {

// Another process's memory, which is read while it runs. Each block is read only once. What cannot
// be read gives zeros.
class remote_memory {
 public:
  explicit remote_memory(u32 pid) : pid_(static_cast<pid_t>(pid)) {}

  template <class Value>
  Value read(u64 place) {
    Value value{};
    if (place % sizeof value != 0) return value;
    const auto [known, is_new] = blocks_.try_emplace(place / block_bytes);
    if (is_new) copy(place - place % block_bytes, known->second.data(), block_bytes);
    std::memcpy(&value, &known->second[place % block_bytes], sizeof value);
    return value;
  }

  bool copy(u64 place, void* into, std::size_t bytes) const {
    const iovec here{into, bytes};
    const iovec there{reinterpret_cast<void*>(place), bytes};  // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(pid_, &here, 1, &there, 1, 0) == static_cast<ssize_t>(bytes);
  }

 private:
  static constexpr std::size_t block_bytes = 1024;

  pid_t pid_;
  std::unordered_map<u64, std::array<char, block_bytes>> blocks_;
};

}  // namespace kerntime
