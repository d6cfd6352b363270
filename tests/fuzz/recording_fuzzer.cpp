#include <cstdint>

#include "support/exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kerntime::testing::exercise_recording({reinterpret_cast<const char*>(data), size});
  return 0;
}
