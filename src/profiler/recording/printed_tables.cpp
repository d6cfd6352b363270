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

bool has_fraction(std::string_view line) {
  return std::ranges::adjacent_find(
             line, [](char c, char next) { return c == '.' && is_digit(next); }) != line.end();
}

// One comma and a space are far likelier in a sentence, unless a title has a unit.
bool is_prose(std::string_view line) {
  return contains_any(line, {":", "=", "..."}) ||
         (split_at(line, {",", ";"}).size() == 2 && contains_any(line, {", ", "; "}) &&
          !contains_any(trimmed(line), {"(", "[", "_", "|", "  ", "\t"}));
}

// One name before several bare numbers, as in "Copy:  1.5  2.5", is only the row's.
bool names_its_numbers(std::string_view line) {
  const std::size_t colon = line.find(": ");
  if (colon == std::string_view::npos) return contains(line, "=");
  const std::vector<std::string_view> rest = split_at(line.substr(colon + 1), {" ", "\t"});
  return rest.size() < 2 || !std::ranges::all_of(rest, [](auto word) {
           return is_digit(word.back()) && is_digit(word[0]);
         });
}

std::vector<table_cell> cells_by(names in_heading, std::string_view heading, names in_row,
                                 std::string_view row) {
  std::vector<std::string_view> titles = split_at(heading, in_heading);
  const std::vector<std::string_view> contents = split_at(row, in_row);
  if (titles.size() < 2) return {};
  // pandas numbers its rows in a column with no title.
  if (heading.starts_with("  ") && contents.size() == titles.size() + 1 && is_digit(row[0]))
    titles.emplace(titles.begin());
  if (titles.size() != contents.size()) return {};
  std::vector<table_cell> cells;
  cells.reserve(titles.size());
  for (std::size_t i = 0; i < titles.size(); ++i) cells.push_back({titles[i], contents[i]});
  return cells;
}

}  // namespace

std::vector<table_cell> cells_of(std::string_view heading, std::string_view row) {
  if (names_its_numbers(row)) return {};
  const names bars{"|", "│"}, commas{",", ";"}, gaps{"\t", "  "};
  for (const names separators : {bars, commas, gaps}) {
    std::vector<table_cell> cells = cells_by(separators, heading, separators, row);
    if (std::ranges::any_of(cells, &table_cell::is_number)) return cells;
  }
  // A wide number may leave only one space before the next, but so do the words of a sentence.
  std::vector<table_cell> cells = cells_by(gaps, heading, {"\t", " "}, row);
  const auto numbers = std::ranges::count_if(cells, &table_cell::is_number);
  const bool fits = numbers >= 2 && numbers + (cells[0].is_number() ? 0 : 1) == std::ssize(cells);
  return fits ? cells : std::vector<table_cell>();
}

std::string table_follower::follow(std::string_view line) {
  if (!heading_.empty() && !cells_of(heading_, line).empty()) {
    misfits_ = 0;
    return heading_ + '\n' + std::string(line);
  }
  // A line that fits itself has numbers for titles. Any other may start a table, if only one whose
  // heading cannot be trusted.
  if (has_columns(line) && !has_fraction(line) && !contains(line, ": ") &&
      cells_of(line, line).empty()) {
    heading_ = is_prose(line) ? "" : line;
    misfits_ = 0;
  } else if (++misfits_ > most_lines_between_rows) {
    heading_.clear();
    misfits_ = 0;
  }
  return std::string(line);
}

}  // namespace kerntime
