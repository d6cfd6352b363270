#include "session/probe_turns.hpp"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/format.hpp"
#include "session/record.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr std::size_t traced_turns = 7, least_turns = 3;

// While this lives, the recorder traces this process. Its records are thrown away.
class own_stretch {
 public:
  own_stretch() : spool_({.watch_output = false}) {
    void* recorder = dlopen(find_recorder().c_str(), RTLD_NOW);
    if (recorder == nullptr) throw error(dlerror(), "Build kerntime again");
    end_ = reinterpret_cast<bool (*)(bool)>(dlsym(recorder, "kerntime_end_stretch"));
    traces_ = reinterpret_cast<bool (*)()>(dlsym(recorder, "kerntime_traces_gpu"));
    const auto begin =
        reinterpret_cast<bool (*)(const char*, bool)>(dlsym(recorder, "kerntime_begin_stretch"));
    spool_.control().first_pid = static_cast<u32>(getpid());
    spool_.control().is_stretch = true;
    spool_.start_clock();
    if (!begin(spool_.folder().c_str(), true))
      throw error("the recorder could not start", "Check that TMPDIR has room");
    spool_.remove_folder();
  }
  own_stretch(const own_stretch&) = delete;
  own_stretch& operator=(const own_stretch&) = delete;
  ~own_stretch() { end_(false); }

  bool is_tracing() const { return traces_(); }

 private:
  spool_folder spool_;
  bool (*end_)(bool) = nullptr;
  bool (*traces_)() = nullptr;
};

probe_results traced_probes(const probe_runner& run_probes) {
  const own_stretch stretch;
  probe_results results = run_probes();
  return stretch.is_tracing() ? results : probe_results{};
}

nanos median_of(probe_samples samples) { return quantile(samples.times, 0.5); }

}  // namespace

void probe_differences::add(const probe_results& before, const probe_results& traced,
                            const probe_results& after) {
  for (const auto& [which, samples] : traced) {
    if (!before.contains(which) || !after.contains(which)) continue;
    turns& all = turns_[which];
    all.repeats = samples.repeats;
    all.untraced.push_back((median_of(before.at(which)) + median_of(after.at(which))) / 2);
    all.added.push_back(median_of(samples) - all.untraced.back());
  }
}

std::vector<calibration_row> probe_differences::rows() && {
  std::vector<calibration_row> rows;
  for (auto& [which, all] : turns_) {
    if (all.added.size() < least_turns) continue;
    const nanos untraced = quantile(all.untraced, 0.5);
    rows.push_back({which, all.repeats, untraced,
                    std::max(untraced + quantile(all.added, 0.5), 0ns),
                    quantile(all.added, 0.75) - quantile(all.added, 0.25)});
  }
  return rows;
}

void calibrate_here(const probe_runner& run_probes) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  probe_differences found;
  probe_results before = run_probes();
  for (std::size_t turn = 0; turn < traced_turns; ++turn) {
    const probe_results traced = traced_probes(run_probes);
    if (traced.empty()) break;
    probe_results after = run_probes();
    found.add(before, traced, after);
    before = std::move(after);
  }
  output answer(STDOUT_FILENO, "standard output");
  for (const calibration_row& row : std::move(found).rows()) {
    answer.write(text("{} {} {} {} {}\n", static_cast<unsigned>(row.which), row.repeats,
                      row.untraced.count(), row.traced.count(), row.doubt.count()));
  }
  answer.commit();
}

}  // namespace kerntime
