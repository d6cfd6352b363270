#include "cuda/peaks.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "base/strings.hpp"

namespace kerntime {
namespace {

struct card_rates {
  int capability;
  std::string_view models;   // as words of the card's name; none for any card of that capability
  std::array<int, 7> rates;  // by math_type, from fp64
};

// From NVIDIA's programming guide and data sheets. Cards of one capability are sold with their
// tensor and double-precision units slowed to different degrees, so those go by the model.
// clang-format off
constexpr std::array known_cards{
    card_rates{70, "V100 V100S",      {64, 128, 256, 0, 0, 1024, 0}},
    card_rates{75, "T4",              {4, 128, 256, 0, 0, 1024, 2048}},
    card_rates{80, "A100 A800 A30",   {64, 128, 512, 128, 1024, 2048, 4096}},
    card_rates{86, "A10 A40",         {4, 256, 0, 0, 512, 1024, 2048}},
    card_rates{89, "L4 L40S",         {4, 256, 0, 0, 512, 1024, 2048}},
    card_rates{90, "H100 H200 GH200", {128, 256, 512, 256, 2048, 4096, 8192}},
    card_rates{100, "B200 GB200",     {128, 256, 0, 128, 4096, 8192, 16384}},
    card_rates{70, "", {0, 128}}, card_rates{75, "", {4, 128}}, card_rates{80, "", {0, 128}},
    card_rates{86, "", {4, 256}}, card_rates{89, "", {4, 256}}, card_rates{90, "", {0, 256}},
    card_rates{100, "", {0, 256}}, card_rates{120, "", {4, 256}}};
// clang-format on

bool is_one_of_models(std::string_view card, std::string_view models) {
  const std::string listed = " " + std::string(models) + " ";
  for (std::size_t at = 0; at < card.size();) {
    const std::size_t end = std::min(card.find_first_of(" -", at), card.size());
    if (contains(listed, " " + std::string(card.substr(at, end - at)) + " ")) return true;
    at = end + 1;
  }
  return models.empty();
}

}  // namespace

double flops_per_cycle(std::string_view card, int capability, math_type math) {
  const auto known = std::ranges::find_if(known_cards, [&](const card_rates& one) {
    return one.capability == capability && is_one_of_models(card, one.models);
  });
  if (known == known_cards.end() || math == math_type::unknown) return 0;
  return known->rates[static_cast<std::size_t>(math) - 1];
}

}  // namespace kerntime
