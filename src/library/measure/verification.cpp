#include "measure/verification.hpp"

#include <cmath>
#include <cstring>

#include "base/format.hpp"

namespace kerntime {
namespace {

using detail::buffer;

constexpr int all_ones = 0xff;  // a NaN, as a float or a double

template <class T>
T element(const std::vector<unsigned char>& bytes, std::size_t index) {
  T value{};
  std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
  return value;
}

template <class T>
std::optional<std::size_t> first_far_value(const std::vector<unsigned char>& expected,
                                           const std::vector<unsigned char>& actual,
                                           double relative, double absolute) {
  const std::size_t count = expected.size() / sizeof(T);
  if (relative < 0) {
    // By default, values near zero are allowed the rounding that is usual for the rest.
    relative = sizeof(T) == 4 ? 1e-4 : 1e-10;
    std::vector<double> sizes;
    for (std::size_t i = 0; i < count; i += count / 1000 + 1) {
      if (std::isfinite(element<T>(expected, i)))
        sizes.push_back(std::abs(element<T>(expected, i)));
    }
    std::ranges::sort(sizes);
    absolute = sizes.empty() ? 0 : relative * sizes[sizes.size() / 2];
  }
  for (std::size_t i = 0; i < count; ++i) {
    const double wanted = element<T>(expected, i);
    const double got = element<T>(actual, i);
    if (wanted != got &&
        !(std::isfinite(wanted) &&
          std::abs(got - wanted) <= std::max(absolute, relative * std::abs(wanted))))
      return i;
  }
  return {};
}

std::string value_text(const buffer& layout, const std::vector<unsigned char>& bytes,
                       std::size_t index) {
  if (layout.kind == 'f')
    return layout.element_bytes == 4 ? text("{}", element<float>(bytes, index))
                                     : text("{}", element<double>(bytes, index));
  if (layout.kind == 'b' || layout.element_bytes > 8) {
    std::string hex = "bytes ";
    for (std::size_t i = 0; i < std::min<std::size_t>(layout.element_bytes, 16); ++i)
      hex += text("{:02x}", bytes[index * layout.element_bytes + i]);
    return hex;
  }
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[index * layout.element_bytes], layout.element_bytes);
  const std::size_t unused_bits = 64 - 8 * layout.element_bytes;
  return layout.kind == 's'
             ? std::to_string(static_cast<std::int64_t>(word << unused_bits) >> unused_bits)
             : std::to_string(word);
}

}  // namespace

void poison_outputs(device* gpu, const detail::variant_parts& variant, bool is_baseline) {
  for (const auto* buffers : {&variant.outputs, &variant.poisoned}) {
    for (const buffer& b : *buffers) {
      const int byte = b.kind == 'f' || is_baseline ? all_ones : 0xa5;
      if (b.count == 0) continue;
      gpu != nullptr&& variant.on_gpu ? gpu->fill(b.data, byte, b.count * b.element_bytes)
                                      : void(std::memset(b.data, byte, b.count * b.element_bytes));
    }
  }
}

output_bytes read_outputs(device* gpu, const detail::variant_parts& variant) {
  output_bytes all;
  for (const buffer& b : variant.outputs) {
    auto& bytes = all.emplace_back(b.count * b.element_bytes);
    if (b.count == 0) continue;
    gpu != nullptr&& variant.on_gpu ? gpu->read(bytes.data(), b.data, bytes.size())
                                    : void(std::memcpy(bytes.data(), b.data, bytes.size()));
  }
  return all;
}

std::string find_mismatch(const detail::variant_parts& baseline, const output_bytes& expected,
                          const detail::variant_parts& variant, const output_bytes& actual) {
  if (expected.size() != actual.size())
    return text("it has {} outputs, where {} has {}.", actual.size(), baseline.name,
                expected.size());
  const detail::variant_parts& chosen = variant.relative_tolerance >= 0 ? variant : baseline;
  for (std::size_t o = 0; o < expected.size(); ++o) {
    const buffer& wanted = baseline.outputs[o];
    const buffer& got = variant.outputs[o];
    const std::string which = expected.size() > 1 ? text("output {}", o + 1) : "its output";
    if (wanted.count != got.count)
      return text("{} has {} elements, where {} has {}.", which, got.count, baseline.name,
                  wanted.count);
    if (wanted.kind != got.kind || wanted.element_bytes != got.element_bytes)
      return text("{} is not of the same type as {}'s.", which, baseline.name);

    std::optional<std::size_t> bad;
    if (got.kind == 'f') {
      bad = (got.element_bytes == 4 ? first_far_value<float>
                                    : first_far_value<double>)(expected[o], actual[o],
                                                               chosen.relative_tolerance,
                                                               chosen.absolute_tolerance);
    } else if (const auto at = std::ranges::mismatch(expected[o], actual[o]).in1;
               at != expected[o].end()) {
      bad = static_cast<std::size_t>(at - expected[o].begin()) / got.element_bytes;
    }
    if (!bad) continue;
    const std::string values = text("{} at index {} is {}, where {} gives {}.", which, *bad,
                                    value_text(got, actual[o], *bad), baseline.name,
                                    value_text(wanted, expected[o], *bad));
    const bool unwritten =
        got.kind == 'f' && (value_text(got, actual[o], *bad).ends_with("nan") ||
                            value_text(wanted, expected[o], *bad).ends_with("nan"));
    return unwritten ? values +
                           " Outputs are filled with NaN first, so it may never have been written; "
                           "in-place work needs a .reset()."
                     : values;
  }
  return "";
}

}  // namespace kerntime
