#include <unistd.h>

#include "api/processes.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/progress.hpp"
#include "base/safe_text.hpp"
#include "base/strings.hpp"
#include "render/text_renderer.hpp"
#include "results/bench_report.hpp"

namespace kerntime {
namespace {

constexpr int failed_status = 1;
constexpr int usage_status = 2;

class suite_run {
 public:
  explicit suite_run(suite_options options) : options_(std::move(options)) {
    std::erase_if(options_.files, [](auto& file) { return file.second.empty(); });
    for (const auto& [format, path] : options_.files) {
      options_.quiet |= path == "-";
      if (path != "-") output::check(path);
    }
    set = begin_results(options_.how);
  }

  void run_here(const std::vector<planned_case>& cases, const std::vector<int>& gpus) {
    set.complete = std::ranges::all_of(gpus.empty() ? std::vector{-1} : gpus,
                                       [&](int index) { return run_on(index, cases); });
    print(describe_conclusions(set));
  }

  void run_elsewhere(const std::vector<std::string>& arguments) {
    show_progress(text("running {} processes", options_.processes));
    set = combine_processes(run_in_fresh_processes(arguments, options_.processes));
    print(describe_results(set));
  }

  void save(bool last) {
    for (const auto& [format, path] : options_.files) {
      if (!last && (path == "-" || !output::can_replace(path))) continue;
      save_report(forms_of(set), format, path);
    }
    next_save_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  }

  result_set set;

 private:
  // False if the run cannot go on.
  bool run_on(int index, const std::vector<planned_case>& cases) {
    const std::unique_ptr<device> gpu = index >= 0 ? open_gpu(index) : nullptr;
    if (gpu) set.gpus.push_back(gpu->facts());
    print({describe_machine(set)});
    bench_context context = make_context(options_.how, gpu.get());
    if (!gpu) context.why_no_gpu = why_no_gpu();
    context.stop_requested = &interrupt_handler::stop_requested;
    for (const planned_case& one : cases) {
      show_progress(
          text("{} of {}: {}", &one - cases.data() + 1, cases.size(), title_of(one.described())));
      if (interrupt_handler::stop_requested != 0 || !run_case(one, context, index)) return false;
    }
    return true;
  }

  bool run_case(const planned_case& one, const bench_context& context, int index) {
    const std::size_t results_before = set.results.size();
    detail::access::state state{
        context, one.described(), [this](const result& found) { add(found); }, {}};
    state.described.device = index;
    const auto fail = [&](const std::string& why) {
      state.described.error = why;
      add(state.described);
      if (options_.quiet)
        std::fprintf(stderr, "%s\n",
                     terminal_text(text("{} failed: {}", title_of(state.described), why)).c_str());
    };
    try {
      bench b = detail::access::make_bench(state);
      one.benchmark->run(b, one.values);
      if (set.results.size() == results_before)
        b.skip("it called none of measure, compare and parts.");
    } catch (const interrupted&) {
      return false;
    } catch (const cuda_error& failure) {
      fail(failure.what());
      return false;
    } catch (const refused_call& failure) {
      context.gpu->forget_refused_call();
      fail(failure.what());
    } catch (const std::exception& failure) {
      fail(text("it threw an exception: {}{}", failure.what(),
                context.gpu != nullptr || !contains(failure.what(), "cuda")
                    ? ""
                    : text(". There is no GPU ({}); has_gpu() tells a benchmark so.",
                           context.why_no_gpu)));
    } catch (...) {
      fail("it threw an exception.");
    }
    return true;
  }

  // Saving as the run goes keeps the results so far even if a benchmark crashes.
  void add(const result& found) {
    set.results.push_back(found);
    print({describe_result(set, found)});
    if (std::chrono::steady_clock::now() >= next_save_) save(false);
  }

  void show_progress(const std::string& words) const {
    if (!options_.quiet) kerntime::show_progress(words);
  }

  void print(const doc::document& sections) {
    if (options_.quiet || sections.empty()) return;
    show_progress("");
    std::fflush(stdout);
    output out(STDOUT_FILENO, "standard output");
    if (std::exchange(printed_, true)) out.write("\n");
    render_text(sections, wants_colour(out), [&](std::string_view bytes) { out.write(bytes); });
    out.commit();
  }

  suite_options options_;
  std::chrono::steady_clock::time_point next_save_;
  bool printed_ = false;
};

}  // namespace

int suite::run(int argc, const char* const* argv) {
  std::vector<std::string> arguments(argv, argv + argc);
  if (arguments.empty()) arguments.emplace_back("benchmark");
  int status_on_error = usage_status;
  try {
    const suite_options options = parse_options({arguments.begin() + 1, arguments.end()});
    if (options.help) return std::fputs(suite_help, stdout) < 0 ? failed_status : 0;
    const std::vector<planned_case> cases = plan_cases(parts_->benchmarks, options);
    if (options.list) {
      for (const planned_case& one : cases)
        std::puts(terminal_text(title_of(one.described())).c_str());
      return 0;
    }
    suite_run running(options);
    std::vector<int> gpus;
    if (!options.devices.empty()) gpus = choose_devices(options.devices, gpu_count());
    status_on_error = failed_status;
    const interrupt_handler on_ctrl_c;
    if (options.processes > 1) {
      running.run_elsewhere(arguments);
    } else {
      if (gpus.empty() && gpu_count() > 0) gpus = {current_gpu()};
      running.run_here(cases, gpus);
    }
    parts_->results = running.set.results;
    running.save(true);
    if (interrupt_handler::stop_requested != 0) return interrupt_handler::exit_status;
    return running.set.complete && std::ranges::none_of(parts_->results, has_failed)
               ? 0
               : failed_status;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n",
                 terminal_text(text("{}: {}", file_name(arguments[0]), failure.what())).c_str());
    return status_on_error;
  }
}

}  // namespace kerntime
