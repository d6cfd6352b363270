#include "compare/commands/trials.hpp"

#include <random>

#include "base/format.hpp"
#include "base/units.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

constexpr unsigned least_to_be_precise = 10;
// Even past the time limit, since fewer say little of their own error. Very slow commands get the
// second.
constexpr unsigned least_rounds = 6, least_slow_rounds = 3;
constexpr double patience = 6;
constexpr unsigned shell_trials = 15;
constexpr std::size_t runs_recorded_alone = 7;

struct stopped {};

class trials {
 public:
  trials(const compare_plan& plan, executor& runner, const progress_sink& progress)
      : plan_(plan),
        runner_(runner),
        progress_(progress),
        samples_(plan.commands.size()),
        cpu_times_(plan.commands.size()) {
    found.warmup = plan.warmup;
    found.precision = plan.precision;
    found.time_limit = plan.time_limit;
    found.outputs_checked = plan.check_output;
    for (std::size_t c = 0; c < plan.commands.size(); ++c) {
      command_result& added = found.commands.emplace_back();
      added.command = plan.commands[c];
      added.name = c < plan.names.size() ? plan.names[c] : added.command;
    }
  }

  void measure_shell() {
    std::vector<duration> times;
    for (command_result& one : found.commands) {
      if (!needs_shell(one.command)) continue;
      while (times.size() < shell_trials) times.push_back(runner_.run("", false).wall);
      one.shell_startup = estimate_median(times).median;
    }
  }

  // The first round keeps the commands' order, since the first gives the output to check against.
  void run_rounds() {
    std::vector<std::size_t> order(found.commands.size());
    std::iota(order.begin(), order.end(), 0);
    std::minstd_rand random(1);
    for (unsigned round = 0;; ++round) {
      const bool timed = round >= plan_.warmup;
      if (round == plan_.warmup) began_ = runner_.now();
      if (!timed) progress_(0, "warming up");
      for (const std::size_t c : order) run_once(c, round == 0, timed);
      if (std::ranges::any_of(found.commands, [](auto& one) { return !one.mismatch.empty(); })) {
        found.ended = stop_reason::mismatch;
        return samples_.assign(samples_.size(), {});
      }
      if (timed && should_stop(round + 1 - plan_.warmup)) return;
      std::ranges::shuffle(order, random);
    }
  }

  void update_estimates() {
    for (std::size_t c = 0; c < samples_.size(); ++c) {
      command_result& one = found.commands[c];
      // Ranks give no 95% interval for so few.
      one.time = samples_[c].size() < least_rounds ? estimate_across(samples_[c])
                                                   : estimate_median(samples_[c]);
      one.time.precise = found.ended == stop_reason::precision;
      if (one.time) one.cpu_time = cpu_times_[c] / static_cast<double>(samples_[c].size());
    }
  }

  void record(std::size_t c) {
    command_result& one = found.commands[c];
    const std::size_t wanted = found.commands.size() == 1 ? runs_recorded_alone : 1;
    const duration began = runner_.now();
    std::vector<summary> runs;
    try {
      while (runs.size() < wanted &&
             (runs.size() < least_slow_rounds || runner_.now() - began < plan_.time_limit)) {
        progress_(1, "recording " + one.name);
        prepare(c);
        runs.push_back(runner_.run_recorded(one.command));
        if (runner_.stop_requested()) throw stopped{};
        if (!runs.back().devices.empty()) found.gpu = runs.back().devices[0].name;
      }
      one.recorded = account_for(runs, one.time);
    } catch (const error& failure) {  // the timings are worth having without it
      one.recorded.problem = failure.what();
    }
    for (const summary& run : runs) {
      if (run.run.exit_code != 0 && !plan_.ignore_failure)
        one.recorded.problem =
            text("Under the recorder it ended with status {}.", run.run.exit_code);
    }
  }

  comparison found;

 private:
  execution checked_run(const std::string& command, bool keep_output, bool may_fail,
                        const char* remedy) {
    execution done = runner_.run(command, keep_output);
    if (runner_.stop_requested()) throw stopped{};
    if (done.exit_code != 0 && !may_fail)
      throw command_failure(text("'{}' ended with status {}", command, done.exit_code), remedy,
                            done.tail);
    return done;
  }

  void prepare(std::size_t c) {
    if (!plan_.prepare.empty())
      checked_run(plan_.prepare[std::min(c, plan_.prepare.size() - 1)], false, false,
                  "Make the --prepare command succeed");
  }

  void run_once(std::size_t c, bool is_first, bool timed) {
    command_result& one = found.commands[c];
    const bool checking = is_first && plan_.check_output;
    prepare(c);
    execution done = checked_run(one.command, checking, plan_.ignore_failure,
                                 "Mend it, or give --ignore-failure to time it anyway");
    const duration time = std::max(done.wall - one.shell_startup, duration{});
    if (is_first) one.first_run = time;
    if (checking && c == 0) expected_ = std::move(done.output);
    if (checking && c > 0) one.mismatch = find_output_mismatch(expected_, done.output, plan_.rules);
    if (checking && c + 1 == found.commands.size())
      found.outputs_checked = has_lines_to_check(std::exchange(expected_, {}), plan_.rules);
    if (!timed) return;
    samples_[c].push_back(time);
    cpu_times_[c] += done.cpu_time;
    one.failures += done.exit_code != 0 ? 1 : 0;
  }

  // The widest 95% interval of a ratio to the first command, or of a lone command's time.
  double widest_margin() {
    update_estimates();
    const auto margin = [](const estimate& e) {
      return e.median > duration{} ? half_width(e) / e.median : 1;
    };
    double widest = 0;
    for (const command_result& one : std::span(found.commands).subspan(1))
      widest = std::max(widest, margin(one.time));
    return std::hypot(margin(found.commands[0].time), widest);
  }

  bool should_stop(unsigned rounds) {
    const double spent =
        (runner_.now() - began_) / (plan_.time_limit * static_cast<double>(samples_.size()));
    const bool looks = rounds >= next_look_;
    if (looks) {
      margin_ = widest_margin();
      next_look_ = rounds + rounds / 4;  // each look is a chance to stop by luck
    }
    const double by_limit =
        std::min(std::max(spent, margin_ > 0 ? std::pow(plan_.precision / margin_, 2) : 0),
                 plan_.least_runs > 0 ? static_cast<double>(rounds) / plan_.least_runs : 1);
    progress_(
        std::max(by_limit, static_cast<double>(rounds) / plan_.most_runs),
        text("{}{}", counted(rounds, "run"), margin_ > 0 ? text(", ±{:.1f}%", 100 * margin_) : ""));

    const auto stop = [&](stop_reason why) {
      found.ended = why;
      return true;
    };
    if (rounds >= plan_.most_runs) return stop(stop_reason::runs);
    if (rounds < plan_.least_runs) return false;
    if (looks && margin_ <= plan_.precision) return stop(stop_reason::precision);
    const bool enough =
        plan_.least_runs > 0 || rounds >= (spent > patience ? least_slow_rounds : least_rounds);
    return spent > 1 && enough && stop(stop_reason::time_limit);
  }

  const compare_plan& plan_;
  executor& runner_;
  const progress_sink& progress_;
  std::vector<std::vector<duration>> samples_;
  std::vector<duration> cpu_times_;
  std::string expected_;
  duration began_{};
  unsigned next_look_ = least_to_be_precise;
  double margin_ = 0;
};

}  // namespace

comparison compare_commands(const compare_plan& plan, executor& runner,
                            const progress_sink& progress) {
  trials all(plan, runner, progress);
  try {
    all.measure_shell();
    all.run_rounds();
    all.update_estimates();
    for (std::size_t c = 0; c < plan.commands.size(); ++c) {
      if (plan.record && all.found.ended != stop_reason::mismatch) all.record(c);
    }
  } catch (const stopped&) {
    all.found.ended = stop_reason::interrupted;
    all.update_estimates();
  }
  add_speedups(all.found);
  return std::move(all.found);
}

}  // namespace kerntime
