#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// A report as people read it, before any format is chosen. Its strings are raw: a renderer escapes
// them, and calculates nothing.
namespace kerntime::doc {

enum class tone { plain, strong, alarm, quiet };

struct paragraph {
  std::string text;
  int depth = 0;
  tone voice = tone::plain;
  bool bullet = false;
  bool spaced = false;  // set apart from what is above it
};

struct row {
  std::vector<std::string> cells;  // the first is a name; the rest are figures
  std::string detail;
  std::optional<double> bar;  // from 0 to 1
};

struct table {
  std::vector<std::string> columns;  // empty for a table without a header
  std::vector<row> rows;
};

// A table too long to hold in memory.
struct listing {
  std::vector<std::pair<std::string, std::size_t>> columns;  // with widths; the last is a name
  std::function<void(const std::function<void(const row&)>&)> each_row;
};

using block = std::variant<paragraph, table, listing>;

struct section {
  std::string heading;
  tone voice = tone::strong;
  std::vector<block> blocks;
};

using document = std::vector<section>;

}  // namespace kerntime::doc
