#pragma once

#include <map>

#include "recording/interner.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {

// Builds the recording of a made-up program, on a model GPU that runs each stream in order and
// makes the legacy default stream take turns with the blocking ones.
class scripted_run {
 public:
  static constexpr u32 legacy = 7, blocking = 13, non_blocking = 14, other_non_blocking = 15;
  static constexpr nanos call_length = 3us;
  static constexpr u32 wrappers_line = 2;

  static constexpr u32 line_of_event(u32 event) { return 1000 + event; }

  scripted_run();

  nanos now() const { return now_; }
  string_id string(const std::string& characters) { return string_(characters); }
  void host_work(nanos length) { now_ += length; }
  // The calls from here on are made at this line of main.
  scripted_run& at(u32 line) { return line_ = line, *this; }
  // Host work at the current line, which the sampler sees.
  void sampled_work(nanos length);
  void range(const std::string& name, const std::function<void()>& inside);
  void start_cuda(nanos length);
  void launch(nanos length, u32 stream = legacy, const std::string& name = "kernel",
              nanos on_host = call_length);
  void copy(nanos length, direction way, host_memory memory, bool async = false,
            u32 stream = legacy);
  void wait_for_device();
  void wait_for_stream(u32 stream);
  void record_event(u32 event, u32 stream = legacy);
  void follow_event(u32 stream, u32 event);
  void wait_for_event(u32 event);
  double elapsed_ms(u32 start, u32 stop);
  void call(const std::string& name, nanos length, call_kind kind = {});

  // Reads the monotonic clock at this line of main, in milliseconds, perhaps through a wrapper.
  double read_clock(u32 line, const std::string& wrapper = "", u32 inner_line = wrappers_line);
  void print(const std::string& line);
  void quote(u32 line, const std::string& code);
  void switch_to_thread(u32 number);
  // The four streams above belong to context 1, on GPU 0.
  void switch_to_context(u32 context, u32 gpu) {
    std::tie(context_, gpu_) = std::pair(context, gpu);
  }

  whole_run finish();
  summary analysed() { return summary_of(finish(), true); }

  u64 copy_bytes = 1 << 20;
  u32 called_from = 0;       // a line of main, if the lines are a helper's
  bool is_stripped = false;  // so that its frames have no names or lines
  recording recorded;
  slice rows{all_time, {}, {{}}};

 private:
  thread_rows& thread() { return rows.threads[thread_]; }
  stack_id stack_at(u32 line);
  nanos turn_of(u32 stream);
  void submit(op_kind kind, nanos length);

  string_interner string_{recorded.strings};
  interner<frame_row> frame_{recorded.frames};
  interner<call_kind> call_kind_{recorded.call_kinds};
  interner<op_kind> op_kind_{recorded.op_kinds};
  std::map<u32, nanos> stream_ready_;
  std::map<u32, nanos> event_time_;
  nanos now_ = 1ms;
  u32 thread_ = 0, context_ = 1, gpu_ = 0, line_ = 0;
};

// A run of random calls on several threads and streams.
whole_run random_run(unsigned seed, int steps);

}  // namespace kerntime::testing
