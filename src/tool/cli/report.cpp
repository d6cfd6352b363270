#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "base/strings.hpp"
#include "cli/commands.hpp"
#include "report/compare_report.hpp"
#include "report/job_report.hpp"
#include "report/run/run_forms.hpp"
#include "results/bench_report.hpp"
#include "results/json_file.hpp"
#include "session/evidence.hpp"
#include "session/job/job_chooser.hpp"

namespace kerntime::cli {
namespace {

// Reads one file at a time. The first that can be read decides whether they are the ranks
// of one job, which get one report, or unrelated files, which get one each.
class reporter {
 public:
  explicit reporter(const report_options& options)
      : choices_(options.report),
        several_(options.files.size() > 1),
        destination_(output::file_or_standard(options.output)) {}

  void add(const std::string& file) {
    std::optional<stored_run> recorded;
    nlohmann::json result;
    try {
      input opened(file);
      if (looks_like_json(opened) && job_.empty()) {
        result = read_json(opened);
      } else {
        recorded.emplace(opened, progress_.listener());
      }
    } catch (const error& failure) {
      if (reported_ > 0) throw;
      if (!first_failure_) first_failure_ = failure;
      return job_.add_unreadable(failure.what());
    }
    recorded ? add_recording(file, *recorded) : add_result(file, result);
  }

  int finish() {
    if (!job_.empty()) {
      const job_summary job = std::move(job_).finish([&](const std::string& file) {
        input opened(file);
        return summarise(stored_run(opened, progress_.listener()));
      });
      progress_.clear();
      write_report(forms_of(job, choices_.all), choices_.format, destination_);
      gate_.add(job.wrong_timers(), job.gaps_in_audit, "");
    } else if (first_failure_) {
      throw error(*first_failure_);
    } else if (several_ && choices_.format == "json") {
      destination_.write("]\n");
    }
    destination_.commit();
    if (first_failure_) return status::bad_input;
    std::fputs(gate_.explanation().c_str(), stderr);
    return gate_.failed() ? status::gate_failed : status::fine;
  }

 private:
  void add_recording(const std::string& file, const stored_run& recorded) {
    const summary run =
        summarise(recorded, choices_.threads, !several_ && choices_.format == "html");
    if (!job_.empty() || (several_ && reported_ == 0 && is_rank_of_several(run)))
      return job_.add(file, run);
    write(file, forms_of(recorded, run, {choices_.all, choices_.launches ? &recorded : nullptr}));
    gate_.add(run.wrong_timers(), gaps_in_audit(run), several_ ? file : "");
  }

  void add_result(const std::string& file, const nlohmann::json& all) {
    is_comparison(all) ? write(file, forms_of(comparison_from_json(all, file)))
                       : write(file, forms_of(result_set_from_json(all, file)));
  }

  void write(const std::string& file, const reportable& result) {
    const std::string& format = choices_.format;
    progress_.clear();
    if (first_failure_) throw error(*first_failure_);
    if (several_ && !is_one_of(format, {"text", "markdown", "json"})) {
      throw error(
          text("these files are not the ranks of one job, and cannot share one {} report", format),
          "Give them one at a time");
    }
    if (several_ && format == "json") destination_.write(reported_ == 0 ? "[\n" : ",\n");
    if (several_ && format == "text")
      destination_.write(text("{}==> {} <==\n", reported_ == 0 ? "" : "\n", terminal_text(file)));
    write_report(result, format, destination_);
    ++reported_;
  }

  const report_choices& choices_;
  bool several_;
  output destination_;
  progress_line progress_;
  job_chooser job_;
  std::optional<error> first_failure_;
  std::size_t reported_ = 0;
  timer_gate gate_{choices_};
};

}  // namespace

void check_spares_inputs(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& file : inputs) {
    std::error_code no_such_file;
    if (std::filesystem::equivalent(file, output, no_such_file))
      throw error(text("the report would replace '{}', which it is about", file),
                  "Give -o another name");
  }
}

int report(const report_options& options) {
  check_spares_inputs(options.output, options.files);
  reporter all(options);
  for (const std::string& file : options.files) all.add(file);
  return all.finish();
}

}  // namespace kerntime::cli
