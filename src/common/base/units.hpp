#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

// Quantities as people read them: three significant digits and a scaled unit.
namespace kerntime {

std::string three_digits(double value);
std::string duration_text(nanos time);
// The same, keeping fractions of a nanosecond.
std::string time_text(std::chrono::duration<double, std::nano> time);
std::string bytes_text(double bytes);
std::string percent_text(double fraction);
std::string count_text(std::uint64_t count);

// "1 kernel", "2,000 kernels". The plural defaults to the noun and an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// "rank 3", "ranks 0-3, 7". A long list is cut short.
std::string ranks_text(std::vector<std::uint32_t> ranks);

// "250ms", "1.5s", "2m", "1h"; a bare number is seconds. `option` names the flag in an error.
nanos parse_duration(std::string_view option, const std::string& typed);

// "0.5%", as a fraction above 0. The sign is needed, since 2 and 0.02 could both be meant.
double parse_percent(std::string_view option, const std::string& typed);

// "500M", "2GB", "64k"; a bare number is bytes.
std::uint64_t parse_bytes(std::string_view option, const std::string& typed);

}  // namespace kerntime
