#pragma once

#include <string_view>
#include <vector>

#include "recording/records.hpp"

namespace kerntime {

// Lines that one print statement made differ in their names as well as their numbers, as in "test
// NAME took 3 ms". This gives each line a key made of the words that it shares with many others.
// The lines must be of distinct shapes. Where there are only a few, each is a family of its own.
std::vector<u64> line_families(const std::vector<std::string_view>& lines);

}  // namespace kerntime
