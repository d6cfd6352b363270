#include "report/run/run_document.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "report/run/step_sections.hpp"

namespace kerntime {
namespace {

constexpr double least_idle_share_shown = 0.005;
constexpr std::size_t unpaired_reads_shown = 6;

std::vector<category_names> largest_first(const ledger& lines) {
  std::vector<category_names> order(categories.begin(), categories.end());
  std::erase_if(order, [&](auto& line) {
    return lines[line.which] == 0ns || line.which == category::not_recorded;
  });
  std::ranges::stable_sort(order, std::greater{}, [&](auto& line) { return lines[line.which]; });
  return order;
}

doc::row share_row(std::string name, nanos part, nanos whole, doc::ink colour) {
  return {{std::move(name), duration_text(part), percent_text(ratio(part, whole))},
          "",
          ratio(part, whole),
          colour};
}

std::string conclusion(const summary& run) {
  if (run.wrong_timers() > 0)
    return "kerntime: " + wrong_timers_text(run.wrong_timers(), run.timers.size());
  if (const loop_summary* steps = main_loop(run)) return "kerntime: " + steps_headline(*steps);
  const std::string_view program = run.command.empty() ? "the program" : file_name(run.command[0]);
  std::string sentence = text("kerntime: {} took {}", program, duration_text(run.run.wall));
  const gpu_account& gpu = run.time.gpu;
  if (run.used_cuda && (gpu.busy() > 0ns || gpu.unknown == 0ns)) {
    sentence += text(", and kept the GPU busy for {}{}", gpu.unknown > 0ns ? "at least " : "",
                     duration_text(gpu.busy()));
  } else if (run.notices.empty()) {
    sentence += ", and did not use CUDA";
  }
  return sentence;
}

std::vector<doc::block> timer_blocks(const summary& run, const report_detail& detail) {
  std::vector<doc::block> blocks =
      describe_timers(run.timers, detail.all_rows,
                      run.pictures ? run.pictures->close_ups : std::span<const timeline_view>());
  if (run.unpaired_reads.empty()) return blocks;
  std::vector<std::string> places;
  for (const auto& [file, line] : run.unpaired_reads) {
    if (detail.all_rows || places.size() < unpaired_reads_shown)
      places.push_back(text("{}:{}", file_name(file), line));
  }
  blocks.emplace_back(doc::paragraph{
      text("{} could not be paired, and may belong to a timer that is not listed: {}{}.",
           counted(run.unpaired_reads.size(), "line's clock read", "lines' clock reads"),
           joined(places, ", "), places.size() < run.unpaired_reads.size() ? " and others" : ""),
      1, doc::tone::plain, false, !blocks.empty()});
  return blocks;
}

doc::section opening(const summary& run, const report_detail& detail) {
  doc::section section{
      conclusion(run), run.wrong_timers() > 0 ? doc::tone::alarm : doc::tone::strong, {}};
  if (!run.complete) section.heading += " (incomplete recording)";
  if (run.pictures)
    section.blocks.emplace_back(
        doc::paragraph{"$ " + joined(run.command, " "), 1, doc::tone::quiet});
  for (const notice& lack : run.notices)
    section.blocks.emplace_back(doc::paragraph{lack.message, 1});
  if (run.run.exit_code != 0 && run.run.signal == 0) {
    section.blocks.emplace_back(
        doc::paragraph{text("The program exited with status {}.", run.run.exit_code), 1});
  }
  if (run.wrong_timers() > 0)
    std::ranges::move(timer_blocks(run, detail), std::back_inserter(section.blocks));
  return section;
}

std::string basis_of_estimates(const summary& run) {
  const tracing_costs& costs = run.costs;
  if (costs.host_is_measured && costs.gpu_is_measured)
    return "Tracing's main costs were calibrated after the run; the others are assumed.";
  if (costs.host_is_measured || costs.gpu_is_measured)
    return text("Tracing's costs on the {} are assumed, since their calibration was unclear.",
                costs.host_is_measured ? "GPU" : "host");
  return text("Tracing's costs are assumed, to about ±{}{}.", percent_text(costs.host_doubt),
              run.run.is_stretch ? "" : "; see --calibrate");
}

doc::section host_side(const summary& run) {
  const ledger& host = run.time.host;
  const bool partial = host[category::not_recorded] > 0ns;
  doc::section section{
      text("Where {}{} went", partial ? "the recorded " : "", duration_text(host.recorded())),
      doc::tone::strong,
      {ledger_table(host)}};
  if (!run.kernels.empty())
    section.blocks.emplace_back(doc::paragraph{basis_of_estimates(run), 1, doc::tone::quiet});
  const auto& drivers = run.time.drivers;
  if (run.cuda_threads > 1 && run.time.threads.empty() && !drivers.empty()) {
    const std::string followed = drivers.size() == 1
                                     ? text("thread {}, the busiest", drivers[0].tid)
                                     : text("{} in turn,", count_text(drivers.size()));
    section.blocks.emplace_back(
        doc::paragraph{text("This follows {} of {} threads that used CUDA; --threads shows each.",
                            followed, count_text(run.cuda_threads)),
                       1, doc::tone::quiet});
  }
  return section;
}

doc::section gpu_side(const summary& run) {
  const gpu_account& gpu = run.time.gpu;
  const nanos unknown = std::max(gpu.unknown - run.time.host[category::not_recorded], 0ns);
  doc::section section{
      text("GPU busy for {}{}", unknown > 0ns ? "at least " : "", duration_text(gpu.busy())),
      doc::tone::strong,
      {}};
  if (unknown > 0ns && gpu.busy() == 0ns) section.heading = "GPU busy for an unknown time";
  if (run.devices.size() == 1 && !run.devices[0].name.empty())
    section.heading += text(" ({})", run.devices[0].name);

  const nanos whole = gpu.busy() + gpu.idle + unknown;
  doc::table table;
  for (const auto& [name, time, colour] : {std::tuple("computing", gpu.computing, doc::ink::kernel),
                                           {"copying", gpu.copying, doc::ink::copy},
                                           {"both at once", gpu.both, doc::ink::launch},
                                           {"unknown", unknown, doc::ink::unknown},
                                           {"idle", gpu.idle, doc::ink::host}}) {
    if (time > 0ns) table.rows.push_back(share_row(name, time, whole, colour));
  }
  std::string during;
  for (const category_names& line : largest_first(gpu.idle_during)) {
    if (ratio(gpu.idle_during[line.which], gpu.idle) < least_idle_share_shown) break;
    during += text("{} {} {}", during.empty() ? "while the host was in" : ",", line.words,
                   duration_text(gpu.idle_during[line.which]));
  }
  if (gpu.idle > 0ns) table.rows.back().detail = during;
  section.blocks.emplace_back(std::move(table));

  for (const device_summary& device : run.devices) {
    if (run.devices.size() == 1) break;
    section.blocks.emplace_back(doc::paragraph{
        text("GPU {} ({}) did {} of work.", device.device, device.name, duration_text(device.work)),
        1});
  }
  return section;
}

// The steps join the opening, unless that is about wrong timers.
void add_steps(doc::document& report, const summary& run, const report_detail& detail) {
  if (run.wrong_timers() > 0)
    report.push_back({steps_headline(run.loops[0]), doc::tone::strong, {}});
  std::ranges::move(advice_blocks(run), std::back_inserter(report.back().blocks));
  std::ranges::move(step_blocks(run), std::back_inserter(report.back().blocks));
  add_verdicts(report, run, detail);
  add_line_sections(report, run, detail);
  if (run.pictures) add_step_pictures(report, run);
}

}  // namespace

doc::table ledger_table(const ledger& lines) {
  doc::table table;
  for (const category_names& line : largest_first(lines)) {
    table.rows.push_back(share_row(std::string(line.words), lines[line.which], lines.recorded(),
                                   static_cast<doc::ink>(line.which)));
  }
  return table;
}

std::string wrong_timers_text(std::size_t wrong, std::size_t all) {
  return text("{} of {} timers {} wrong", count_text(wrong), count_text(all),
              wrong == 1 ? "is" : "are");
}

doc::section sound_timers(const std::vector<timer>& timers, std::vector<doc::block> described) {
  const bool all_judged = std::ranges::all_of(timers, &timer::judged);
  const std::string verdict = all_judged ? "no fault found" : "not all could be judged";
  const std::string heading =
      timers.size() == 1
          ? text("The program's timer{}", all_judged ? ": no fault found" : " could not be judged")
          : text("The program's {}: {}", counted(timers.size(), "timer"), verdict);
  return {heading, doc::tone::strong, std::move(described)};
}

doc::document describe_run(const summary& run, const report_detail& detail) {
  doc::document report{opening(run, detail)};
  const bool has_loop = main_loop(run) != nullptr;
  has_loop ? add_steps(report, run, detail) : add_verdicts(report, run, detail);
  if (run.time.host.recorded() > 0ns) report.push_back(host_side(run));
  if (run.used_cuda && run.time.host.recorded() > 0ns) report.push_back(gpu_side(run));
  if (run.pictures) report.push_back(timeline_section(*run.pictures));
  if (!has_loop && !run.suggestions.empty())
    report.push_back({"Advice", doc::tone::strong, advice_blocks(run)});
  if (!run.timers.empty() && run.wrong_timers() == 0)
    report.push_back(sound_timers(run.timers, timer_blocks(run, detail)));
  if (run.timers.empty() && !run.unpaired_reads.empty())
    report.push_back({"No timer could be followed", doc::tone::strong, timer_blocks(run, detail)});
  if (!has_loop) add_line_sections(report, run, detail);
  if (!has_loop && run.pictures) add_step_pictures(report, run);
  for (const thread_account& thread : run.time.threads) {
    report.push_back({text("Thread {} of process {}: {}", thread.tid, thread.pid,
                           duration_text(thread.host.recorded())),
                      doc::tone::strong,
                      {ledger_table(thread.host)}});
  }
  add_tables(report, run, detail);
  return report;
}

}  // namespace kerntime
