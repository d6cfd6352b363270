#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "base/files.hpp"

// Reads JSON as tools and people really save it.
namespace kerntime {

bool looks_like_json(input& file);

// Accepts a byte-order mark, UTF-16 with one, bare NaN and Infinity (as null), and stray bytes in
// strings (as U+FFFD). Throws, naming the file, on anything else that is not JSON.
nlohmann::json parse_json(std::string_view bytes, const std::string& file);
nlohmann::json read_json(input& file);
nlohmann::json read_json(const std::string& file);

// The value of "schema", or "".
std::string schema_of(const nlohmann::json& all);

// The name of the other tool that saved the file, or "".
std::string foreign_tool(const nlohmann::json& all);

// Throws an error that says what the file is, for one that cannot be used.
[[noreturn]] void refuse_json(const nlohmann::json& all, const std::string& file);

}  // namespace kerntime
