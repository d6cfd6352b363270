// The small functions that <kerntime/bench.hpp> declares.

#include <cxxabi.h>

#include <ctime>

#include "base/format.hpp"
#include "bench/context.hpp"

namespace kerntime {
namespace {

duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

bench_context make_context(const sampling& options, device* gpu) {
  return {options,
          gpu,
          "",
          [origin = std::chrono::steady_clock::now()] {
            return std::chrono::steady_clock::now() - origin;
          },
          [] { return read_clock(CLOCK_PROCESS_CPUTIME_ID); },
          nullptr};
}

std::string detail::number_text(double value) { return text("{}", value); }

std::string detail::type_name(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type.name();
}

axis<std::size_t> doubling(std::string name, std::size_t first, std::size_t last,
                           std::size_t step) {
  if (first == 0 || first > last || step < 2) {
    throw error(
        text("the axis '{}' cannot go from {} to {} by factors of {}", name, first, last, step),
        "Start above 0, end no lower, and multiply by at least 2");
  }
  axis<std::size_t> made{{std::move(name), 'u', {}}};
  for (std::size_t value = first;; value *= step) {
    made.described.values.push_back(std::to_string(value));
    if (value > last / step) return made;
  }
}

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

bool bench::has_gpu() const { return state_.context.gpu != nullptr; }

void bench::skip(const std::string& reason) {
  result skipped = state_.described;
  skipped.skipped = reason.empty() ? "no reason was given." : reason;
  state_.add(skipped);
}

result bench::compare_all(const std::vector<variant>& variants) {
  result found = state_.described;
  compare_variants(state_.context, variants, found);
  state_.add(found);
  return found;
}

result bench::parts_of(const std::vector<variant>& stages) {
  result found = state_.described;
  found.bytes = found.items = found.flops = 0;  // they are the whole's, not any stage's
  time_parts(state_.context, stages, found);
  state_.add(found);
  return found;
}

measurement measure(const variant& what) {
  const bool on_gpu = detail::access::parts(what).on_gpu;
  if (on_gpu && gpu_count() == 0)
    throw error(text("there is no usable GPU: {}", why_no_gpu()),
                "Use kerntime::cpu to measure host code");
  const std::unique_ptr<device> gpu = on_gpu ? open_gpu(current_gpu()) : nullptr;
  result found;
  compare_variants(make_context({}, gpu.get()), {what}, found);
  measurement& only = found.measurements[0];
  only.notes.insert(only.notes.end(), found.notes.begin(), found.notes.end());
  return std::move(only);
}

}  // namespace kerntime
