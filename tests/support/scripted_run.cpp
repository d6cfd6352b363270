#include "support/scripted_run.hpp"

#include <bit>
#include <random>

#include "base/format.hpp"

namespace kerntime::testing {
namespace {

call_kind naming(u32 stream, u32 event = 0) {
  call_kind kind;
  kind.stream = stream;
  kind.event = event;
  return kind;
}

}  // namespace

scripted_run::scripted_run() {
  recorded.run.recorder_loaded = true;
  recorded.arguments.push_back({string_("./app")});
  process_record& process = recorded.processes.emplace_back();
  process.info.pid = 100;
  process.info.cuda = cuda_state::traced;
  process.info.gpu_flushed = true;
  process.streams = {{legacy, 1, stream_type::legacy_default},
                     {blocking, 1, stream_type::blocking},
                     {non_blocking, 1, stream_type::non_blocking},
                     {other_non_blocking, 1, stream_type::non_blocking}};
  switch_to_thread(0);
}

void scripted_run::switch_to_thread(u32 number) {
  while (recorded.threads.size() <= number) {
    const auto tid = static_cast<u32>(100 + recorded.threads.size());
    rows.threads.emplace_back().number = tid - 100;
    recorded.threads.emplace_back().info.tid = tid;
  }
  thread_ = number;
}

void scripted_run::call(const std::string& name, nanos length, call_kind kind) {
  kind.name = string_(name);
  kind.context = context_;
  if (line_ != 0 && kind.stack == 0) kind.stack = stack_at(line_);
  thread().calls.push_back({{now_, length}, call_kind_(kind), 0});
  now_ += length + 100ns;
}

void scripted_run::sampled_work(nanos length) {
  thread().samples.push_back({now_ + length / 2, length, stack_at(line_)});
  now_ += length;
}

void scripted_run::range(const std::string& name, const std::function<void()>& inside) {
  const std::size_t index = thread().ranges.size();
  thread().ranges.push_back({{now_, 0ns}, string_(name)});
  inside();
  thread().ranges[index].duration = now_ - thread().ranges[index].start;
}

void scripted_run::start_cuda(nanos length) {
  thread().spans.push_back({{now_, length}, span_type::startup});
  now_ += length;
}

nanos scripted_run::turn_of(u32 stream) {
  nanos ready = std::max(stream_ready_[stream], now_);
  if (stream == legacy) ready = std::max(ready, stream_ready_[blocking]);
  if (stream == blocking) ready = std::max(ready, stream_ready_[legacy]);
  return stream_ready_[stream] = ready;
}

void scripted_run::submit(op_kind kind, nanos length) {
  kind.context = context_;
  kind.device = gpu_;
  const nanos start = std::max(turn_of(kind.stream) + 1us, now_ + call_length);
  thread().ops.push_back(
      {{start, length}, op_kind_(kind), static_cast<u32>(thread().calls.size())});
  stream_ready_[kind.stream] = start + length;
}

void scripted_run::launch(nanos length, u32 stream, const std::string& name, nanos on_host) {
  op_kind kind;
  kind.name = string_(name);
  kind.stream = stream;
  now_ += on_host - call_length;
  submit(kind, length);
  now_ -= on_host - call_length;
  call("cudaLaunchKernel", on_host);
}

void scripted_run::copy(nanos length, direction way, host_memory memory, bool async, u32 stream) {
  op_kind kind;
  std::tie(kind.type, kind.stream, kind.way, kind.memory, kind.bytes) =
      std::tuple(op_type::copy, stream, way, memory, copy_bytes);
  submit(kind, length);
  const bool blocks = !async && memory != host_memory::none;
  call(async ? "cudaMemcpyAsync" : "cudaMemcpy",
       blocks ? stream_ready_[stream] - now_ + 1us : call_length);
}

void scripted_run::wait_for_device() {
  nanos ready = now_;
  for (const auto& [stream, time] : stream_ready_) ready = std::max(ready, time);
  call("cudaDeviceSynchronize", ready - now_ + call_length);
}

void scripted_run::wait_for_stream(u32 stream) {
  call("cudaStreamSynchronize", turn_of(stream) - now_ + call_length, naming(stream));
}

void scripted_run::record_event(u32 event, u32 stream) {
  event_time_[event] = std::max(turn_of(stream), now_ + call_length);
  call_kind kind = naming(stream, event);
  kind.stack = stack_at(line_of_event(event));
  call("cudaEventRecord", call_length, kind);
}

void scripted_run::follow_event(u32 stream, u32 event) {
  stream_ready_[stream] = std::max(turn_of(stream), event_time_[event]);
  call("cudaStreamWaitEvent", call_length, naming(stream, event));
}

void scripted_run::wait_for_event(u32 event) {
  call("cudaEventSynchronize", std::max(event_time_[event] - now_, 0ns) + call_length,
       naming(0, event));
}

double scripted_run::elapsed_ms(u32 start, u32 stop) {
  call_kind kind = naming(0, start);
  kind.stop_event = stop;
  kind.status = event_time_[stop] > now_ ? status_not_ready : 0;
  const float value =
      kind.status == 0 ? static_cast<float>(ms(event_time_[stop] - event_time_[start])) : 0;
  if (kind.status == 0) thread().elapsed.push_back({now_, std::bit_cast<u32>(value)});
  call("cudaEventElapsedTime", call_length, kind);
  return value;
}

stack_id scripted_run::stack_at(u32 line) {
  if (recorded.processes[0].info.interpreter) {
    const string_id script = string_("app.py");
    return frame_({0, script, 0, string_("<module>"), script, line, language::python});
  }
  const stack_id entry = frame_({0, string_("/lib/libc.so.6"), 1});
  const auto call = [&](stack_id caller, const char* function, u32 at) {
    if (is_stripped) return frame_({caller, string_("/home/user/app"), u64{100} * at});
    return frame_({caller, string_("/home/user/app"), u64{100} * at, string_(function),
                   string_("app.cu"), at});
  };
  return called_from == 0 ? call(entry, "main", line)
                          : call(call(entry, "main", called_from), "run", line);
}

double scripted_run::read_clock(u32 line, const std::string& wrapper, u32 inner_line) {
  stack_id stack = stack_at(line);
  if (!wrapper.empty()) {
    frame_row inner = recorded.frames[stack];
    std::tie(inner.caller, inner.offset, inner.function, inner.line) =
        std::tuple(stack, 0, string_(wrapper), inner_line);
    stack = frame_(inner);
  }
  now_ += 37ns;
  const nanos value = now_ + 1234s;
  recorded.threads[thread_].reads.push_back(
      {now_, value, stack, clock_function::clock_gettime, CLOCK_MONOTONIC, 0});
  now_ += 30ns;
  return ms(value);
}

void scripted_run::print(const std::string& line) {
  recorded.processes[0].lines.push_back({now_, string_(line)});
  now_ += 1us;
}

void scripted_run::quote(u32 line, const std::string& code) {
  const char* file = recorded.processes[0].info.interpreter ? "app.py" : "app.cu";
  recorded.sources.push_back({string_(file), line, string_(code)});
}

whole_run scripted_run::finish() {
  for (const auto& [stream, time] : stream_ready_) now_ = std::max(now_, time);
  recording whole = recorded;
  process_record& process = whole.processes[0];
  process.info.exit_start = now_ + 1ms;
  process.info.end = whole.run.wall = now_ + 2ms;
  process.windows = {{{0ns, whole.run.wall}}};
  for (thread_rows& one : rows.threads) {
    one.index_ops();
    whole.threads[one.number].info.call_count = one.calls.size();
    whole.threads[one.number].info.op_count = one.ops.size();
  }
  return {whole, rows};
}

whole_run random_run(unsigned seed, int steps) {
  std::mt19937 random(seed);
  const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
  const auto length = [&] { return nanos(200 + below(1U << (10 + below(12)))); };
  const auto stream = [&] { return std::array{7U, 13U, 14U, 15U}[below(4)]; };
  scripted_run run;
  run.start_cuda(length());
  double last_read = run.read_clock(1);
  for (int i = 0; i < steps; ++i) {
    const u32 event = 1 + below(3);
    const std::array<std::function<void()>, 12> actions{
        [&] { run.host_work(length()); },
        [&] { run.launch(length(), stream(), text("kernel_{}", below(3))); },
        [&] { run.launch(length(), stream()); },
        [&] {
          run.copy(length(), direction::to_host, host_memory::pinned, below(2) == 0, stream());
        },
        [&] { run.wait_for_device(); },
        [&] { run.wait_for_stream(stream()); },
        [&] { run.record_event(event, stream()); },
        [&] { run.follow_event(stream(), event); },
        [&] { run.print(text("events {:.6f} ms", run.elapsed_ms(event, 1 + below(3)))); },
        [&] { run.call(below(2) == 0 ? "cudaMalloc" : "cudaFree", length()); },
        [&] { run.switch_to_thread(below(3)); },
        [&] {
          const double read = run.read_clock(1 + below(4));
          run.print(text("lap {:.6f} ms", read - std::exchange(last_read, read)));
        }};
    actions[below(actions.size())]();
  }
  return run.finish();
}

}  // namespace kerntime::testing
