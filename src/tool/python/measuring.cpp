// Turns Python's functions into the library's variants. The library runs without the interpreter's
// lock, since a GPU's work may itself need it, so every callback takes the lock again.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <map>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "measure/request.hpp"
#include "python/bindings.hpp"

namespace kerntime::python {
namespace {

using detail::declared_array;
using lock = nb::gil_scoped_acquire;

element_type type_of_dtype(const std::string& name, std::size_t bytes) {
  using enum number_kind;
  static const std::map<std::string, number_kind> short_floats{{"float16", half},
                                                               {"bfloat16", bfloat16},
                                                               {"float8_e4m3fn", fp8_e4m3},
                                                               {"float8_e5m2", fp8_e5m2}};
  if (short_floats.contains(name)) return {short_floats.at(name), bytes};
  if (name.starts_with("complex")) return {bytes == 4 ? half : floating, bytes / 2, 2, true};
  if (name.starts_with("float") && bytes >= 4) return {floating, bytes};
  if (name.starts_with("int")) return {signed_integer, bytes};
  return {name.starts_with("uint") || name == "bool" ? unsigned_integer : opaque, bytes};
}

// From a list of kerntime._arrays.Array.
std::vector<declared_array> arrays_in(nb::handle list) {
  std::vector<declared_array> arrays;
  for (const nb::handle item : list) {
    const auto [address, count, dtype, bytes, label, is_view, owner] =
        nb::cast<std::tuple<std::uintptr_t, std::size_t, std::string, std::size_t, std::string,
                            bool, nb::object>>(item);
    const auto release = [](void* object) {
      const lock held;
      nb::handle(static_cast<PyObject*>(object)).dec_ref();
    };
    arrays.push_back({reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr)
                      count,
                      type_of_dtype(dtype, bytes),
                      {},
                      nullptr,
                      label,
                      is_view,
                      {owner.inc_ref().ptr(), release}});
  }
  return arrays;
}

// Thrown when a first call shows that a function uses a GPU, or that its result must be waited for.
struct start_again {};

// `job` is a kerntime._job.Job, which knows the frameworks.
class python_comparison {
 public:
  explicit python_comparison(nb::object job)
      : job_(std::move(job)),
        functions_(nb::cast<std::vector<nb::object>>(job_.attr("functions"))),
        first_arguments_(job_.attr("arguments")),
        first_calls_(functions_.size()),
        settles_(functions_.size()) {}

  result_set run(measure_request request, const std::string& why_cupti_is_busy) {
    for (;;) {
      const std::optional<int> active = active_gpu();
      if (active && gpu_count() == 0)
        throw error(text("CUDA is in use, but kerntime cannot reach it: {}", why_no_gpu()),
                    "Update the driver, or build kerntime with the CUDA that you use");
      if (!request.gpu) request.gpu = active;
      on_gpu_ = request.gpu.has_value();
      request.variants.clear();
      for (std::size_t i = 0; i < functions_.size(); ++i) request.variants.push_back(variant(i));
      try {
        const nb::gil_scoped_release unlocked;
        const auto turn = take_gpu_turn(on_gpu_);
        if (on_gpu_) vouch_for_cupti(why_cupti_is_busy);
        return finished(measure_variants(request), request.variants);
      } catch (const start_again&) {
        continue;
      }
    }
  }

 private:
  template <class T>
  T setting(const char* name) const {
    return nb::cast<T>(job_.attr(name));
  }

  detail::variant_parts variant(std::size_t index) {
    detail::variant_parts parts;
    parts.name = setting<std::vector<std::string>>("names")[index];
    parts.on_gpu = on_gpu_;
    parts.is_reference = index == 0 && setting<bool>("has_reference");
    parts.body.run = [this, index](CUstream_st*, std::size_t times) { call(index, times); };
    if (setting<bool>("has_reset"))
      parts.reset.run = [this](CUstream_st*, std::size_t) {
        const lock held;
        job_.attr("reset")(arguments_);
      };
    if (const auto given = setting<std::optional<std::tuple<double, double>>>("tolerance"))
      parts.allowed = std::make_from_tuple<detail::tolerance>(*given);
    if (const auto stream = nb::cast<std::uintptr_t>(job_.attr("stream")()); stream != 0)
      parts.stream = reinterpret_cast<CUstream_st*>(stream);  // NOLINT(performance-no-int-to-ptr)
    parts.function.may_be_host_code = true;
    if (settles_[index])
      parts.function.settle = [this] {
        const lock held;
        job_.attr("settle")(result_);
      };
    if (setting<bool>("checks")) add_checks(parts, index);
    return parts;
  }

  void add_checks(detail::variant_parts& parts, std::size_t index) {
    parts.inputs = arrays_in(job_.attr("inputs_in")(first_arguments_));
    parts.function.returned = [this, index] {
      const lock held;
      const nb::object found = job_.attr("outputs_in")(index, result_, arguments_);
      if (nb::isinstance<nb::str>(found))
        throw detail::refused_output{nb::cast<std::string>(found)};
      return arrays_in(found);
    };
    parts.function.spoil.run = [this](CUstream_st*, std::size_t) {
      const lock held;
      result_ = nb::none();
      job_.attr("spoil")();
    };
    if (!setting<bool>("has_inputs")) return;
    parts.function.draw_arguments = [this] {
      const lock held;
      arguments_ = job_.attr("new_arguments")();
      return arrays_in(job_.attr("inputs_in")(arguments_));
    };
    parts.function.has_its_arguments = [this] {
      const lock held;
      return nb::cast<bool>(job_.attr("kept_their_memory")(arguments_));
    };
    parts.function.put_arguments_back = [this] {
      const lock held;
      arguments_ = first_arguments_;
    };
  }

  void call(std::size_t index, std::size_t times) {
    const lock held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const bool is_first = first_calls_[index] == duration{};
    const auto began =
        is_first ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
    for (std::size_t i = 0; i < times; ++i) {
      result_ = nb::none();  // so that the next result can have its memory
      PyObject* returned = PyObject_Call(functions_[index].ptr(), arguments_.ptr(), nullptr);
      if (returned == nullptr) throw nb::python_error();
      result_ = nb::steal(returned);
    }
    if (!is_first) return;
    first_calls_[index] = std::chrono::steady_clock::now() - began;
    settles_[index] = nb::cast<bool>(job_.attr("needs_settling")(index, result_));
    if (settles_[index]) job_.attr("settle")(result_);
    if (settles_[index] || (!on_gpu_ && active_gpu())) throw start_again{};
  }

  // The library has not seen a first call that was made before it started again.
  result_set finished(result_set set, const variant_list& variants) const {
    for (measurement& m : set.results[0].measurements) {
      const auto index =
          std::ranges::find(variants, m.name, &detail::variant_parts::name) - variants.begin();
      if (m.time)
        m.first_call = std::max(m.first_call, first_calls_[static_cast<std::size_t>(index)]);
    }
    reword_for_python(set.results[0]);
    return set;
  }

  nb::object job_;
  std::vector<nb::object> functions_;
  nb::object first_arguments_;
  nb::object arguments_ = first_arguments_;
  nb::object result_ = nb::none();
  std::vector<duration> first_calls_;
  std::vector<bool> settles_;
  bool on_gpu_ = false;
};

// From a kerntime._job.Settings.
measure_request request_from(nb::handle settings) {
  const auto number = [&](const char* name) { return nb::cast<double>(settings.attr(name)); };
  const auto flag = [&](const char* name) { return nb::cast<bool>(settings.attr(name)); };
  using seconds = std::chrono::duration<double>;
  measure_request request;
  request.options = {.precision = number("precision"),
                     .time_limit = seconds(number("time_limit")),
                     .cache_mode = nb::cast<std::string>(settings.attr("cache")) == "warm"
                                       ? cache::warm
                                       : cache::cold,
                     .strict = flag("strict"),
                     .keep_losers = flag("keep_losers"),
                     .sustained = seconds(number("sustained")),
                     .time_only = flag("time_only"),
                     .counters = flag("counters")};
  if (const auto math = nb::cast<std::optional<std::string>>(settings.attr("math"))) {
    const auto known = std::span(math_names).subspan(1);
    const auto found = std::ranges::find(known, *math);
    if (found == known.end())
      throw nb::value_error(
          text("math='{}' is not one of {}.", *math, joined(known, ", ")).c_str());
    request.math = static_cast<math_type>(found - known.begin() + 1);
  }
  request.gpu = nb::cast<std::optional<int>>(settings.attr("device"));
  if (request.gpu && (*request.gpu < 0 || *request.gpu >= gpu_count()))
    throw error(text("there is no GPU {}: this machine has {}", *request.gpu, gpu_count()),
                "Give a number from 0, or leave device= out");
  std::tie(request.bytes, request.items, request.flops) =
      std::tuple(number("bytes"), number("items"), number("flops"));
  return request;
}

}  // namespace

void bind_measuring(nb::module_& module) {
  module.def("measure", [](const nb::object& job, const std::string& why_cupti_is_busy) {
    return python_comparison(job).run(request_from(job.attr("settings")), why_cupti_is_busy);
  });
  module.def("active_gpu", active_gpu);
  module.def("keep_cupti_if", keep_cupti_if);
  module.def("finish_gpu_work", finish_gpu_work, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace kerntime::python
