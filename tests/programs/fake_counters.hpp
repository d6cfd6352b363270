// What fake_cupti.cpp tells fake_counters.cpp.
#pragma once

#include <cstdint>
#include <string_view>

bool mode_is(std::string_view mode);
uint64_t now();
// How long the kernels of play_kernel ran in that time.
uint64_t busy_between(uint64_t start, uint64_t end);
