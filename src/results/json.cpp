// One list of fields for each type serves both writing and reading.

#include <fcntl.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "results/result_set.hpp"

namespace kerntime {
namespace {

using json = nlohmann::ordered_json;

constexpr std::string_view schema = "kerntime.bench/1";
constexpr std::size_t largest_file = 1'000'000'000;
constexpr int deepest_nesting = 16;

template <class T, class Expected>
concept is = std::same_as<std::remove_const_t<T>, Expected>;

void fields(is<estimate> auto& e, auto f) {
  f("median_ns", e.median), f("low_ns", e.low), f("high_ns", e.high), f("spread_ns", e.spread);
  f("outliers", e.outliers), f("precise", e.precise), f("samples_ns", e.samples);
}
void fields(is<traced_work> auto& w, auto f) {
  f("name", w.name), f("calls", w.calls), f("time_ns", w.time);
}
void fields(is<measurement> auto& m, auto f) {
  f("name", m.name), f("method", m.timed_by), f("cache", m.cache_mode), f("time", m.time);
  f("first_call_ns", m.first_call), f("cpu_time_ns", m.cpu_time), f("overhead_ns", m.overhead);
  f("launch_cost", m.launch_cost), f("latency", m.latency), f("upload", m.upload),
      f("download", m.download);
  f("end_to_end", m.end_to_end), f("work", m.work), f("mismatch", m.mismatch), f("notes", m.notes);
}
void fields(is<factor> auto& x, auto f) {
  f("value", x.value), f("low", x.low), f("high", x.high), f("measurable", x.measurable);
}
void fields(is<speedup> auto& s, auto f) {
  f("name", s.name), f("baseline", s.baseline), f("kernel_only", s.kernel_only),
      f("with_transfers", s.with_transfers);
  f("outputs_checked", s.outputs_checked), f("cache_modes_differ", s.cache_modes_differ);
}
void fields(is<attribution> auto& a, auto f) {
  f("whole", a.whole), f("parts_ns", a.parts), f("launch_cost_ns", a.launch_cost),
      f("blocking_ns", a.blocking);
  f("cache_effects_ns", a.cache_effects), f("overlap_ns", a.overlap),
      f("unexplained_ns", a.unexplained);
}
void fields(is<parameter> auto& p, auto f) { f("name", p.name), f("value", p.value); }
void fields(is<result> auto& r, auto f) {
  f("benchmark", r.benchmark), f("parameters", r.parameters), f("device", r.device),
      f("bytes", r.bytes), f("items", r.items);
  f("flops", r.flops), f("measurements", r.measurements), f("speedups", r.speedups),
      f("parts", r.parts);
  f("notes", r.notes), f("skipped", r.skipped), f("error", r.error);
}
void fields(is<gpu_facts> auto& g, auto f) {
  f("index", g.index), f("name", g.name), f("multiprocessors", g.multiprocessors),
      f("l2_bytes", g.l2_bytes);
  f("peak_bytes_per_second", g.peak_bytes_per_second), f("driver_version", g.driver_version);
}
void fields(is<time_summary> auto& t, auto f) {
  f("count", t.count), f("total_ns", t.total), f("median_ns", t.median), f("p99_ns", t.p99);
}
void fields(is<scope_summary> auto& s, auto f) {
  f("name", s.name), f("depth", s.depth), f("host", s.host), f("gpu", s.gpu),
      f("dropped", s.dropped), f("captured", s.captured), f("in_flight", s.in_flight);
  f("host_uncovered_ns", s.host_uncovered), f("gpu_uncovered_ns", s.gpu_uncovered),
      f("gpu_uncovered_known", s.gpu_uncovered_known), f("near_overhead", s.near_overhead);
}
void fields(is<result_set> auto& s, auto f) {
  f("written_by", s.written_by), f("cpu", s.cpu), f("cpu_threads", s.cpu_threads),
      f("gpus", s.gpus), f("precision", s.precision);
  f("time_limit_ns", s.time_limit), f("processes", s.processes), f("traced", s.traced),
      f("complete", s.complete), f("results", s.results), f("scopes", s.scopes);
}
void fields(is<break_even> auto& b, auto f) {
  f("benchmark", b.benchmark), f("name", b.name), f("baseline", b.baseline), f("axis", b.axis);
  f("with_transfers", b.with_transfers), f("outcome", b.found), f("size", b.size);
}

std::vector<std::string> names_of(method) {
  return {"wall-clock", "gated-events", "open-events", "host-clock"};
}
std::vector<std::string> names_of(cache) { return {"cold", "warm"}; }
std::vector<std::string> names_of(break_even::outcome) { return {"always", "never", "between"}; }

template <class T>
concept is_list = requires(T list) {
  list.emplace_back();
};

template <class T>
bool is_absent(const T& value) {
  if constexpr (is<T, estimate>) return !value;
  if constexpr (is<T, attribution>) return !value.whole;
  if constexpr (is<T, factor>) return value.value == 0;
  return false;
}

template <class T>
json written(const T& value) {
  json out;
  if constexpr (is<T, duration>) {
    out = std::round(value.count() * 1000) / 1000;
  } else if constexpr (std::is_enum_v<T>) {
    out = names_of(value)[static_cast<std::size_t>(value)];
  } else if constexpr (is_list<T>) {
    out = json::array();
    for (const auto& item : value) out.push_back(written(item));
  } else if constexpr (std::is_arithmetic_v<T> || is<T, std::string>) {
    out = value;
  } else if (!is_absent(value)) {
    fields(value, [&](const char* key, const auto& field) { out[key] = written(field); });
  }
  return out;
}

// Keys that are missing, null or unknown are passed over.
template <class T>
void read(const json& in, T& value, const std::string& path) {
  const auto require = [&](bool holds) {
    if (!holds) throw std::invalid_argument(text("'{}' has a value that it cannot have", path));
  };
  if constexpr (is<T, duration>) {
    require(in.is_number() && std::abs(in.get<double>()) < 1e17);
    value = duration(in.get<double>());
  } else if constexpr (std::is_enum_v<T>) {
    const auto known = names_of(value);
    const auto found = std::ranges::find(known, in.is_string() ? in.get<std::string>() : "");
    require(found != known.end());
    value = static_cast<T>(found - known.begin());
  } else if constexpr (is_list<T>) {
    require(in.is_array());
    for (const json& item : in) read(item, value.emplace_back(), path);
  } else if constexpr (is<T, std::string> || is<T, bool>) {
    require(is<T, bool> ? in.is_boolean() : in.is_string());
    in.get_to(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    require(in.is_number() && in.get<double>() >= (std::is_signed_v<T> ? -1 : 0) &&
            in.get<double>() < static_cast<double>(std::numeric_limits<T>::max()));
    in.get_to(value);
  } else {
    require(in.is_object());
    fields(value, [&](const char* key, auto& field) {
      if (in.contains(key) && !in[key].is_null())
        read(in[key], field, path.empty() ? key : path + "." + key);
    });
  }
}

std::string front_of(const std::string& file, std::size_t bytes) {
  const descriptor source(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string front(bytes, '\0');
  front.resize(source ? read_fully(source, front.data(), bytes, file) : 0);
  return front;
}

}  // namespace

std::string to_json(const result_set& set) {
  json all{{"schema", schema}};
  all.update(written(set));
  all["break_evens"] = written(find_break_evens(set));
  return all.dump(1, ' ', true, json::error_handler_t::replace);
}

result_set result_set_from_json(std::string_view bytes, const std::string& file) {
  const std::string remedy = "Give a file saved by a kerntime benchmark's --json, in UTF-8";
  try {
    const json all = json::parse(bytes, [](int depth, json::parse_event_t, json&) {
      if (depth > deepest_nesting) throw std::invalid_argument("it is nested too deeply");
      return true;
    });
    const std::string found =
        all.is_object() && all.contains("schema") && all["schema"].is_string() ? all["schema"] : "";
    if (found.starts_with("kerntime.run/"))
      throw error(text("'{}' is a report, not a recording", file),
                  "Give the .kerntime file that it was made from");
    if (!found.starts_with("kerntime.bench/"))
      throw error(text("'{}' is not a kerntime recording or benchmark result", file), remedy);
    if (found != schema)
      throw error(text("'{}' has the schema {}, newer than this kerntime reads", file, found),
                  "Update kerntime to read it");
    if (!all.contains("results")) throw std::invalid_argument("it has no 'results'");
    result_set set;
    read(all, set, "");
    return set;
  } catch (const json::exception& failure) {
    const std::string_view what = failure.what();
    throw error(text("'{}' is not valid JSON: {}", file, what.substr(what.find(']') + 2, 200)),
                remedy);
  } catch (const std::invalid_argument& failure) {
    throw error(text("'{}' is damaged: {}", file, failure.what()), remedy);
  }
}

bool looks_like_json(const std::string& file) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(file, unreadable))
    return false;  // looking would use up a pipe
  const std::string front = front_of(file, 256);
  const std::size_t first =
      front.find_first_not_of(std::string_view(" \t\r\n\xef\xbb\xbf\xff\xfe\0", 10));
  return first != std::string::npos && (front[first] == '{' || front[first] == '[');
}

result_set read_result_set(const std::string& file) {
  std::error_code unreadable;
  const std::uintmax_t size = std::filesystem::file_size(file, unreadable);
  if (unreadable)
    throw error(text("cannot read '{}': {}", file, unreadable.message()), "Check the path");
  if (size > largest_file)
    throw error(text("'{}' is larger than 1 GB", file), "Save fewer benchmarks in one file");
  return result_set_from_json(front_of(file, size), file);
}

}  // namespace kerntime
