#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "render/pictures.hpp"

// A report as people read it, before any format is chosen. Its strings are raw: a renderer escapes
// them, and calculates nothing.
namespace kerntime::doc {

enum class tone { plain, strong, alarm, quiet, good };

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
  ink colour = ink::host;     // of the bar
  tone voice = tone::plain;
};

struct table {
  std::vector<std::string> columns;  // empty for a table without a header
  std::vector<row> rows;
};

// A table too long to hold in memory.
struct listing {
  std::vector<std::pair<std::string, std::size_t>> columns;  // with widths; the last is a name
  std::function<void(const std::function<void(const row&)>&)> each_row;

  std::vector<std::string> titles() const {
    std::vector<std::string> all(columns.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = columns[i].first;
    return all;
  }
};

using block = std::variant<paragraph, table, listing, timeline, histograms, curves, excerpt>;

struct section {
  std::string heading;
  tone voice = tone::strong;
  std::vector<block> blocks;
};

using document = std::vector<section>;

}  // namespace kerntime::doc

namespace kerntime {

using text_sink = std::function<void(std::string_view)>;

}  // namespace kerntime
