// How an axis's values reach a benchmark. The library keeps them as text, since the command line
// can replace them.
#pragma once

#include <iosfwd>  // declares std::string
#include <typeinfo>

#include "kerntime/detail/erased.hpp"

namespace kerntime {

// What a benchmark gets for each type of a type axis.
template <class T>
struct type_tag {
  using type = T;
};

namespace detail {

struct axis_values;

class any_axis {
 public:
  // The kind is integer, unsigned, real, text or (C++) type. `bits` are an integer's, less its
  // sign.
  any_axis(words name, char kind, int bits = 64);

  void add(long long value);
  void add(unsigned long long value);
  void add(double value);
  void add(words value);
  void add(const std::type_info& type);
  std::size_t index_of(const std::string& value) const;

 private:
  friend struct access;
  boxed<axis_values> values_;
};

template <class T>
struct axis : any_axis {
  using any_axis::any_axis;
};

template <class... Types>
struct type_axis : any_axis {
  using any_axis::any_axis;
};

double real_in(const std::string& value);
unsigned long long integer_in(const std::string& value);  // a negative one wraps

template <class T, class Next>
void with_value(const axis<T>& /*axis*/, const std::string& value, const Next& next) {
  if constexpr (std::is_floating_point_v<T>) {
    next(static_cast<T>(real_in(value)));
  } else if constexpr (std::is_integral_v<T>) {
    next(static_cast<T>(integer_in(value)));
  } else {
    next(value);
  }
}

template <class... Types, class Next>
void with_value(const type_axis<Types...>& axis, const std::string& value, const Next& next) {
  std::size_t before = axis.index_of(value);
  (void)((before-- == 0 && (next(type_tag<Types>{}), true)) || ...);
}

template <class Call>
void with_values(const Call& call, const std::string* const* /*values*/) {
  call();
}

template <class Call, class Axis, class... Rest>
void with_values(const Call& call, const std::string* const* values, const Axis& first,
                 const Rest&... rest) {
  with_value(first, **values, [&](const auto& value) {
    with_values([&](const auto&... later) { call(value, later...); }, values + 1, rest...);
  });
}

}  // namespace detail
}  // namespace kerntime
