#pragma once

#include <nlohmann/json.hpp>

// What every writer of JSON shares.
namespace kerntime {

using json = nlohmann::ordered_json;

// ASCII only, so that no control character reaches a terminal. Bytes that are not UTF-8 become
// U+FFFD. An indent of -1 gives one line.
inline std::string json_text(const json& value, int indent = 2) {
  return value.dump(indent, ' ', true, json::error_handler_t::replace);
}

json json_list(const auto& rows, auto describe) {
  json list = json::array();
  for (const auto& row : rows) list.push_back(describe(row));
  return list;
}

inline json or_null(const std::string& value) { return value.empty() ? json() : json(value); }

}  // namespace kerntime
