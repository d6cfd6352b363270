#pragma once

#include <unordered_map>
#include <vector>

#include "recording/records.hpp"

namespace kerntime {

// Appends each distinct value to a table once, and gives its index.
template <class Value, class Hash = row_hash>
class interner {
 public:
  explicit interner(std::vector<Value>& table) : table_(table) {
    for (u32 i = 0; i < table.size(); ++i) indexes_.try_emplace(table[i], i);
  }

  u32 operator()(const Value& value) {
    if (last_ < table_.size() && table_[last_] == value) return last_;
    const auto [entry, added] = indexes_.try_emplace(value, static_cast<u32>(table_.size()));
    if (added) table_.push_back(value);
    return last_ = entry->second;
  }

 private:
  std::vector<Value>& table_;
  std::unordered_map<Value, u32, Hash> indexes_;
  u32 last_ = 0;
};

using string_interner = interner<std::string, std::hash<std::string>>;

}  // namespace kerntime
