// Measures and compares CPU and GPU functions. docs/benchmarks.md is the manual.
#pragma once

#include <initializer_list>
#include <limits>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "kerntime/results.hpp"

struct CUstream_st;  // so that CPU benchmarks need no CUDA toolkit

namespace kerntime {

// Makes the compiler produce a value that nothing uses. A body's return value is kept for it.
template <class T>
inline void keep(const T& value) {
  asm volatile("" : : "r,m"(value) : "memory");
}

namespace detail {

struct access;

// Owns a callable. <functional> alone would use up this header's budget of compile time.
template <class... Arguments>
class function {
 public:
  function() = default;
  template <class F, class = std::enable_if_t<!std::is_same_v<F, function>>>
  explicit function(F callable) : held_(new holder<F>(std::move(callable))) {}
  function(const function& other) : held_(other.held_ != nullptr ? other.held_->copy() : nullptr) {}
  function& operator=(function other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~function() { delete held_; }

  explicit operator bool() const { return held_ != nullptr; }
  void operator()(Arguments... arguments) const { held_->call(arguments...); }

 private:
  struct base {
    virtual ~base() = default;
    virtual base* copy() const = 0;
    virtual void call(Arguments... arguments) = 0;
  };
  template <class F>
  struct holder final : base {
    explicit holder(F f) : callable(std::move(f)) {}
    base* copy() const override { return new holder(callable); }
    void call(Arguments... arguments) override { callable(arguments...); }
    F callable;
  };

  base* held_ = nullptr;
};

// Runs its work a number of times. The loop is here so that a tiny body is inlined into it.
struct step {
  function<CUstream_st*, std::size_t> run;
  bool takes_stream = false;
};

template <class F, class... Arguments>
void call_and_keep(F& work, Arguments... arguments) {
  if constexpr (std::is_void_v<std::invoke_result_t<F&, Arguments...>>) {
    work(arguments...);
    asm volatile("" : : : "memory");
  } else {
    keep(work(arguments...));
  }
}

template <class F>
step make_step(F work) {
  constexpr bool takes_stream = std::is_invocable_v<F&, CUstream_st*>;
  static_assert(takes_stream || std::is_invocable_v<F&>, "take a cudaStream_t, or nothing");
  const auto repeat = [work]([[maybe_unused]] CUstream_st* stream, std::size_t times) mutable {
    for (std::size_t i = 0; i < times; ++i) {
      if constexpr (std::is_invocable_v<F&, CUstream_st*>) {
        call_and_keep(work, stream);
      } else {
        call_and_keep(work);
      }
    }
  };
  return {function<CUstream_st*, std::size_t>(repeat), takes_stream};
}

struct buffer {
  void* data = nullptr;
  std::size_t count = 0;
  std::size_t element_bytes = 0;
  char kind = 'b';  // floating, signed, unsigned or bytes
};

template <class T>
buffer buffer_of(T* data, std::size_t count) {
  static_assert(!std::is_const_v<T> && std::is_trivially_copyable_v<T>, "an output is overwritten");
  char kind = 'b';
  if (std::is_integral_v<T>) kind = std::is_signed_v<T> ? 's' : 'u';
  if (std::is_same_v<T, float> || std::is_same_v<T, double>) kind = 'f';
  return {data, count, sizeof(T), kind};
}

template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}
template <class Pointer>
auto raw_pointer(Pointer pointer) -> decltype(pointer.get()) {  // Thrust's
  return pointer.get();
}

struct variant_parts {
  std::string name;
  bool on_gpu = false;
  step body, upload, download, reset;
  std::vector<buffer> outputs;
  std::vector<buffer> poisoned;
  double relative_tolerance = -1;
  double absolute_tolerance = -1;
  bool cache_chosen = false;
  cache cache_mode = cache::cold;
};

struct axis_values {
  std::string name;
  char kind;  // integer, unsigned, real, text or (C++) type
  std::vector<std::string> values;
  double largest = 1.8e19;  // that an integer axis's type holds
};

std::string number_text(double value);
std::string type_name(const std::type_info& type);

}  // namespace detail

// One way of doing a job. Each step is a callable that takes a cudaStream_t, or nothing.
class variant {
 public:
  template <class F>
  variant(std::string name, bool on_gpu, F body) {
    parts_.name = std::move(name);
    parts_.on_gpu = on_gpu;
    parts_.body = detail::make_step(std::move(body));
  }

  template <class F>
  variant& upload(F step) {
    parts_.upload = detail::make_step(std::move(step));
    return *this;
  }
  template <class F>
  variant& download(F step) {
    parts_.download = detail::make_step(std::move(step));
    return *this;
  }
  // Runs untimed before every call, to restore what in-place work has changed.
  template <class F>
  variant& reset(F step) {
    parts_.reset = detail::make_step(std::move(step));
    return *this;
  }

  // Host or device memory to check against the first variant's. It is overwritten beforehand.
  template <class T>
  variant& output(T* data, std::size_t count) {
    parts_.outputs.push_back(detail::buffer_of(data, count));
    return *this;
  }
  template <class Container>
  variant& output(Container& values) {
    return output(detail::raw_pointer(values.data()), values.size());
  }
  // Also overwritten before the check, so that a download cannot fetch an earlier variant's answer.
  template <class Container>
  variant& poison(Container& values) {
    parts_.poisoned.push_back(detail::buffer_of(detail::raw_pointer(values.data()), values.size()));
    return *this;
  }
  variant& tolerance(double relative, double absolute = 0) {
    parts_.relative_tolerance = relative;
    parts_.absolute_tolerance = absolute;
    return *this;
  }

  // Overrides --cache for this variant.
  variant& cache_mode(cache mode) {
    parts_.cache_chosen = true;
    parts_.cache_mode = mode;
    return *this;
  }

 private:
  friend struct detail::access;
  detail::variant_parts parts_;
};

template <class F>
variant cpu(std::string name, F body) {
  return variant(std::move(name), false, std::move(body));
}

template <class F>
variant gpu(std::string name, F body) {
  return variant(std::move(name), true, std::move(body));
}

// What a benchmark function is given. Each of measure, compare and parts adds a result.
class bench {
 public:
  bench(const bench&) = delete;
  bench& operator=(const bench&) = delete;

  // The work that one call does, for rates.
  bench& bytes(std::size_t count);
  bench& items(std::size_t count);
  bench& flops(std::size_t count);

  bool has_gpu() const;
  void skip(const std::string& reason);

  result measure(const variant& only) { return compare_all({only}); }

  template <class... Others>
  result compare(const variant& baseline, const Others&... others) {
    return compare_all({baseline, others...});
  }

  // Times GPU stages alone and together, in order, and accounts for the difference.
  template <class... Others>
  result parts(const variant& first, const Others&... others) {
    return parts_of({first, others...});
  }

  result compare_all(const std::vector<variant>& variants);
  result parts_of(const std::vector<variant>& stages);

 private:
  friend struct detail::access;
  struct state;
  explicit bench(state& shared) : state_(shared) {}
  state& state_;
};

template <class T>
struct axis {
  detail::axis_values described;
};

// The benchmark gets a T: an integer, a floating-point number, or a std::string.
template <class T>
auto values(std::string name, std::initializer_list<T> each) {
  axis<std::conditional_t<std::is_arithmetic_v<T>, T, std::string>> made{
      {std::move(name), 't', {}}};
  if constexpr (std::is_integral_v<T>) {
    made.described.kind = std::is_signed_v<T> ? 'i' : 'u';
    made.described.largest = static_cast<double>(std::numeric_limits<T>::max());
  }
  if (std::is_floating_point_v<T>) made.described.kind = 'r';
  for (const T& value : each) {
    if constexpr (std::is_floating_point_v<T>) {
      made.described.values.push_back(detail::number_text(value));
    } else if constexpr (std::is_integral_v<T>) {
      made.described.values.push_back(std::to_string(value));
    } else {
      made.described.values.emplace_back(value);
    }
  }
  return made;
}

// From `first`, multiplied by `step` until it would pass `last`.
axis<std::size_t> doubling(std::string name, std::size_t first, std::size_t last,
                           std::size_t step = 2);

// The benchmark, a generic lambda, gets a type_tag<T> for each.
template <class T>
struct type_tag {
  using type = T;
};

template <class... Types>
struct type_axis {
  detail::axis_values described;
};

template <class... Types>
type_axis<Types...> types(std::string name) {
  return {{std::move(name), 'c', {detail::type_name(typeid(Types))...}}};
}

namespace detail {

template <class T>
T parsed(const std::string& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(std::stod(value));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::stoull(value));  // which wraps a negative number
  } else {
    return value;
  }
}

template <class T, class Next>
void with_value(const axis<T>& /*axis*/, const std::string& value, const Next& next) {
  next(parsed<T>(value));
}

template <class... Types, class Next>
void with_value(const type_axis<Types...>& axis, const std::string& value, const Next& next) {
  std::size_t i = 0;
  (void)((axis.described.values[i++] == value && (next(type_tag<Types>{}), true)) || ...);
}

template <class Call>
void with_values(const Call& call, const std::string* /*values*/) {
  call();
}

template <class Call, class Axis, class... Rest>
void with_values(const Call& call, const std::string* values, const Axis& first,
                 const Rest&... rest) {
  with_value(first, *values, [&](auto value) {
    with_values([&](auto... later) { call(value, later...); }, values + 1, rest...);
  });
}

struct benchmark {
  std::string name;
  std::vector<axis_values> axes;
  function<bench&, const std::string*> run;
};

}  // namespace detail

class suite {
 public:
  // Calls benchmark(bench&, value…) for every combination of the axes' values.
  template <class F, class... Axes>
  suite& add(std::string name, F benchmark, Axes... axes) {
    const auto run = [benchmark, axes...](bench& b, const std::string* chosen) mutable {
      detail::with_values([&](auto... value) { benchmark(b, value...); }, chosen, axes...);
    };
    benchmarks_.push_back(
        {std::move(name), {axes.described...}, detail::function<bench&, const std::string*>(run)});
    return *this;
  }

  // Runs what the command line asks, and prints. Returns 0; 1 if an output was wrong or a benchmark
  // failed; 2 for bad flags; 130 after Ctrl-C.
  int run(int argc, const char* const* argv);

  const std::vector<result>& results() const { return results_; }

 private:
  std::vector<detail::benchmark> benchmarks_;
  std::vector<result> results_;
};

// A quick answer, in any program. Throws std::runtime_error on a CUDA error or without a GPU.
measurement measure(const variant& what);

template <class F, class = std::enable_if_t<!std::is_same_v<F, variant>>>
measurement measure(F gpu_work) {
  return measure(gpu("GPU work", std::move(gpu_work)));
}

}  // namespace kerntime
