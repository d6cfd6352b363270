#pragma once

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json_text.hpp"
#include "kerntime/results.hpp"
#include "results/json_file.hpp"

// One list of fields for each type serves both writing and reading. A type gives its list as
// fields(value, visit), and an enumeration its names as names_of(value), in this namespace.
namespace kerntime {

template <class T, class Expected>
concept is = std::same_as<std::remove_const_t<T>, Expected>;

void fields(is<estimate> auto& e, auto f) {
  f("median_ns", e.median), f("low_ns", e.low), f("high_ns", e.high), f("spread_ns", e.spread);
  f("outliers", e.outliers), f("precise", e.precise), f("samples_ns", e.samples);
}
void fields(is<factor> auto& x, auto f) {
  f("value", x.value), f("low", x.low), f("high", x.high), f("measurable", x.measurable);
}

template <class T>
concept is_list = requires(T list) {
  list.emplace_back();
};

template <class T>
concept is_optional = requires(T value) {
  value.has_value();
};

template <class T>
bool is_absent(const T& value) {
  if constexpr (is<T, estimate>) return !value;
  if constexpr (is<T, attribution>) return !value.whole;
  if constexpr (is<T, output_errors>) return value.compared == 0;
  if constexpr (is<T, factor>) return value.value == 0;
  if constexpr (is<T, kernel_limit>) return value.kernel.empty() && value.threads == 0;
  if constexpr (is<T, roofline_place>) return value.summary.empty() && !value.traffic_ratio;
  return false;
}

template <class T>
json written(const T& value) {
  json out;
  if constexpr (is<T, duration>) {
    out = std::round(value.count() * 1000) / 1000;
  } else if constexpr (std::is_enum_v<T>) {
    out = or_null(names_of(value)[static_cast<std::size_t>(value)]);
  } else if constexpr (is_optional<T>) {
    if (value) out = *value;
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
void read_fields(const nlohmann::json& in, T& value, const std::string& path) {
  const auto require = [&](bool holds) {
    if (!holds) throw std::invalid_argument(text("'{}' has a value that it cannot have", path));
  };
  if constexpr (is<T, duration>) {
    require(in.is_number() && std::abs(in.get<double>()) < 1e17);
    value = duration(in.get<double>());
  } else if constexpr (std::is_enum_v<T>) {
    const auto known = names_of(value);
    const auto found = std::ranges::find(known, in.is_string() ? in.get<std::string>() : "");
    require(in.is_string() && found != known.end());
    value = static_cast<T>(found - known.begin());
  } else if constexpr (is_optional<T>) {
    read_fields(in, value.emplace(), path);
  } else if constexpr (is_list<T>) {
    require(in.is_array());
    for (const nlohmann::json& item : in) read_fields(item, value.emplace_back(), path);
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
        read_fields(in[key], field, path.empty() ? key : path + "." + key);
    });
  }
}

// `schema` is such as "kerntime.bench/1", and `needed` is a key that no such file lacks.
template <class T>
T read_saved(const nlohmann::json& all, const std::string& file, std::string_view schema,
             const char* needed) {
  const std::string found = schema_of(all);
  if (!found.starts_with(schema.substr(0, schema.find('/') + 1))) refuse_json(all, file);
  if (found != schema)
    throw error(text("'{}' has the schema {}, newer than this kerntime reads", file, found),
                "Update kerntime to read it");
  try {
    if (!all.contains(needed)) throw std::invalid_argument(text("it has no '{}'", needed));
    T saved;
    read_fields(all, saved, "");
    return saved;
  } catch (const std::invalid_argument& failure) {
    throw error(text("'{}' is damaged: {}", file, failure.what()), "Save it again");
  }
}

}  // namespace kerntime
