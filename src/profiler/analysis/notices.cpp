#include "analysis/notices.hpp"

#include <csignal>
#include <map>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/cuda_errors.hpp"
#include "cuda/kernel_names.hpp"
#include "cuda/limits.hpp"
#include "model/sites.hpp"

namespace kerntime {
namespace {

std::string signal_name(u32 number) {
  static const std::map<u32, const char*> known{
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
      {SIGSEGV, "SIGSEGV"}, {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"}};
  const auto found = known.find(number);
  return found != known.end() ? found->second : text("signal {}", number);
}

class notice_list {
 public:
  explicit notice_list(const run_index& run) : run_(run), recorded_(run.recorded) {}

  void about_run() {
    const run_row& run = recorded_.run;
    if (recorded_.truncated_at != never) {
      add("truncated", text("The file is truncated: it holds the first {} of a run of {}.",
                            duration_text(recorded_.truncated_at), duration_text(run.wall)));
    }
    if (run.unfinished) {
      add("unfinished", text("This holds the first {} of a run that had not ended: it is still "
                             "going on, or kerntime was killed.",
                             duration_text(run.wall)));
    }
    if (!recorded_.skipped.empty()) {
      add("newer-format",
          text("A newer kerntime wrote parts of the file that this one skipped ({}): "
               "update kerntime to see them.",
               abbreviated(joined(recorded_.skipped, ", "), 200)),
          false);
    }
    if (run.is_stretch)
      add_hidden_timers(
          "stretch",
          "This is one stretch of a running process, so the program's own timers were not seen.");
    if (run.signal != 0)
      add("signal", text("The program was ended by {}.", signal_name(run.signal)));
    if (run.processes_lost > 0) {
      add("disk-full", text("{} could not be recorded, for lack of temporary space: set TMPDIR to "
                            "a disk with room, or raise --spool-limit.",
                            counted(run.processes_lost, "process", "processes")));
    } else if (!run.recorder_loaded) {
      add("not-loaded",
          "The recorder could not be loaded into the program, so its timers were not seen: it is "
          "statically linked, set-user-ID or not a 64-bit program.");
    }
  }

  void about_tracing(const process_row& info) {
    const std::string& detail = run_.string(info.cuda_detail);
    const std::string lack = "No GPU work was recorded, because";
    switch (info.cuda) {
      case cuda_state::no_driver:
        // A script's libraries load the driver whether or not they will use it.
        if (!any_traced())
          add_once({"no-gpu",
                    text("{} CUDA never started: there is no NVIDIA driver, or the program did not "
                         "use it.",
                         lack),
                    false, !info.interpreter});
        break;
      case cuda_state::no_device:
        add_once({"no-gpu", text("{} the CUDA driver found no GPU that it could use.", lack), false,
                  !info.interpreter});
        break;
      case cuda_state::no_cupti:
        add("no-cupti", text("{} CUPTI could not be loaded ({}): install the CUDA toolkit's CUPTI, "
                             "or set KERNTIME_CUPTI to its library.",
                             lack, detail));
        break;
      case cuda_state::cupti_refused:
        add("no-cupti", text("{} CUPTI would not start ({}): set KERNTIME_CUPTI to a libcupti no "
                             "newer than the driver.",
                             lack, detail));
        break;
      case cuda_state::other_profiler:
        add("other-profiler", text("{} another profiler is attached ({}): run one tool at a time.",
                                   lack, file_name(detail)));
        break;
      case cuda_state::built_without_cupti:
        add("no-cupti", text("{} this kerntime was built without CUPTI: install the CUDA toolkit "
                             "and build it again.",
                             lack));
        break;
      default:
        break;
    }
  }

  void about_ending(const process_row& info) {
    if (info.cut == cut_reason::spool_limit) {
      add("spool-limit", text("Recording stopped after {}, at the spool's limit of {}: raise "
                              "--spool-limit, or narrow the run with --delay and --duration.",
                              duration_text(info.cut_at),
                              bytes_text(static_cast<double>(recorded_.run.spool_limit))));
    } else if (info.cut == cut_reason::disk_full) {
      add("disk-full",
          text("Recording stopped after {}, to leave the program room on the temporary "
               "folder's disk, or at a limit of ulimit's: set TMPDIR to a disk with "
               "more room.",
               duration_text(info.cut_at)));
    } else if (info.cut == cut_reason::own_profiler) {
      add("other-profiler",
          text(
              "After {} the program started a profiler of its own, such as torch.profiler, and "
              "kerntime gave way to it. Later CUDA calls and GPU work were not recorded, and later "
              "timers are not judged: turn that profiler off to see them.",
              duration_text(info.cut_at)));
    } else if (info.cut == cut_reason::lost_thread) {
      add("lost-thread", text("Recording stopped after {}, when a signal handler left a clock read "
                              "or a print without returning or calling siglongjmp.",
                              duration_text(info.cut_at)));
    } else if (info.cut == cut_reason::unsearched) {
      add("unsearched-output",
          "The search of the program's output stopped early, at Ctrl-C or because "
          "there was too much, so timers may be missing.");
    } else if (info.cut == cut_reason::unfollowed) {
      add_hidden_timers("unfollowed-reads",
                        "The program read its clocks too often, or from too many call stacks, as "
                        "recursion does. Some reads were not followed, so timers may be missing.");
    }
    if (info.cuda == cuda_state::traced && info.clock_steps > 0)
      add("clock-step",
          "The system clock was set during the run, so the times of GPU work may be wrong: record "
          "again.");
    if (recorded_.run.unfinished && info.ended == ending::still_running) return;
    const bool is_first = info.pid == recorded_.processes[0].info.pid;
    if (is_first && info.ended == ending::replaced_by_exec && is_last_image(info)) {
      add("unseen-end",
          "The program's end was not seen. It called exec with a cleared environment, or "
          "on a static or set-user-ID program, and those are not recorded: put kerntime directly "
          "before the real program.");
    }
    if (info.cuda != cuda_state::traced) {
      if (info.ended == ending::still_running)
        add_hidden_timers("still-running",
                          text("Process {} was still running when the program ended, so its later "
                               "timers are not here.",
                               info.pid));
      return;
    }
    if (info.ended == ending::still_running) {
      add("still-running",
          text(
              "Process {} was still running when the program ended, so its later work is not here.",
              info.pid));
    } else if (info.ended == ending::replaced_by_exec) {
      add("exec",
          text("Process {} called exec while using CUDA, so its last moments were not seen.",
               info.pid));
    } else if (info.ended == ending::vanished && !is_first) {
      add("signal", text("Process {} ended without exiting.", info.pid));
    }
  }

  // A script's own reads have stacks of their own, if its frames could be read.
  bool left_out_only_native_reads(std::size_t process) const {
    const site_tree sites(recorded_);
    bool knows_frames = false;
    for (const u32 t : run_.threads_of(process)) {
      for (const read_row& read : recorded_.threads[t].reads) {
        if (!sites.is_in_script(sites.site_of(read.stack))) continue;
        if (read.function == clock_function::left_out) return false;
        knows_frames = true;
      }
    }
    return knows_frames;
  }

  void about_losses() {
    u64 missing = 0, unfinished = 0, dropped = 0, reads = 0, lines = 0;
    bool unflushed = false, script_unwatched = false;
    for (std::size_t p = 0; p < run_.processes.size(); ++p) {
      const process_row& info = recorded_.processes[p].info;
      missing += run_.processes[p].missing_ops;
      unfinished += run_.processes[p].unfinished_ops;
      unflushed |=
          run_.processes[p].missing_ops > 0 && (!info.gpu_flushed || stopped_spooling(info.cut));
      dropped += info.gpu_records_dropped;
      reads += info.reads_left_out;
      script_unwatched |=
          info.interpreter && info.reads_left_out > 0 && !left_out_only_native_reads(p);
      lines += info.lines_left_out;
    }
    if (missing > 0) {
      std::string cause =
          "another user of CUPTI may have taken them, or a graph held no kernel or copy";
      if (dropped > 0) cause = "CUPTI dropped them";
      if (unflushed) cause = "recording ended before CUPTI handed them over";
      if (recorded_.truncated_at != never) cause = "the file ends before them";
      add("lost-records", text("The GPU's records of {} are missing: {}.",
                               counted(missing, "launch or copy", "launches and copies"), cause));
    }
    if (dropped > 0) add("lost-records", text("CUPTI dropped {}.", counted(dropped, "record")));
    if (const auto& first = run_.first_unfinished) {
      add("unfinished-work",
          text("The GPU had not finished {}, launched after {},{} when recording ended, so that "
               "time is not counted.{}",
               short_name(run_.kind(*first)), duration_text(first->start),
               unfinished > 1 ? text(" or {} more,", count_text(unfinished - 1)) : "",
               recorded_.run.signal != 0 ? " If the program hung, look there." : ""));
    }
    if (reads > 0) {
      // A script's timers all share one place, so a hot loop uses up the others' share too.
      notices.push_back({"reads-left-out",
                         text("To keep the recording small, {} in hot loops went unrecorded; {}.",
                              counted(reads, "clock read"),
                              script_unwatched ? "in a script, any timer after that is not seen"
                                               : "timers there cover their first intervals only"),
                         false, script_unwatched});
    }
    if (lines > 0)
      add("lines-left-out",
          text("Of the program's output, {} went unsearched for timers: only so many of one shape "
               "are.",
               counted(lines, "line")),
          false);
  }

  void about_gpu_launches(const gpu_launches& found) {
    if (found.parent != nullptr) {
      add("device-launches",
          text(
              "{} can launch more work from the GPU itself, which CUPTI does not see. That work is "
              "in no figure here, and timers around it are not judged.",
              short_name(*found.parent)));
    }
    if (found.in_a_loop != nullptr) {
      add("graph-loops",
          text("{} ran in a graph's loop or branch, and CUPTI does not say for which launch. Such "
               "work is counted, but timers around it are not judged.",
               short_name(*found.in_a_loop)),
          false);
    }
  }

  void about_old_cupti(const process_row& info) {
    constexpr u32 first_with_full_queues = 22;  // CUDA 12.4
    if (info.cuda != cuda_state::traced || info.cupti_version == 0 ||
        info.cupti_version >= first_with_full_queues)
      return;
    add("old-cupti",
        "This CUPTI is older than 12.4, and does not say when a launch waits for room in the queue "
        "or loads its kernel. Such time may show as launching.",
        false);
  }

  void about_peer_copies(const process_record& process) {
    const bool has_two_contexts = std::ranges::any_of(process.streams, [&](const stream_row& one) {
      return one.context != process.streams.front().context;
    });
    if (!process.info.without_peer_copies || !has_two_contexts) return;
    add("no-peer-copies",
        "Copies between GPUs were not recorded once the program used a graph, since this CUPTI "
        "could crash it then: set KERNTIME_CUPTI to version 13.2 or later, unless the program "
        "brings its own.");
  }

  void about_counters() {
    nanos held{};
    for (const process_record& process : recorded_.processes) {
      held = std::max(held, process.info.held_for_counters);
      if (std::string remedy = how_to_get_counters(process.info.counters); !remedy.empty())
        add("no-counters", std::move(remedy), false);
    }
    if (held > 0ns && !recorded_.counters.empty())
      add("counters",
          text(
              "The counters held the program back for {} in all, at its start and at each kernel's "
              "first launch. Its own timers there read long, but the kernels' times do not.",
              duration_text(held)),
          false);
  }

  void about_calls() {
    for (u32 t = 0; t < run_.threads.size(); ++t) {
      if (run_.threads[t].allocates_managed_memory && !run_.info_of(t).migrations_traced) {
        add("no-migrations",
            "Managed memory is in use, but CUPTI cannot trace its migration on this machine.",
            false);
      }
      if (const u32 fault = run_.threads[t].device_fault; fault != 0) {
        add("device-fault", text("A kernel crashed ({}), and no GPU work ran after it: "
                                 "compute-sanitizer can find the cause.",
                                 cuda_error_text(fault)));
      }
    }
  }

  // False if it was all traced after all.
  bool about_light() {
    double all = 0, untraced = 0;
    bool has_gaps = false, was_slowed = false;
    for (const process_record& process : recorded_.processes) {
      has_gaps |= !process.quiet.empty() || process.windows.size() > 1 ||
                  (!process.launch_counts.empty() && !process.windows.empty() &&
                   process.windows.back().end() < process.info.end);
      for (const launch_count_row& row : process.launch_counts)
        all += static_cast<double>(row.count);
      for (const quiet_row& row : process.quiet) {
        untraced += static_cast<double>(row.launches);
        was_slowed |= row.was_slowed;
      }
    }
    if (!has_gaps) return false;
    add_hidden_timers(
        "light",
        text("Short windows hold {} of the launches, and the rest were only counted. So kernels' "
             "totals and the count of steps are estimates, "
             "a rare slow step, copy or wait may have been missed, and timers that reach past a "
             "window are not judged.{}",
             untraced > 0 ? percent_text(1 - untraced / std::max(all, untraced)) : "only some",
             was_slowed ? " Since the program uses graphs, it was slowed between the windows too."
                        : ""));
    return true;
  }

  void about_narrowing() {
    const bool cut_short = std::ranges::any_of(notices, &notice::makes_incomplete);
    nanos life{}, seen{};
    for (std::size_t p = 0; p < run_.processes.size(); ++p) {
      if (any_traced() && recorded_.processes[p].info.cuda != cuda_state::traced) continue;
      life += recorded_.processes[p].info.life().length();
      seen += run_.windows_of(p).total();
    }
    if (recorded_.run.is_light && about_light()) return;
    if (cut_short || seen == life) return;
    add("narrowed",
        seen == 0ns ? "Nothing was recorded: the program ended before --delay ran out or "
                      "cudaProfilerStart was called."
                    : "Only part of the run was recorded, as --delay, --duration or its calls to "
                      "cudaProfilerStart and Stop asked.",
        false);
  }

  std::vector<notice> notices;

 private:
  std::string short_name(const op_kind& kind) const {
    return kind.type == op_type::kernel ? abbreviated(readable_name(run_.string(kind.name)), 60)
                                        : text("a {}", name_of(kind.type));
  }

  bool is_last_image(const process_row& info) const {
    return std::ranges::none_of(recorded_.processes, [&](const process_record& other) {
      return other.info.pid == info.pid && other.info.start > info.start;
    });
  }

  bool any_traced() const {
    return std::ranges::any_of(recorded_.processes,
                               [](auto& p) { return p.info.cuda == cuda_state::traced; });
  }

  void add(const char* kind, std::string message, bool makes_incomplete = true) {
    add_once({kind, std::move(message), makes_incomplete});
  }

  void add_hidden_timers(const char* kind, std::string message) {
    add_once({kind, std::move(message), false, true});
  }

  void add_once(notice added) {
    const auto known = std::ranges::find(notices, added.message, &notice::message);
    if (known == notices.end()) return notices.push_back(std::move(added));
    known->makes_incomplete |= added.makes_incomplete;
    known->hides_timers |= added.hides_timers;
  }

  const run_index& run_;
  const recording& recorded_;
};

}  // namespace

std::vector<notice> find_notices(const run_index& run) {
  notice_list list(run);
  list.about_run();
  for (const process_record& process : run.recorded.processes) {
    list.about_tracing(process.info);
    list.about_ending(process.info);
    list.about_old_cupti(process.info);
    list.about_peer_copies(process);
  }
  for (const process_index& process : run.processes)
    list.about_gpu_launches(process.launched_on_gpu);
  list.about_calls();
  list.about_losses();
  list.about_narrowing();
  list.about_counters();
  return std::move(list.notices);
}

}  // namespace kerntime
