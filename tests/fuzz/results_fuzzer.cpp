#include <cstdint>
#include <nlohmann/json.hpp>
#include <random>

#include "support/exercise.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kerntime::testing::exercise_results({reinterpret_cast<const char*>(data), size});
  return 0;
}

// Changing bytes mostly gives bad JSON, so half of the time this changes one value instead.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  using nlohmann::json;
  std::minstd_rand random(seed);
  json all = json::parse(data, data + size, nullptr, false);
  if (all.is_discarded() || random() % 2 == 0) return LLVMFuzzerMutate(data, size, most);

  static const json odd = json::parse(
      R"([0, -1, 1e-300, 5e-324, 1e16, -1e16, 1e300, 4294967295, "", "\u001b<", "0", "1e16", "nan", [], [0], {}, null, true])");
  json* at = &all;
  while (at->is_structured() && !at->empty() && (at == &all || random() % 8 != 0))
    at = &*std::next(at->begin(), static_cast<std::ptrdiff_t>(random() % at->size()));
  *at = odd[random() % odd.size()];
  const std::string changed = all.dump();
  if (changed.size() > most) return size;
  std::copy(changed.begin(), changed.end(), data);
  return changed.size();
}
