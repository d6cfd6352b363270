#pragma once

#include <functional>

#include "kerntime/bench.hpp"
#include "kerntime/results.hpp"

// What <kerntime/bench.hpp> only names: the variants, axes and benchmarks that a user has defined.
namespace kerntime::detail {

struct step {
  std::function<void(CUstream_st*, std::size_t times)> run;
  bool takes_stream = false;
};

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
  char kind = 't';
  std::vector<std::string> values;
  double largest = 0;  // that an integer axis's type holds
};

struct benchmark {
  std::string name;
  std::vector<axis_values> axes;
  std::function<void(bench&, const std::vector<std::string>& values)> run;
};

struct suite_parts {
  std::vector<benchmark> benchmarks;
  std::vector<result> results;
};

struct access {
  static const variant_parts& parts(const variant& v) { return *v.parts_; }
  static const axis_values& values(const any_axis& axis) { return *axis.values_; }
  using state = bench::state;
  static bench make_bench(state& shared) { return bench(shared); }
};

inline std::string copied(words text) { return {text.data, text.size}; }

}  // namespace kerntime::detail
