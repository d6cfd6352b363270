// Timers for a running application, which never make it wait. docs/timers.md is the manual.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "kerntime/results.hpp"

struct CUstream_st;  // so that host timers need no CUDA toolkit

namespace kerntime {

namespace detail {

struct scope_node;
struct event_pair;
class event_source;
class scope_registry;

// What stream 0 means is decided when the caller is compiled, not when kerntime is.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define KERNTIME_DEFAULT_STREAM_IS_PER_THREAD true
#else
#define KERNTIME_DEFAULT_STREAM_IS_PER_THREAD false
#endif

}  // namespace detail

// Times from its making to its end. It must end on the thread that made it, before its timers do.
class [[nodiscard]] scope {
 public:
  scope(const scope&) = delete;
  scope& operator=(const scope&) = delete;
  static void* operator new(std::size_t) = delete;
  ~scope() {
    if (node_ != nullptr) end();
  }

 private:
  friend class timers;
  scope() = default;
  scope(detail::scope_registry& registry, std::string_view name) noexcept;
  scope(detail::scope_registry& registry, std::string_view name, CUstream_st* stream,
        bool per_thread) noexcept;
  void end() noexcept;

  detail::scope_node* node_ = nullptr;
  detail::event_pair* events_ = nullptr;
  CUstream_st* stream_ = nullptr;
  long long began_ = 0;
};

// Each scope's figures, parents before their children.
struct timer_summary {
  std::vector<scope_summary> scopes;

  // As JSON, for `kerntime report`. Throws std::runtime_error if it cannot.
  void save(const std::string& path) const;
};

std::ostream& operator<<(std::ostream& out, const timer_summary& summary);

// Collects scopes from any number of threads, streams and devices, in fixed memory.
class timers {
 public:
  // The most GPU scopes that one thread can have in flight. Further ones are dropped, and counted.
  explicit timers(std::size_t most_in_flight = 1024);
  timers(std::size_t most_in_flight, detail::event_source* events);  // for kerntime's tests
  ~timers();

  scope host(std::string_view name) noexcept {
    if (!enabled_.load(std::memory_order_relaxed)) return {};
    return {*registry_, name};
  }

  scope gpu(std::string_view name, CUstream_st* stream = nullptr,
            bool per_thread_default = KERNTIME_DEFAULT_STREAM_IS_PER_THREAD) noexcept {
    if (!enabled_.load(std::memory_order_relaxed)) return {};
    return {*registry_, name, stream, per_thread_default};
  }

  void enable(bool on) noexcept { enabled_.store(on, std::memory_order_relaxed); }

  // Everything so far. poll() never waits for the GPU; finish() waits for each scope that has
  // ended.
  timer_summary poll();
  timer_summary finish();

 private:
  std::atomic<bool> enabled_{true};
  std::unique_ptr<detail::scope_registry> registry_;
};

// One interval, which starts when it is made: on the host, or on a stream.
class stopwatch {
 public:
  stopwatch();
  explicit stopwatch(CUstream_st* stream,
                     bool per_thread_default = KERNTIME_DEFAULT_STREAM_IS_PER_THREAD);
  stopwatch(const stopwatch&) = delete;
  stopwatch& operator=(const stopwatch&) = delete;
  ~stopwatch();

  // Never waits.
  void stop() noexcept;
  // Stops it if need be, and waits for the stream to get there. Throws std::runtime_error if the
  // GPU's time is not known.
  duration elapsed();

 private:
  bool on_gpu_ = false;
  bool stopped_ = false;
  bool failed_ = false;
  CUstream_st* stream_ = nullptr;
  detail::event_pair* events_ = nullptr;
  long long began_ = 0;
  long long ended_ = 0;
  double tick_length_ = 0;
};

}  // namespace kerntime
