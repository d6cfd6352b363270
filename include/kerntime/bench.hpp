// Measures and compares CPU and GPU functions. docs/benchmarks.md is the manual.
// To read a result's members in C++, include <kerntime/results.hpp> as well.
#pragma once

#include <initializer_list>
#include <vector>

#include "kerntime/bench_options.hpp"
#include "kerntime/detail/axes.hpp"

namespace kerntime {

struct measurement;
struct result;
struct result_set;

namespace detail {
struct access;
struct variant_parts;
struct suite_parts;
}  // namespace detail

// One way of doing a job. Each step is a callable that takes a cudaStream_t, or nothing.
class variant {
 public:
  variant(detail::words name, bool on_gpu, detail::erased_step body);

  template <class F>
  variant& upload(F step) {
    return set(role::upload, detail::erase_step(std::move(step)));
  }
  template <class F>
  variant& download(F step) {
    return set(role::download, detail::erase_step(std::move(step)));
  }
  // Runs untimed before every call, to restore what in-place work has changed.
  template <class F>
  variant& reset(F step) {
    return set(role::reset, detail::erase_step(std::move(step)));
  }

  // Host or device memory to check against the first variant's. It is overwritten beforehand.
  template <class T>
  variant& output(T* data, std::size_t count) {
    return add(use::output, detail::buffer_of(data, count));
  }
  template <class Container>
  variant& output(Container& values) {
    return add(use::output, detail::buffer_of(values.data(), values.size()));
  }
  // `accepts` takes (got, wanted) for each element, or (got*, wanted*, count) for the whole.
  template <class T, class F>
  variant& output(T* data, std::size_t count, F accepts) {
    return output(data, count).judge_by(detail::erase_comparer(data, std::move(accepts)));
  }
  template <class Container, class F, class = decltype(std::declval<Container&>().data())>
  variant& output(Container& values, F accepts) {
    return output(values).judge_by(detail::erase_comparer(values.data(), std::move(accepts)));
  }
  // Also overwritten before the check: scratch memory, or a buffer that a download reads.
  template <class T>
  variant& poison(T* data, std::size_t count) {
    return add(use::poison, detail::buffer_of(data, count));
  }
  template <class Container>
  variant& poison(Container& values) {
    return add(use::poison, detail::buffer_of(values.data(), values.size()));
  }
  variant& tolerance(double relative, double absolute = 0);
  // Makes this the variant that gives the right outputs. It is not timed.
  variant& reference();

  // Memory that the variants read. They are checked on other values of it too, and must not change
  // it unless it is also their output. It is restored afterwards.
  template <class T>
  variant& input(T* data, std::size_t count) {
    return add(use::input, detail::buffer_of(data, count));
  }
  template <class Container>
  variant& input(Container& values) {
    return add(use::input, detail::buffer_of(values.data(), values.size()));
  }
  // The same, and for some checks `pointer` is set to a copy at another address.
  template <class T>
  variant& moving_input(T*& pointer, std::size_t count) {
    using plain = std::remove_const_t<T>;
    return add(use::input, detail::buffer_of(const_cast<plain*>(pointer), count), &pointer);
  }
  // Writes other values to the inputs, in place of those that kerntime would draw.
  template <class F>
  variant& refill(F step) {
    return set(role::refill, detail::erase_step(std::move(step)));
  }

  // The stream that its work goes to, as when a library's handle holds one.
  variant& stream(CUstream_st* own);

  // Overrides --cache for this variant.
  variant& cache_mode(cache mode);

 private:
  friend struct detail::access;
  enum class role { upload, download, reset, refill };
  enum class use { output, poison, input };
  variant& set(role which, detail::erased_step step);
  variant& add(use how, const detail::buffer& memory, void* pointer = nullptr);
  variant& judge_by(detail::erased_comparer accepts);

  detail::boxed<detail::variant_parts> parts_;
};

template <class F>
variant cpu(detail::words name, F body) {
  return {name, false, detail::erase_step(std::move(body))};
}

template <class F>
variant gpu(detail::words name, F body) {
  return {name, true, detail::erase_step(std::move(body))};
}

// What a benchmark function is given. Each of measure, compare and parts adds a result, and returns
// a reference that lasts until the function ends.
class bench {
 public:
  bench(const bench&) = delete;
  bench& operator=(const bench&) = delete;

  // The work that one call does, for rates.
  bench& bytes(std::size_t count);
  bench& items(std::size_t count);
  bench& flops(std::size_t count);
  // What those FLOPs are done in, for the roofline.
  bench& math(math_type type);

  // As --strict, for the rest of this benchmark.
  bench& strict();

  bool has_gpu() const;
  void skip(detail::words reason);

  const result& measure(const variant& only) { return compare_each({&only}); }

  template <class... Others>
  const result& compare(const variant& baseline, const Others&... others) {
    return compare_each({&baseline, &others...});
  }

  // Times GPU stages alone and together, in order, and accounts for the difference.
  template <class... Others>
  const result& parts(const variant& first, const Others&... others) {
    return parts_each({&first, &others...});
  }

  const result& compare_all(const std::vector<variant>& variants);
  const result& parts_of(const std::vector<variant>& stages);

 private:
  friend struct detail::access;
  struct state;
  explicit bench(state& shared) : state_(shared) {}
  const result& compare_each(std::initializer_list<const variant*> variants);
  const result& parts_each(std::initializer_list<const variant*> stages);

  state& state_;
};

// The benchmark gets a T: an integer, a floating-point number, or a std::string.
template <class T>
auto values(detail::words name, std::initializer_list<T> each) {
  if constexpr (std::is_arithmetic_v<T>) {
    constexpr bool real = std::is_floating_point_v<T>, is_signed = std::is_signed_v<T>;
    using widest = std::conditional_t<is_signed, long long, unsigned long long>;
    detail::axis<T> made(name, real ? 'r' : (is_signed ? 'i' : 'u'),
                         std::is_same_v<T, bool> ? 1 : 8 * sizeof(T) - is_signed);
    for (const T value : each)
      made.add(static_cast<std::conditional_t<real, double, widest>>(value));
    return made;
  } else {
    detail::axis<std::string> made(name, 't');
    for (const T& value : each) made.add(detail::words(value));
    return made;
  }
}

// From `first`, multiplied by `step` until it would pass `last`.
detail::axis<std::size_t> doubling(detail::words name, std::size_t first, std::size_t last,
                                   std::size_t step = 2);

// The benchmark, a generic lambda, gets a type_tag<T> for each.
template <class... Types>
detail::type_axis<Types...> types(detail::words name) {
  detail::type_axis<Types...> made(name, 'c');
  (made.add(typeid(Types)), ...);
  return made;
}

class suite {
 public:
  // Calls benchmark(bench&, value…) for every combination of the axes' values.
  template <class F, class... Axes>
  suite& add(detail::words name, F benchmark, const Axes&... axes) {
    auto run = [benchmark, axes...](bench& b, const std::string* const* chosen) mutable {
      detail::with_values([&](const auto&... value) { benchmark(b, value...); }, chosen, axes...);
    };
    using held = decltype(run);
    const auto call = [](void* object, bench& b, const std::string* const* chosen) {
      (*static_cast<held*>(object))(b, chosen);
    };
    return add_erased(name, {&axes...}, {new held(std::move(run)), call, detail::destroy<held>});
  }

  // Runs what the command line asks, and prints. Returns 0; 1 if an output was wrong or a benchmark
  // failed; 2 for bad flags; 130 after Ctrl-C.
  int run(int argc, const char* const* argv);

  const std::vector<result>& results() const;

 private:
  suite& add_erased(detail::words name, std::initializer_list<const detail::any_axis*> axes,
                    detail::callable<bench&, const std::string* const*> benchmark);

  detail::boxed<detail::suite_parts> parts_;
};

// Owns a measurement: print it, or reach it with * and ->.
using quick_answer = detail::boxed<measurement>;

namespace detail {
std::ostream& operator<<(std::ostream& out, const quick_answer& answer);
}

// For any program. Throws std::runtime_error on a CUDA error or without a GPU.
quick_answer measure(const variant& what);
quick_answer measure(const variant& what, const bench_options& options);

template <class F, class = std::enable_if_t<!std::is_same_v<F, variant>>>
quick_answer measure(F gpu_work, const bench_options& options = {}) {
  return measure(gpu("GPU work", std::move(gpu_work)), options);
}

// Owns a comparison's result: ask it, print it, or reach the result with * and ->.
class compare_answer {
 public:
  const result& operator*() const;
  const result* operator->() const { return &**this; }

  // Whether every variant passed its checks.
  bool ok() const;
  // These throw std::runtime_error for an unknown name. A variant that failed has a speed-up of 0.
  double speedup(detail::words name) const;
  bool is_faster(detail::words name) const;
  bool is_slower(detail::words name) const;

 private:
  friend compare_answer compare(const std::vector<variant>& variants, const bench_options& options);
  friend std::ostream& operator<<(std::ostream& out, const compare_answer& answer);
  compare_answer() = default;

  detail::boxed<result_set> set_;
};

// Checks and times the variants, of which the first is the baseline. It throws as measure does.
compare_answer compare(const std::vector<variant>& variants, const bench_options& options = {});

}  // namespace kerntime
