#pragma once

#include <fmt/core.h>

#include <string>

namespace kerntime {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, with fmt's implementation compiled once instead of in every file.
template <class... Values>
std::string text(fmt::format_string<const Values&...> pattern, const Values&... values) {
#if FMT_VERSION >= 110100
  return format_arguments(pattern.get(), fmt::make_format_args(values...));
#else
  return format_arguments(pattern, fmt::make_format_args(values...));
#endif
}

}  // namespace kerntime
