#include "measure/checks/tolerance.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

constexpr std::size_t numbers_in_a_block = 4096;
constexpr std::size_t sizes_sampled = 16384;

// The size of a usual value. A mask or a padding repeats one huge value, perhaps in most places, so
// this is the smaller of two medians: of the distinct sizes, and with each counted for at most 2%.
double usual_size(const array_copy& array) {
  std::vector<double> sizes;
  const std::size_t count = array.numbers(), taken = std::min(count, sizes_sampled);
  for (std::size_t i = 0; i < taken; ++i) {
    const std::size_t gap = count / taken;  // the offset keeps clear of any row length
    const std::size_t at = i * count / taken + (i * 2654435761U >> 7) % gap;
    double value = 0;
    decode(array.type, &array.bytes[at * array.type.number_bytes], {&value, 1});
    if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  const std::size_t cap = std::max<std::size_t>(sizes.size() / 50, 2);
  std::vector<double> capped;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i < cap || sizes[i - cap] != sizes[i]) capped.push_back(sizes[i]);
  }
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return std::min(sizes[sizes.size() / 2], capped[(capped.size() - 1) / 2]);
}

// The error allowed in each of an array's numbers.
class allowance {
 public:
  allowance(const element_type& got, const array_copy& wanted, const closeness& rule)
      : wanted_(wanted), usual_(wanted.type.is_real() ? usual_size(wanted) : 0) {
    const double step = std::max(smallest_step(got), smallest_step(wanted.type));
    limit = rule.given.value_or(
        detail::tolerance{std::max(usual_tolerance(got), usual_tolerance(wanted.type)), 0});
    // In 16 bits, the rounding of each step along the way is as large as the result's own.
    if (std::ranges::any_of(std::array{got, wanted.type},
                            [](auto& t) { return t.is_real() && t.number_bytes == 2; }))
      usual_ *= 4;
    least_ = std::max(limit.absolute, limit.relative > 0 ? step : 0);
  }

  // Calls visit(first index, wanted values, their sizes) for each block, until it gives false.
  void each_block(auto visit) const {
    std::vector<double> values, sizes;
    for (std::size_t first = 0; first < wanted_.numbers(); first += numbers_in_a_block) {
      values.resize(std::min(numbers_in_a_block, wanted_.numbers() - first));
      sizes.resize(values.size());
      decode(wanted_.type, &wanted_.bytes[first * wanted_.type.number_bytes], values);
      for (std::size_t i = 0; i < values.size(); ++i) {
        // A sum that cancels to nearly zero keeps the rounding that is usual for the rest.
        const double size =
            wanted_.type.is_complex ? std::hypot(values[i], values[i ^ 1]) : std::abs(values[i]);
        sizes[i] = std::isfinite(size) ? std::max(size, usual_) : 0;
      }
      if (!visit(first, values, sizes)) return;
    }
  }
  double at(double size) const { return std::max(least_, limit.relative * size); }

  detail::tolerance limit;

 private:
  const array_copy& wanted_;
  double usual_;
  double least_ = 0;
};

bool is_exact(const element_type& got, const element_type& wanted, const closeness& rule) {
  return got.kind == number_kind::opaque ||
         (!got.is_real() && !rule.given && got.kind == wanted.kind &&
          got.number_bytes == wanted.number_bytes);
}

std::size_t refused_by(const closeness& rule, const array_copy& got, const array_copy& wanted) {
  std::size_t refused = 0;
  rule.accepts(got.bytes.data(), wanted.bytes.data(), got.bytes.size() / got.type.bytes(),
               &refused);
  return refused;
}

// These two give the index of the first wrong number.
std::size_t count_unequal(const array_copy& got, const array_copy& wanted, output_errors& errors) {
  if (got.bytes == wanted.bytes) return 0;
  const std::size_t size = got.type.number_bytes;
  std::size_t first = 0;
  for (std::size_t i = 0; i < got.numbers(); ++i) {
    if (std::memcmp(&got.bytes[i * size], &wanted.bytes[i * size], size) == 0) continue;
    if (errors.wrong++ == 0) first = i;
    if (got.type.kind == number_kind::opaque) continue;
    double mine = 0, right = 0;
    decode(got.type, &got.bytes[i * size], {&mine, 1});
    decode(got.type, &wanted.bytes[i * size], {&right, 1});
    errors.largest = std::max({errors.largest, std::abs(mine - right), 1.0});
  }
  return first;
}

std::size_t count_far(const array_copy& got, const allowance& allowed, output_errors& errors) {
  std::size_t first_wrong = 0;
  std::vector<double> mine;
  allowed.each_block([&](std::size_t first, const auto& wanted, const auto& sizes) {
    mine.resize(wanted.size());
    decode(got.type, &got.bytes[first * got.type.number_bytes], mine);
    for (std::size_t i = 0; i < mine.size(); ++i) {
      if (mine[i] == wanted[i]) continue;
      const double error = std::abs(mine[i] - wanted[i]);
      const bool finite = std::isfinite(error);
      if ((!finite || error > allowed.at(sizes[i])) && errors.wrong++ == 0) first_wrong = first + i;
      if (!finite) continue;
      errors.largest = std::max(errors.largest, error);
      if (sizes[i] > 0 && error > errors.largest_relative * sizes[i])
        errors.largest_relative = std::min(error / sizes[i], 1e300);
    }
    return true;
  });
  return first_wrong;
}

}  // namespace

std::string why_incomparable(const array_copy& got, const array_copy& wanted, const closeness& rule,
                             const std::string& wanted_by) {
  if (got.label != wanted.label)
    return text("is not what {} returns, which is {}.", wanted_by, wanted.label);
  if (got.is_view && !wanted.is_view)
    return text("is only a view, where {} writes its values out.", wanted_by);
  const bool same_only = rule.accepts || got.type.kind == number_kind::opaque ||
                         wanted.type.kind == number_kind::opaque;
  if (same_only ? got.type != wanted.type : got.type.is_real() != wanted.type.is_real())
    return text("is not of the same type as {}'s.", wanted_by);
  if (got.numbers() == wanted.numbers()) return "";
  return text("has {} elements, where {} has {}.", got.numbers() / got.type.numbers, wanted_by,
              wanted.numbers() / wanted.type.numbers);
}

array_difference compare_arrays(const array_copy& got, const array_copy& wanted,
                                const closeness& rule, const std::string& wanted_by) {
  array_difference found;
  output_errors& errors = found.errors;
  errors.compared = got.numbers();
  if (rule.accepts) {
    const std::size_t refused = refused_by(rule, got, wanted);
    errors.wrong = refused * got.type.numbers;
    if (refused > 0)
      found.words = text("fails its comparer in {} of {}.", count_text(refused),
                         counted(got.numbers() / got.type.numbers, "element"));
    return found;
  }
  std::size_t first = 0;
  std::string limit;
  if (is_exact(got.type, wanted.type, rule)) {
    first = count_unequal(got, wanted, errors);
  } else {
    const allowance allowed(got.type, wanted, rule);
    first = count_far(got, allowed, errors);
    if (allowed.limit.relative > 0)
      limit = text(", or {:.3g} times the value, where {:g} is allowed", errors.largest_relative,
                   allowed.limit.relative);
  }
  if (errors.wrong == 0) return found;
  const auto value_in = [&](const array_copy& array) {
    return number_text(array.type, &array.bytes[first * array.type.number_bytes]);
  };
  const std::size_t numbers = got.type.numbers;
  found.has_nan = value_in(got) == "NaN" || value_in(wanted) == "NaN";
  found.words = text("at index {}{} is {}, where {} gives {}. {} of {} {} wrong.", first / numbers,
                     numbers > 1 ? text(", part {},", first % numbers) : "", value_in(got),
                     wanted_by, value_in(wanted), count_text(errors.wrong),
                     counted(errors.compared, "value"), errors.wrong == 1 ? "is" : "are");
  if (errors.largest > 0)
    found.words += text(" The largest error is {:.3g}{}.", errors.largest, limit);
  if (got.type.kind == number_kind::opaque)
    found.words += " Its type is compared byte for byte; give .output() a comparer to allow more.";
  return found;
}

bool a_constant_passes(const element_type& type, const array_copy& wanted, const closeness& rule) {
  const std::size_t element = wanted.type.bytes(), lanes = wanted.type.numbers;
  if (wanted.bytes.empty()) return true;
  const bool single = wanted.bytes.size() == element;
  if (single && std::ranges::all_of(wanted.bytes, [](auto byte) { return byte == 0; }))
    return false;
  if (rule.accepts || is_exact(type, wanted.type, rule)) {
    array_copy constant{wanted.type, std::vector<unsigned char>(wanted.bytes.size())};
    const auto passes = [&] {
      return rule.accepts ? refused_by(rule, constant, wanted) == 0
                          : constant.bytes == wanted.bytes;
    };
    if (passes()) return true;
    for (std::size_t at = 0; at < constant.bytes.size(); at += element)
      std::memcpy(&constant.bytes[at], wanted.bytes.data(), element);
    return !single && passes();
  }
  // The range that each part of the constant must lie in.
  const double widest = single ? 0 : INFINITY;
  std::vector<std::pair<double, double>> ranges(lanes, {-widest, widest});
  const allowance allowed(type, wanted, rule);
  bool possible = true;
  allowed.each_block([&](std::size_t first, const auto& values, const auto& sizes) {
    for (std::size_t i = 0; i < values.size() && possible; ++i) {
      auto& [low, high] = ranges[(first + i) % lanes];
      low = std::max(low, values[i] - allowed.at(sizes[i]));
      high = std::min(high, values[i] + allowed.at(sizes[i]));
      possible = low <= high;
    }
    return possible;
  });
  return possible;
}

}  // namespace kerntime
