#include <sstream>

#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/machine.hpp"
#include "base/progress.hpp"
#include "base/safe_text.hpp"
#include "cli/commands.hpp"
#include "render/text_renderer.hpp"
#include "report/compare_report.hpp"

namespace kerntime::cli {
namespace {

void check(const compare_plan& plan) {
  const std::size_t count = plan.commands.size();
  if (std::ranges::any_of(plan.commands, [](auto& command) { return trimmed(command).empty(); }))
    throw error("a command is empty", "Put each whole command in quotes");
  if (plan.prepare.size() > 1 && plan.prepare.size() != count)
    throw error(text("there are {} --prepare commands for {} commands", plan.prepare.size(), count),
                "Give one for all, or one for each");
  if (plan.names.size() > count)
    throw error("there are more names than commands", "Give --command-name at most once for each");
  if (plan.least_runs > plan.most_runs)
    throw error("--min-runs is above --max-runs", "Change one of them");
  if (plan.check_output && count < 2)
    throw error("--check-output needs two commands", "Give the one to check against first");
}

void show_bar(double done, const std::string& doing) {
  constexpr int width = 24;
  std::string bar;
  for (int i = 0; i < width; ++i) bar += i < done * width ? "█" : "░";
  show_progress(text("{} {}", bar, doing));
}

void print_failure(const command_failure& failure) {
  std::string words = text("kerntime: {}\n", terminal_text(failure.what()));
  words += failure.tail.empty() ? "It printed nothing.\n" : "The end of its output:\n";
  std::istringstream lines(failure.tail);
  for (std::string line; std::getline(lines, line);) words += text("  {}\n", terminal_text(line));
  std::fputs(words.c_str(), stderr);
}

}  // namespace

int compare(const compare_options& options) {
  check(options.plan);
  auto exports = options.exports;
  std::erase_if(exports, [](auto& entry) { return entry.second.empty(); });
  bool takes_standard_output = false;
  for (const auto& [format, path] : exports) {
    takes_standard_output |= path == "-";
    if (path != "-") output::check(path);
  }

  const interrupt_handler on_ctrl_c;
  comparison compared;
  try {
    compared = compare_commands(options.plan, *make_executor(), show_bar);
    show_progress("");
  } catch (const command_failure& failure) {
    show_progress("");
    print_failure(failure);
    return status::gate_failed;
  }
  compared.written_by = KERNTIME_VERSION;
  compared.cpu = cpu_name();
  if (!takes_standard_output) save_report(forms_of(compared), "text", "");
  for (const auto& [format, path] : exports) save_report(forms_of(compared), format, path);
  if (compared.ended == stop_reason::interrupted) return interrupt_handler::exit_status;
  return compared.ended == stop_reason::mismatch ? status::gate_failed : status::fine;
}

}  // namespace kerntime::cli
