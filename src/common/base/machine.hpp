#pragma once

#include <sys/utsname.h>

#include <fstream>

#include "base/strings.hpp"

namespace kerntime {

inline std::string host_name() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

inline std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name"))
      return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return "unknown";
}

}  // namespace kerntime
