#include "results/json_file.hpp"

#include <iconv.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

constexpr std::size_t largest_file = 200'000'000;
constexpr int deepest_nesting = 64;
constexpr const char* save_again = "Save it again, to a file of its own";

// As PowerShell saves redirected output.
std::string from_utf16(std::string_view bytes, const std::string& file) {
  std::string converted(2 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = converted.data();
  std::size_t in_left = bytes.size(), out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left > 0) throw error(text("'{}' cannot be read as UTF-16", file), "Save it as UTF-8");
  converted.resize(converted.size() - out_left);
  return converted;
}

// Takes a string's contents and closing quote off the front.
void mend_string(std::string_view& rest, std::string& into) {
  for (bool escaped = false, closed = false; !rest.empty() && !closed;) {
    const char c = rest[0];
    const std::size_t size = utf8_length(rest);
    if (size == 0) {
      into += "\ufffd";
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n') {
      into += text("\\u{:04x}", int{c});
    } else {
      into += rest.substr(0, size);
    }
    rest.remove_prefix(std::max<std::size_t>(size, 1));
    closed = c == '"' && !escaped;
    escaped = c == '\\' && !escaped;
  }
}

// Google Benchmark writes names as they are, and numbers that JSON does not have.
std::string mended(std::string_view rest, const std::string& file) {
  std::string strict;
  strict.reserve(rest.size());
  for (int depth = 0; !rest.empty();) {
    const char c = rest[0];
    const std::size_t sign = c == '-' ? 1 : 0;
    if (starts_with_any(rest.substr(sign), {"NaN", "Infinity", "nan", "inf"})) {
      strict += "null";
      rest.remove_prefix(sign + (rest[sign] == 'I' ? 8 : 3));
      continue;
    }
    strict += c;
    rest.remove_prefix(1);
    if (c == '"') mend_string(rest, strict);
    depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
    if (depth > deepest_nesting)
      throw error(text("'{}' is nested too deeply to be a result", file), save_again);
  }
  return strict;
}

}  // namespace

bool looks_like_json(input& file) {
  const std::string_view front = file.peek(4096);
  const std::size_t first =
      front.find_first_not_of(std::string_view(" \t\r\n\xef\xbb\xbf\xff\xfe\0", 10));
  return first != std::string::npos && (front[first] == '{' || front[first] == '[');
}

nlohmann::json parse_json(std::string_view bytes, const std::string& file) {
  const std::string strict = starts_with_any(bytes, {"\xff\xfe", "\xfe\xff"})
                                 ? mended(from_utf16(bytes, file), file)
                                 : mended(bytes, file);
  try {
    return nlohmann::json::parse(strict);
  } catch (const nlohmann::json::exception& failure) {
    const std::string_view what = failure.what();
    if (contains(what, "unexpected end of input") || contains(what, "missing closing quote"))
      throw error(text("'{}' is not valid JSON: it stops part-way", file),
                  "Let the program that writes it finish, or copy it again");
    throw error(text("'{}' is not valid JSON: {}", file, what.substr(what.find(']') + 2, 200)),
                save_again);
  }
}

nlohmann::json read_json(input& file) {
  std::size_t wanted = file.size() + 4096;
  while (file.size() <= largest_file && wanted <= largest_file &&
         file.peek(wanted).size() == wanted)
    wanted = std::min(4 * wanted, largest_file + 1);
  if (file.size() > largest_file || file.peek(wanted).size() > largest_file)
    throw error(text("'{}' is larger than 200 MB", file.name()),
                "Save fewer benchmarks in one file");
  return parse_json(file.peek(wanted), file.name());
}

nlohmann::json read_json(const std::string& file) {
  input opened(file);
  return read_json(opened);
}

std::string schema_of(const nlohmann::json& all) {
  const auto found = all.find("schema");
  return found != all.end() && found->is_string() ? found->get<std::string>() : "";
}

std::string foreign_tool(const nlohmann::json& all) {
  const auto some_have = [&](const char* list, const char* key) {
    const auto rows = all.find(list);
    return rows != all.end() && rows->is_array() &&
           std::any_of(rows->begin(), rows->end(), [&](auto& row) { return row.contains(key); });
  };
  if (some_have("benchmarks", "states")) return "nvbench";
  if (some_have("benchmarks", "stats")) return "pytest-benchmark";
  if (some_have("results", "command") && schema_of(all).empty()) return "hyperfine";
  const bool has_context = all.contains("benchmarks") && all.contains("context");
  return has_context || some_have("benchmarks", "real_time") ? "Google Benchmark" : "";
}

void refuse_json(const nlohmann::json& all, const std::string& file) {
  if (starts_with_any(schema_of(all), {"kerntime.run/", "kerntime.job/", "kerntime.diff/"}))
    throw error(text("'{}' is a report, not a recording or result", file),
                "Give the file that it was made from");
  if (const std::string tool = foreign_tool(all); !tool.empty())
    throw error(text("'{}' is from {}", file, tool), "Only 'kerntime diff' reads such files");
  throw error(text("'{}' is not a kerntime recording or result, nor a result of nvbench, Google "
                   "Benchmark, hyperfine or pytest-benchmark",
                   file),
              "Give a file saved by 'kerntime run -o', or the JSON that one of those tools saves");
}

}  // namespace kerntime
