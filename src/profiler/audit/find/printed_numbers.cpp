#include "audit/find/printed_numbers.hpp"

#include <charconv>
#include <functional>
#include <span>
#include <utility>

#include "base/strings.hpp"
#include "recording/printed_tables.hpp"

namespace kerntime {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_line = 1000;

char at(std::string_view line, std::size_t i) { return i < line.size() ? line[i] : '\0'; }

std::size_t skip(std::string_view line, std::size_t from, auto wanted) {
  while (from < line.size() && wanted(line[from])) ++from;
  return from;
}

// In a pattern, 0 stands for any digit.
bool fits_pattern(char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; }

double nanoseconds_in(std::string_view unit) {
  if (unit.empty()) return 0;
  std::string word = lower_case(unit);
  std::erase_if(word, [](char c) { return c == ' ' || c == '-'; });
  if (word.size() > 3 && word.ends_with('s') && !is_one_of(word, {"millis", "micros", "nanos"}))
    word.pop_back();
  if (is_one_of(word,
                {"s", "sec", "second", "seconde", "secondi", "segundo", "sekunden", "秒", "сек"}))
    return 1e9;
  // These long words are spelt, and misspelt, in many ways.
  const bool names_seconds = contains_any(word, {"sec", "sek", "seg"}) && word.size() <= 14;
  if (is_one_of(word, {"ms", "msec", "msecond", "millis", "毫秒", "мс"}) ||
      (names_seconds && word.starts_with("mil")))
    return 1e6;
  if (is_one_of(word, {"us", "µs", "μs", "usec", "µsec", "usecond", "micros", "微秒", "мкс"}) ||
      (names_seconds && starts_with_any(word, {"micro", "mikro"})))
    return 1e3;
  if (is_one_of(word, {"ns", "nsec", "nanos", "nanosec", "nanosecond"})) return 1;
  return word == "minute" ? 60e9 : 0;
}

// Of the bandwidth's unit that the words start with, or 0.
double bytes_per_second_in(std::string_view words) {
  for (const auto& [unit, bytes] : {std::pair("MB/s", 1e6),
                                    {"GB/s", 1e9},
                                    {"TB/s", 1e12},
                                    {"MiB/s", 0x1p20},
                                    {"GiB/s", 0x1p30},
                                    {"TiB/s", 0x1p40}}) {
    if (words.starts_with(unit)) return bytes;
  }
  return 0;
}

bool is_other_unit(std::string_view word, char next) {
  const std::string lowered = lower_case(word);
  return (word.empty() && next == '%') || contains_any(lowered, {"flop", "byte", "hz", "bps"}) ||
         is_one_of(lowered, {"x", "b", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "fps", "times",
                             "elements", "threads", "blocks", "iterations", "runs", "launches",
                             "kernels", "streams"});
}

struct token {
  std::size_t begin;
  std::size_t end;       // of the digits
  std::size_t unit_end;  // `end` if no unit follows
  bool could_be_time;
  printed_number number;
  bool is_rate = false;
};

bool unit_follows(std::string_view line, std::size_t digits_end) {
  const std::size_t word = skip(line, digits_end, [](char c) { return c == ' '; });
  return nanoseconds_in(line.substr(word, skip(line, word, is_word_byte) - word)) > 0;
}

bool has_only_grouping_commas(std::string_view line) {
  for (std::size_t i = line.find(','); i != npos; i = line.find(',', i + 1)) {
    if (i == 0 || !is_digit(line[i - 1]) || skip(line, i + 1, is_digit) != i + 4) return false;
  }
  return true;
}

// "1,234.5" is one number before a unit, or where something else sets the line's fields apart.
// Otherwise the commas separate columns.
std::size_t end_of_whole_part(std::string_view line, std::size_t begin) {
  const std::size_t plain_end = skip(line, begin, is_digit);
  std::size_t end = plain_end;
  while (plain_end - begin <= 3 && at(line, end) == ',' && skip(line, end + 1, is_digit) == end + 4)
    end += 4;
  const std::size_t last = at(line, end) == '.' ? skip(line, end + 1, is_digit) : end;
  const bool stands_apart =
      end > plain_end && contains_any(line, {"  ", "|", ": "}) && has_only_grouping_commas(line);
  return stands_apart || unit_follows(line, last) ? end : plain_end;
}

token read_digits(std::string_view line, std::size_t begin) {
  std::size_t end = end_of_whole_part(line, begin);
  int exponent = 0;
  const bool decimal_comma = at(line, end) == ',' && is_digit(at(line, end + 1)) &&
                             unit_follows(line, skip(line, end + 1, is_digit));
  if (decimal_comma || (at(line, end) == '.' && is_digit(at(line, end + 1)))) {
    const std::size_t point = std::exchange(end, skip(line, end + 1, is_digit));
    exponent = -static_cast<int>(end - point - 1);
  }
  std::string mantissa(line.substr(begin, end - begin));
  std::erase_if(mantissa, [](char c) { return !is_digit(c); });
  const char sign = at(line, end + 1);
  if ((at(line, end) == 'e' || at(line, end) == 'E') && (sign == '-' || sign == '+') &&
      is_digit(at(line, end + 2))) {
    int power = 0;
    const std::size_t first = end + 2;
    end = skip(line, first, is_digit);
    std::from_chars(&line[first], line.data() + std::min(end, first + 3), power);
    exponent += sign == '-' ? -power : power;
  }
  token read{begin, end, end, mantissa.size() < 40 && std::abs(exponent) < 30, {}};
  if (!read.could_be_time) return read;
  printed_number& number = read.number;
  number.digits = line.substr(begin, end - begin);
  std::from_chars(mantissa.data(), mantissa.data() + mantissa.size(), number.value);
  number.step = std::pow(10.0, exponent);
  number.value *= number.step;
  const std::size_t last = mantissa.find_last_not_of('0');
  number.nonzero_step =
      last == npos ? number.step
                   : number.step * std::pow(10.0, static_cast<double>(mantissa.size() - 1 - last));
  return read;
}

// As "ms" does in "n=5 ms=1.2", and "GB/s" in "time: 1.2 GB/s: 300", but not "MB" in "64 MB: 1.2".
bool names_next_value(std::string_view line, const token& read, std::string_view word,
                      std::size_t word_end) {
  const std::size_t end = skip(line, word_end, [](char c) { return is_word_byte(c) || c == '/'; });
  const bool has_own_name = trimmed(line.substr(0, read.begin)).ends_with(':');
  return (at(line, end) == '=' ||
          (at(line, end) == ':' && (has_own_name || nanoseconds_in(word) > 0))) &&
         is_digit(at(line, skip(line, end + 1, [](char c) { return c == ' '; })));
}

void read_unit_after(std::string_view line, token& read) {
  const std::size_t begin =
      skip(line, read.end, [](char c) { return c == ' ' || c == '\t' || c == '(' || c == '['; });
  std::size_t end = skip(line, begin, is_word_byte);
  if (is_one_of(lower_case(line.substr(begin, end - begin)), {"milli", "mili", "micro", "nano"}))
    end = skip(line, std::min(end + 1, line.size()), is_word_byte);
  const std::string_view word = line.substr(begin, end - begin);
  if (names_next_value(line, read, word, end)) return;
  // Before another number, as in "1 min 5 s" or "0m5.2s", these are minutes and not a minimum or
  // metres.
  const bool minutes = is_one_of(word, {"m", "min"}) &&
                       is_digit(at(line, skip(line, end, [](char c) { return c == ' '; })));
  read.number.unit_ns = minutes && read.number.step == 1 ? 60e9 : nanoseconds_in(word);
  read.is_rate = at(line, end) == '/' && read.number.unit_ns == 0 && at(line, end + 1) == 's';
  if (read.is_rate || is_other_unit(word, at(line, begin))) read.could_be_time = false;
  read.number.unit_bytes_per_second = bytes_per_second_in(line.substr(begin));

  if (read.is_rate) end = skip(line, end + 1, is_letter);
  if (read.number.unit_ns > 0 || !read.could_be_time) read.unit_end = end;
}

// "time (ms): 1.2", "kernel_ms=1.2", "elapsed seconds 1.2". In a rate, "GB/s: 1.2", it is no unit.
void read_unit_before(std::string_view words, token& read) {
  for (std::size_t begin = 0, previous = 0; begin < words.size();) {
    const std::size_t end = skip(words, begin, is_word_byte);
    const std::string_view word = words.substr(begin, end - begin);
    const char before = begin > 0 ? words[begin - 1] : ' ';
    const bool last_word =
        skip(words, end, [](char c) { return !is_word_byte(c); }) == words.size();
    const bool follows_quantity =
        before == '/' && lower_case(words.substr(0, begin)).ends_with("time/");
    const bool per =
        (before == '/' && !follows_quantity) || words.substr(0, begin).ends_with("per ");
    // Alone, "s" and "second" are too often something else.
    const bool clear =
        !is_one_of(lower_case(word), {"s", "second", "us"}) ||
        (before == '(' && (begin < 2 || !is_letter(words[begin - 2]) ||
                           contains_any(lower_case(words), {"time(", "elapsed("}))) ||
        before == '[' || before == '_' || follows_quantity ||
        words.substr(0, begin).ends_with("in ");
    if (nanoseconds_in(word) > 0 && per && last_word) read.could_be_time = false;
    if (last_word && per && word == "s")
      read.number.unit_bytes_per_second = bytes_per_second_in(words.substr(previous));
    if (!word.empty()) previous = begin;
    if (nanoseconds_in(word) > 0 && !per && clear) read.number.unit_ns = nanoseconds_in(word);
    begin = end + 1;
  }
}

// "2 s 44 ms 301 us" is one time.
bool join_parts(std::string_view line, token& larger, const token& smaller) {
  const bool adjacent =
      larger.unit_end <= smaller.begin &&
      trimmed(line.substr(larger.unit_end, smaller.begin - larger.unit_end)).empty();
  if (!adjacent || smaller.number.unit_ns == 0 || larger.number.step != 1 ||
      larger.number.unit_ns <= smaller.number.unit_ns ||
      smaller.number.value * smaller.number.unit_ns >= larger.number.unit_ns) {
    return false;
  }
  const double whole = larger.number.value * larger.number.unit_ns / smaller.number.unit_ns;
  larger = {larger.begin, smaller.end, smaller.unit_end, true, smaller.number};
  larger.number.value += whole;
  return true;
}

// Words count in pairs too, as in "micro seconds".
std::vector<double> units_in(std::string_view words) {
  std::vector<double> units;
  std::string previous;
  for (std::size_t begin = 0;
       (begin = skip(words, begin, [](char c) { return !is_word_byte(c); })) < words.size();) {
    const std::string word(words.substr(begin, skip(words, begin, is_word_byte) - begin));
    const double joined = nanoseconds_in(previous + word);
    if (const double unit = joined > 0 ? joined : nanoseconds_in(word); unit > 0)
      units.push_back(unit);
    begin += word.size();
    previous = word;
  }
  return units;
}

// Python prints a difference of two datetimes as "0:01:02.500000". A time of day has two digits
// for its hour.
std::optional<token> read_timedelta(std::string_view line, std::size_t begin) {
  constexpr std::string_view pattern = "0:00:00.000000";
  const std::string_view digits = line.substr(begin, pattern.size());
  if (!std::ranges::equal(digits, pattern, fits_pattern)) return {};
  token read = read_digits(line, begin + pattern.find(":00.") + 1);
  read.begin = begin;
  read.number.digits = digits;
  read.number.value += 3600 * (digits[0] - '0') + 600 * (digits[2] - '0') + 60 * (digits[3] - '0');
  read.number.unit_ns = 1e9;
  return read;
}

std::vector<token> read_tokens(std::string_view line) {
  std::vector<token> tokens;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (!is_digit(line[i])) continue;
    if (const std::optional<token> span = read_timedelta(line, i)) {
      i = tokens.emplace_back(*span).end;
      continue;
    }
    token read = read_digits(line, i);
    const char before = i > 0 ? line[i - 1] : ' ';
    const bool after_unit =
        !tokens.empty() && tokens.back().unit_end == i && tokens.back().number.unit_ns > 0;
    const bool in_name =
        (is_letter(before) && !after_unit) || before == '_' || at(line, read.end) == '_';
    const bool in_time_of_day = (before == ':' && i > 1 && is_digit(line[i - 2])) ||
                                (at(line, read.end) == ':' && is_digit(at(line, read.end + 1)));
    i = read.end;
    if (in_name) continue;
    if (before == '-' || in_time_of_day) read.could_be_time = false;
    read_unit_after(line, read);
    if (tokens.empty() || !join_parts(line, tokens.back(), read)) tokens.push_back(std::move(read));
  }
  return tokens;
}

// What follows "(2 s in all)" is not about that number. "(2 s)" has no words of its own.
std::size_t end_of_aside(std::string_view line, const token& read) {
  const std::size_t opens = line.find_last_of("()", read.begin),
                    closes = line.find(')', read.unit_end);
  const bool is_aside = opens != npos && line[opens] == '(' && closes != npos;
  return is_aside &&
                 std::ranges::any_of(line.substr(read.unit_end, closes - read.unit_end), is_letter)
             ? closes
             : npos;
}

// Words between two numbers name the second, unless it is a count, as in "2 ms (mean of 5)".
std::string_view words_after(std::string_view line, std::span<const token> tokens,
                             std::size_t end) {
  const std::size_t begin = tokens[0].unit_end;
  if (tokens.size() == 1 || end <= tokens[1].begin) return line.substr(begin, end - begin);
  const std::string_view between = line.substr(begin, std::max(tokens[1].begin, begin) - begin);
  const std::string_view words = between.substr(skip(between, 0, std::not_fn(is_letter)));
  const bool is_count = tokens[1].number.unit_ns == 0 && tokens[1].number.step == 1 &&
                        std::ranges::count(words, ' ') == 2 &&
                        (between.ends_with(" of ") || between.ends_with(" over "));
  return is_count ? between : "";
}

// A number's words run back to a comma or to the last measurement, and on to the next comma.
void label_token(std::string_view line, std::span<token> tokens, std::size_t index) {
  constexpr std::string_view separators = ",;|";
  token& read = tokens[index];
  std::size_t begin = 0;
  for (const token& earlier : tokens.first(index)) {
    if (earlier.unit_end > earlier.end || earlier.number.step < 1)
      begin = std::min(earlier.unit_end, read.begin);
  }
  std::string_view before = line.substr(begin, read.begin - begin);
  const std::size_t last_word = skip(before, 0, [](char c) { return !is_letter(c); });
  if (last_word < before.size() && begin > 0)
    before.remove_prefix(before.find_last_of(separators) + 1);

  const std::size_t end =
      std::min(line.find_first_of(separators, read.unit_end), end_of_aside(line, read));
  const std::string_view after = words_after(line, tokens.subspan(index), end);
  std::size_t clause = line.substr(0, read.begin).find_last_of(separators) + 1;
  for (const token& earlier : tokens.first(index)) {
    if (earlier.is_rate) clause = std::max(clause, std::min(earlier.unit_end, read.begin));
  }
  // In "ms per call, 20 repeats", the plural that follows makes the number a count.
  const std::string_view next_word = trimmed(after).substr(0, skip(trimmed(after), 0, is_letter));
  if (read.number.unit_ns == 0 && read.number.step == 1 && next_word.ends_with('s') &&
      trimmed(line.substr(clause, read.begin - clause)).empty())
    before = "";

  if (read.number.unit_ns == 0) {
    read_unit_before(before, read);
    const std::vector<double> named = units_in(before);
    if (read.number.unit_ns == 1e9 && !named.empty()) read.number.unit_ns = named.back();
  }
  read.number.units_nearby = units_in(line.substr(clause, end - clause));
  const std::string words = std::string(before) + " " + std::string(after);
  read.number.said = read_label(words);
  if (!read.number.said.has_subject() && begin > 0) {  // "kernel: mean 2 ms, best 1 ms"
    const std::string_view heading = line.substr(0, std::min(line.find(':'), tokens[0].begin));
    const label own = read.number.said;
    if (line.find(':') < tokens[0].begin &&
        (own.is_bare ||
         contains_any(lower_case(words), {"mean", "av", "min", "max", "best", "worst", "med"}))) {
      read.number.said = read_label(std::string(heading) + " " + words);
      std::tie(read.number.said.averaged, read.number.said.least, read.number.said.most) =
          std::tie(own.averaged, own.least, own.most);
    }
  }

  // "23,020 ms" is either of two numbers, so its unit cannot be called wrong.
  const std::string& digits = read.number.digits;
  if (read.number.unit_ns > 0 && digits.size() > 4 &&
      digits.find_first_of(",.") == digits.size() - 4 && digits[digits.size() - 4] == ',') {
    read.number.unit_ns = 0;
    read.number.said.time = true;
  }

  std::string front = lower_case(line.substr(0, read.begin));
  read.number.bracketed =
      contains_any(front, {"[", "<"}) && contains_any(line.substr(read.unit_end, 2), {"]", ">"});
  std::erase_if(front, [](char c) { return !is_letter(c) && !is_digit(c); });
  read.number.leading = is_one_of(front, {"", "t", "at", "ts", "info", "debug", "log"});
}

// Colours, and what a progress bar sends to erase its line or to step back in it.
std::string without_terminal_codes(std::string_view line) {
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool starts_code = line[i] == '\x1b' && at(line, i + 1) == '[';
    const std::size_t code_end =
        starts_code ? skip(line, i + 2, [](char c) { return is_digit(c) || c == ';'; }) : i;
    if (starts_code && (at(line, code_end) == 'm' || at(line, code_end) == 'K')) {
      i = code_end;
    } else if (line[i] != '\b') {
      plain += line[i];
    } else if (!plain.ends_with(' ')) {
      plain += ' ';
    }
  }
  return plain;
}

// Those from `first` on. The rest of the line may label them.
void add_numbers(std::string_view line, std::size_t first, bool any_unit, u32& position,
                 std::vector<printed_number>& numbers) {
  std::vector<token> tokens = read_tokens(line);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].begin < first) continue;
    if (tokens[i].could_be_time) label_token(line, tokens, i);
    tokens[i].number.position = position++;
    if (tokens[i].could_be_time || any_unit) numbers.push_back(tokens[i].number);
  }
}

}  // namespace

std::string plain_line(std::string_view line) {
  return std::string(trimmed(without_terminal_codes(without_heading(line))));
}

std::vector<printed_number> find_numbers(std::string_view printed, bool any_unit) {
  const std::string heading = without_terminal_codes(heading_in(printed));
  const std::string line = plain_line(printed.substr(0, longest_line));
  const std::vector<table_cell> cells =
      heading.empty() ? std::vector<table_cell>() : cells_of(heading, line);
  std::vector<printed_number> numbers;
  u32 position = 0;
  if (cells.empty()) add_numbers(line, 0, any_unit, position, numbers);
  std::string names_of_row;
  for (const table_cell& cell : cells) {
    const std::string label = names_of_row + std::string(cell.heading) + ": ";
    add_numbers(label + std::string(cell.content), label.size(), any_unit, position, numbers);
    if (!cell.is_number()) (names_of_row += cell.content) += ' ';
  }
  return numbers;
}

u64 line_shape(std::string_view line) {
  u64 hash = 0;
  char previous = ' ';
  for (const char c : line) {
    const bool is_exponent = c == 'e' && is_digit(previous);
    if (is_word_byte(c) && !is_exponent) hash = hash * 1099511628211 + static_cast<u8>(c);
    previous = c;
  }
  // With no words, only the count of its numbers tells a bare reading from a row of a matrix.
  return hash != 0 ? hash : read_tokens(line.substr(0, longest_line)).size();
}

std::optional<int> time_of_day_seconds(std::string_view line) {
  constexpr std::string_view pattern = "0:00:00";
  const auto found =
      std::search(line.begin(), line.end(), pattern.begin(), pattern.end(), fits_pattern);
  if (found == line.end()) return {};
  return (found[5] - '0') * 10 + found[6] - '0';
}

}  // namespace kerntime
