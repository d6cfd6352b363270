#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

// Reads JSON as tools and people really save it.
namespace kerntime {

bool looks_like_json(const std::string& file);

// Accepts a byte-order mark, UTF-16 with one, bare NaN and Infinity (as null), and stray bytes in
// strings (as U+FFFD). Throws, naming the file, on anything else that is not JSON.
nlohmann::json parse_json(std::string_view bytes, const std::string& file);
nlohmann::json read_json(const std::string& file);

// The value of "schema", or "".
std::string schema_of(const nlohmann::json& all);

// "nvbench" or "Google Benchmark" for a file that one of them saved; otherwise "".
std::string foreign_tool(const nlohmann::json& all);

// Throws an error that says what the file is, for one that cannot be used.
[[noreturn]] void refuse_json(const nlohmann::json& all, const std::string& file);

}  // namespace kerntime
