#include "support/timed_program.hpp"

#include "base/format.hpp"

namespace kerntime::testing::steps {
namespace {

constexpr u32 start_line = 10, stop_line = 20, start_event = 1, stop_event = 2;

}  // namespace

step in_turn(const list& parts) {
  return [=](scripted_run& app) {
    for (const step& part : parts) part(app);
  };
}

step repeat(int times, const list& parts) {
  return [times, each = in_turn(parts)](scripted_run& app) {
    for (int i = 0; i < times; ++i) each(app);
  };
}

step only_in(int turn, const list& parts) {
  return [=, reached = 0](scripted_run& app) mutable {
    if (reached++ == turn) in_turn(parts)(app);
  };
}

step host(nanos length) {
  return [=](scripted_run& app) { app.host_work(length); };
}

step kernel(nanos length, u32 stream) {
  return [=](scripted_run& app) { app.launch(length, stream); };
}

step upload(nanos length) {
  return [=](scripted_run& app) { app.copy(length, direction::to_device, host_memory::pinned); };
}

step async_upload(nanos length, u32 stream) {
  return [=](scripted_run& app) {
    app.copy(length, direction::to_device, host_memory::pinned, true, stream);
  };
}

step allocate(nanos length) {
  return [=](scripted_run& app) { app.call("cudaMalloc", length); };
}

step start_cuda(nanos length) {
  return [=](scripted_run& app) { app.start_cuda(length); };
}

step load(nanos length) {
  return [=](scripted_run& app) { app.at(0).call("cuLibraryLoadData", length); };
}

step compile(nanos length) {
  return [=](scripted_run& app) {
    app.host_work(length);
    app.at(start_line + 1).call("cuModuleLoadData", 3us);
    app.at(0);
  };
}

step page_faults(nanos length) {
  return [=](scripted_run& app) {
    auto& rows = app.rows.migrations[0];
    rows.push_back({{app.now(), 0ns}, migration_type::cpu_fault, 1});
    rows.push_back({{app.now() + 10us, length}, migration_type::to_host, 1 << 20});
  };
}

step sync() {
  return [](scripted_run& app) { app.wait_for_device(); };
}

timed::timed(std::string words, const list& inside)
    : words_(std::move(words)),
      inside_(in_turn(inside)),
      before_(in_turn({})),
      between_(in_turn({})),
      after_(in_turn({sync(), kernel(10us), sync(), host(9s)})),
      as_([](double reading) { return text("{:.7f} ms", reading); }) {}

timed& timed::by_cpu_time(double rate, clock_function function) {
  std::tie(rate_, function_, clock_) = std::tuple(rate, function, CLOCK_PROCESS_CPUTIME_ID);
  return *this;
}

timed& timed::divided_by(int count) {
  return printed([=](double reading) { return text("{:.8f} ms", reading / count); });
}

double timed::read(scripted_run& app, u32 line) const {
  app.read_clock(line);
  read_row& row = app.recorded.threads[0].reads.back();
  std::tie(row.function, row.clock) = std::pair(function_, clock_);
  row.value = scaled(row.value, rate_);
  row.value -= row.value % (clock_ == CLOCK_MONOTONIC_COARSE ? 4ms : 1ns);
  if (slept_) row.sleeps = *slept_ && line == stop_line ? 2 : 1;
  return ms(row.value);
}

double timed::lap(scripted_run& app, nanos jitter) const {
  if (!by_events_) {
    const double start = read(app, start_line);
    inside_(app), app.host_work(jitter);
    return read(app, stop_line) - start;
  }
  app.record_event(start_event);
  inside_(app), app.host_work(jitter);
  app.record_event(stop_event), app.wait_for_event(stop_event);
  return app.elapsed_ms(start_event, stop_event);
}

timer timed::result() const {
  const timed fresh = *this;  // since steps may count their turns
  scripted_run app;
  app.recorded.processes[0].info.interpreter = in_script_;
  app.is_stripped = is_stripped_;
  app.quote(start_line, "began = time()"), app.quote(stop_line, "ended = time()");
  fresh.before_(app);
  double sum = 0;
  for (int i = 0; i < laps_; ++i) {
    if (i > 0) fresh.between_(app);
    const double reading = fresh.lap(app, i * 7ns);  // so that no lap equals the mean
    sum += reading;
    if (!words_.empty() && !prints_mean_) app.print(text("{}: {}", words_, as_(reading)));
  }
  if (prints_mean_) app.print(text("{}: {}", words_, as_(sum / laps_)));
  fresh.after_(app);
  const u32 line = by_events_ ? scripted_run::line_of_event(start_event) : start_line;
  for (const timer& t : app.analysed().timers) {
    if ((is_stripped_ || t.start.line == line) && t.printed.empty() == words_.empty()) return t;
  }
  throw std::logic_error("the timer was not found, or not with its printed number");
}

std::string timed::level(std::string_view kind) const {
  for (const finding& one : result().findings) {
    if (one.kind == kind) return one.level == severity::wrong ? "wrong" : "note";
  }
  return "none";
}

std::string timed::message(std::string_view kind) const {
  for (const finding& one : result().findings) {
    if (one.kind == kind) return one.message;
  }
  throw std::logic_error(text("there is no finding of the kind {}", kind));
}

}  // namespace kerntime::testing::steps
