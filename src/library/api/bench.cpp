// What a benchmark function can call.

#include "api/definitions.hpp"

namespace kerntime {
namespace {

std::vector<variant> copies_of(std::initializer_list<const variant*> variants) {
  std::vector<variant> copies;
  copies.reserve(variants.size());
  for (const variant* one : variants) copies.push_back(*one);
  return copies;
}

}  // namespace

bench& bench::bytes(std::size_t count) {
  state_.described.bytes = static_cast<double>(count);
  return *this;
}

bench& bench::items(std::size_t count) {
  state_.described.items = static_cast<double>(count);
  return *this;
}

bench& bench::flops(std::size_t count) {
  state_.described.flops = static_cast<double>(count);
  return *this;
}

bench& bench::math(math_type type) {
  state_.described.math = type;
  return *this;
}

bench& bench::strict() {
  state_.context.options.strict = true;
  return *this;
}

bool bench::has_gpu() const { return state_.context.gpu != nullptr; }

void bench::skip(detail::words reason) {
  result skipped = state_.described;
  skipped.skipped = reason.size == 0 ? "no reason was given." : copied(reason);
  state_.add(skipped);
}

const result& bench::compare_all(const std::vector<variant>& variants) {
  result& found = state_.returned.emplace_back(state_.described);
  const auto turn = take_gpu_turn(has_gpu());
  compare_variants(state_.context, detail::parts_in(variants), found);
  state_.add(found);
  return found;
}

const result& bench::parts_of(const std::vector<variant>& stages) {
  result& found = state_.returned.emplace_back(state_.described);
  found.bytes = found.items = found.flops = 0;  // they are the whole's, not any stage's
  const auto turn = take_gpu_turn(has_gpu());
  time_parts(state_.context, detail::parts_in(stages), found);
  state_.add(found);
  return found;
}

const result& bench::compare_each(std::initializer_list<const variant*> variants) {
  return compare_all(copies_of(variants));
}

const result& bench::parts_each(std::initializer_list<const variant*> stages) {
  return parts_of(copies_of(stages));
}

}  // namespace kerntime
