#include "recording/printed_tables.hpp"

namespace kerntime {
namespace {

constexpr int most_lines_between_rows = 8;

std::vector<std::string_view> split_at(std::string_view line, names separators) {
  std::vector<std::string_view> cells;
  while (!line.empty()) {
    std::size_t end = line.size(), width = 0;
    for (const std::string_view separator : separators) {
      if (const std::size_t at = line.find(separator); at < end) end = at, width = separator.size();
    }
    if (const auto cell = trimmed(line.substr(0, end)); !cell.empty()) cells.push_back(cell);
    line.remove_prefix(end + width);
  }
  return cells;
}

}  // namespace

std::vector<table_cell> cells_of(std::string_view heading, std::string_view row) {
  const names bars{"|", "│"}, commas{",", ";"}, gaps{"\t", "  "}, spaces{"\t", " "};
  // A wide number may leave only one space before the next.
  for (const auto& [in_heading, in_row] :
       {std::pair(bars, bars), {commas, commas}, {gaps, gaps}, {gaps, spaces}}) {
    std::vector<std::string_view> titles = split_at(heading, in_heading);
    const std::vector<std::string_view> contents = split_at(row, in_row);
    if (titles.size() < 2) continue;
    // pandas numbers its rows in a column with no title.
    if (heading.starts_with("  ") && contents.size() == titles.size() + 1 && is_digit(row[0]))
      titles.emplace(titles.begin());
    if (titles.size() != contents.size()) continue;
    std::vector<table_cell> cells;
    for (std::size_t i = 0; i < titles.size(); ++i) cells.push_back({titles[i], contents[i]});
    const bool names_its_numbers = contains_any(row, {": ", "="});
    if (!names_its_numbers && std::ranges::any_of(cells, &table_cell::is_number)) return cells;
  }
  return {};
}

std::string table_follower::follow(std::string_view line) {
  if (!heading_.empty() && !cells_of(heading_, line).empty()) {
    misfits_ = 0;
    return heading_ + '\n' + std::string(line);
  }
  // A line that fits itself has numbers for titles.
  if (could_head_a_table(line) && cells_of(line, line).empty()) {
    heading_ = line;
    misfits_ = 0;
  } else if (++misfits_ > most_lines_between_rows) {
    heading_.clear();
    misfits_ = 0;
  }
  return std::string(line);
}

}  // namespace kerntime
