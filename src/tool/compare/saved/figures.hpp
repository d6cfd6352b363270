#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "kerntime/results.hpp"

// Any saved result, reduced to the times that can be compared with another's.
namespace kerntime {

struct summary;
struct result_set;
struct comparison;

// How far, 19 times in 20, one process's figure lies from that of many. docs/diff.md gives the
// measurements behind these.
struct process_noise {
  double share;
  duration at_least;
};
inline constexpr process_noise gpu_noise{0.01, duration(250)};
inline constexpr process_noise host_noise{0.05, duration(0.1)};
inline constexpr process_noise command_noise{host_noise.share, duration(200'000)};

// Only files of one kind can be compared.
namespace file_kinds {
inline constexpr const char* benchmarks = "a benchmark's result";
inline constexpr const char* commands = "a comparison of commands";
}  // namespace file_kinds

// The GPU becomes part of a figure's name when either file has several.
struct device_in_name {
  std::string number;
  std::size_t position = 0;
};

struct figure {
  std::string group;
  std::string name;
  // The name as other tools might give it: "spin/10" for "spin us=10". The likeliest first.
  std::vector<std::string> aliases = {};
  std::optional<duration> median = {};
  std::optional<duration> mean = {};
  duration own_error{};  // half of the 95% interval that its own samples give
  duration quickest{};   // of those samples, where the file has it
  process_noise noise = host_noise;
  unsigned processes = 1;  // that its samples came from
  std::size_t calls = 0;   // where a change in their number is worth saying
  const char* name_of_call = "call";
  std::string cache = {};
  std::string problem = {};  // why it has no time
  std::string remark = {};
  device_in_name device = {};
  bool failed = false;
  bool skipped = false;
  bool gated = true;
  bool is_ledger_line = false;
};

struct figure_set {
  std::string kind;  // "a recording"
  std::string tool = "kerntime";
  std::string gpu = {};
  std::string driver = {};
  std::string cpu = {};
  std::vector<std::string> caveats = {};  // each goes on from the file's name: "is incomplete."
  std::vector<std::string> gaps = {};     // the same, for what a gate cannot do without
  bool lacked_a_gpu = false;
  bool lacks_ledger = false;
  bool omits_failures = false;  // so a row that is absent may have failed
  std::vector<figure> figures = {};
};

figure_set figures_of(const summary& run);
figure_set figures_of(const result_set& set);
figure_set figures_of(const comparison& compared);

// From another tool's JSON. Throws if the file as a whole cannot be read.
figure_set foreign_figures(const nlohmann::json& all, const std::string& file);

// From a file of any of those kinds.
figure_set read_figures(const std::string& file);
figure_set figures_in(const nlohmann::json& all, const std::string& file);

// One part of an alias. Numbers are written one way, so that 1e3 matches 1000.
std::string alias_part(std::string_view value);

}  // namespace kerntime
