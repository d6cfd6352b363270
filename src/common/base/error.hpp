#pragma once

#include <stdexcept>
#include <string>

namespace kerntime {

// The one error type: what went wrong, and what the user can do about it.
class error : public std::runtime_error {
 public:
  error(const std::string& cause, const std::string& remedy)
      : std::runtime_error(cause + ". " + remedy + ".") {}
};

}  // namespace kerntime
