#include "inject/lines.hpp"

#include <cstdio>
#include <cstring>

#include "base/strings.hpp"
#include "inject/early_output.hpp"
#include "inject/thread_log.hpp"
#include "recording/printed_tables.hpp"

namespace kerntime::recorder {
namespace {

// A line's shape is its text without the numbers. Data is many lines of few shapes, while a timer's
// line has a shape of its own or closely follows a read.
constexpr u32 lines_per_shape = 1000;
constexpr u32 fresh_lines_per_shape = 50'000;
constexpr u32 fresh_lines = 8;
constexpr u64 bytes_for_any_line = 4'000'000;
constexpr u64 bytes_for_fresh_lines = 8'000'000;
constexpr u64 most_headings = 2000;
constexpr nanos cost_worth_reporting = 20us;
// Timing the work on so few bytes would cost more than the work, so a typical cost stands in.
constexpr std::size_t small_piece = 64;
constexpr nanos small_piece_cost = 15ns;

constinit std::atomic<bool> timer_seen{false};
constinit std::atomic<u64> bytes_kept{0};
constinit std::atomic<u64> headings_seen{0};
constinit std::atomic<bool> out_of_bytes{false};

u64 shape_of(std::string_view line) {
  u64 hash = 0;
  for (const char c : line) {
    if (is_letter(c)) hash = hash * 31 + static_cast<u8>(c);
  }
  return hash;
}

bool take_from_budget(line_budget& budget, std::string_view line) {
  u32& kept = budget.kept_by_shape[shape_of(line) % budget.kept_by_shape.size()];
  const bool fresh = budget.fresh > 0;
  if (fresh) --budget.fresh;
  if (kept >= (fresh ? fresh_lines_per_shape : lines_per_shape)) return false;
  const u64 limit = fresh || kept == 0 ? bytes_for_fresh_lines : bytes_for_any_line;
  if (bytes_kept.load(std::memory_order_relaxed) >= limit) {
    if (limit == bytes_for_fresh_lines) out_of_bytes = true;
    return false;
  }
  bytes_kept += line.size();
  ++kept;
  return true;
}

void end_line(thread_log& log, spool::unfinished_line& line) {
  const std::string_view both(line.characters.data(), line.size);
  const std::string_view own = both.substr(std::min(line.heading, line.size));
  const std::string_view characters = std::ranges::count_if(own, is_letter) <= 2 ? both : own;
  const nanos printed_at = std::exchange(line.last_digit_at, 0ns);
  if (printed_at > 0ns && timer_seen.load(std::memory_order_relaxed)) {
    if (log.lines.fresh == fresh_lines) log.open_timers = 0;  // that read was a stop
    if (take_from_budget(log.lines, characters)) {
      log.write(spool::line{printed_at, characters});
    } else {
      ++log.status().lines_left_out;
    }
  } else if (headings_seen.load(std::memory_order_relaxed) < most_headings && has_columns(own)) {
    ++headings_seen;
    log.write(spool::line{0ns, own});
  }
  const bool is_heading = printed_at == 0ns && own.size() < 100 && trimmed(own).ends_with(':');
  line.size = 0;
  if (is_heading) {
    std::memmove(line.characters.data(), own.data(), own.size());
    line.characters[own.size()] = ' ';
    line.size = static_cast<u32>(own.size() + 1);
  }
  line.heading = line.size;
}

spool::unfinished_line& line_of(thread_log& log, int descriptor) {
  return log.status().lines[descriptor == 1 ? 0 : 1];
}

// `moment` is zero if the clock has not been read yet.
void gather(thread_log& log, int descriptor, std::string_view printed, nanos moment) {
  spool::unfinished_line& line = line_of(log, descriptor);
  for (const char c : printed) {
    if (c == '\n' || c == '\r') {
      end_line(log, line);
    } else if (line.size < line.characters.size()) {
      if (is_digit(c) && (line.size == 0 || !is_digit(line.characters[line.size - 1]))) {
        if (moment == 0ns) moment = now();
        line.last_digit_at = moment;
      }
      line.characters[line.size++] = c;
    }
  }
}

// %n stores, and a conversion that the program has registered runs the program's code.
bool is_safe_to_repeat(const char* pattern) {
  for (const char* at = pattern; (at = std::strchr(at, '%')) != nullptr; ++at) {
    at += 1 + std::strspn(at + 1, "0123456789$#-+ '*.hlLqjzt");
    if (*at == '\0' || std::strchr("diouxXeEfFgGaAcspm%", *at) == nullptr) return false;
  }
  return true;
}

void add_cost(thread_log& log, nanos cost) {
  line_budget& budget = log.lines;
  budget.unreported_cost += cost;
  if (budget.unreported_cost < budget.next_report) return;
  const nanos moment = now();
  log.write_span(span_type::recorder, moment - std::exchange(budget.unreported_cost, 0ns), moment);
  budget.next_report =
      cost_worth_reporting + moment / 1000;  // ever rarer, so their number is bounded
}

}  // namespace

void start_watching(thread_log& log) {
  if (timer_seen.load(std::memory_order_relaxed) || !settings().watch_output) return;
  gather(log, 1, take_early_output(), 0ns);
  timer_seen = true;
}

void note_timer_read(thread_log& log) {
  log.lines.fresh = fresh_lines;
  start_watching(log);
}

bool is_watched(int descriptor) {
  const bool is_wanted =
      timer_seen.load(std::memory_order_relaxed)
          ? descriptor == 1 || descriptor == 2
          : descriptor == 1 && has_room_for_early_output() && attached() && settings().watch_output;
  return is_wanted && this_thread.cuda_depth == 0;
}

bool has_stopped_keeping_lines() { return out_of_bytes.load(std::memory_order_relaxed); }

void watch_output(int descriptor, std::string_view printed) {
  if (!timer_seen.load(std::memory_order_relaxed)) return keep_early_output(printed);
  thread_log* log = thread_log::current();
  if (log == nullptr) return;
  const nanos began = printed.size() > small_piece ? now() : 0ns;
  gather(*log, descriptor, printed, began);
  add_cost(*log, began > 0ns ? now() - began : small_piece_cost);
}

void watch_formatted_output(int descriptor, const char* pattern, va_list arguments) {
  if (!timer_seen.load(std::memory_order_relaxed)) {
    if (is_safe_to_repeat(pattern)) keep_early_output(pattern, arguments);
    return;
  }
  thread_log* log = thread_log::current();
  if (log == nullptr) return;
  line_budget& budget = log->lines;
  u64& left_out = log->status().lines_left_out;
  const spool::unfinished_line& line = line_of(*log, descriptor);
  if (pattern == budget.spent_pattern && budget.fresh == 0 && line.size == 0) {
    ++left_out;
    return;
  }
  const bool prints_text = contains_any(pattern, {"%s", "%c"});
  if (line.size == line.characters.size() && !prints_text && !contains(pattern, "\n")) return;

  if (!is_safe_to_repeat(pattern)) {
    ++left_out;
    return;
  }

  const nanos began = now();
  const u64 left_out_before = left_out;
  const bool starts_line = line.size == 0;
  const auto size = static_cast<std::size_t>(std::max(
      std::vsnprintf(budget.formatted.data(), budget.formatted.size(), pattern, arguments), 0));
  gather(*log, descriptor, {budget.formatted.data(), std::min(size, budget.formatted.size() - 1)},
         began);
  if (left_out > left_out_before && starts_line && line.size == 0 && !prints_text)
    budget.spent_pattern = pattern;
  if (size >= budget.formatted.size()) {
    gather(*log, descriptor, "\n", began);
    ++left_out;
  }
  add_cost(*log, now() - began);
}

void finish_lines(thread_log& log) {
  for (spool::unfinished_line& line : log.status().lines) end_line(log, line);
}

}  // namespace kerntime::recorder
