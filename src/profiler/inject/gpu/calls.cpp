// Runtime and driver calls, from CUPTI's callbacks. Only the outermost call is recorded, except
// that context creation and module loading inside it become spans.

#include <bit>

#include "base/strings.hpp"
#include "cuda/call_roles.hpp"
#include "inject/gpu/tracing.hpp"
#include "inject/python_frames.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constexpr u32 most_callback_ids = 2048;
// After the driver has started, the runtime asks it about each device before its first traced call.
constexpr nanos longest_runtime_startup = 1ms;
constexpr u32 interpreter_event_depth = 12;

struct traced_call {
  call_role role = call_role::trivial;
  bool per_thread_stream = false;
  bool makes_graph = false;
  bool loads_code = false;
  bool bars_peer_copies = false;
  const char* name = nullptr;
};

constinit std::array<std::array<traced_call, most_callback_ids>, 2> traced_calls{};
constinit CUpti_SubscriberHandle own_subscriber = nullptr;
constinit std::atomic<u32> callback_changes{0};
constinit std::atomic<bool> migrations_started{false};
constinit std::atomic<bool> device_faulted{false};
constinit std::atomic<bool> events_are_known{false};  // the last to be recorded was in a window
constinit std::atomic<int> callbacks_running{0};      // counted only in a stretch

struct thread_calls {
  nanos startup_ended;
  nanos nested_entered;
  u32 stack;
};
constinit thread_local thread_calls this_call{};

auto& calls_of(CUpti_CallbackDomain domain) {
  return traced_calls[domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 0 : 1];
}

bool is_seen_when_quiet(CUpti_CallbackDomain domain, const traced_call& traced) {
  const call_role role = traced.role;
  return domain == CUPTI_CB_DOMAIN_DRIVER_API &&
         (is_launch(role) || (is_wait(role) && !is_query(role)) || role == call_role::copy ||
          traced.makes_graph || role == call_role::teardown || role == call_role::begin_capture ||
          role == call_role::end_capture);
}

// The arguments of interest are all handles at the front of their call's parameters.
void* argument(const CUpti_CallbackData& data, std::size_t index) {
  return static_cast<void* const*>(data.functionParams)[index];
}

// 0 if unknown. Only a handle that the call accepted is safe to ask about.
u32 stream_id(const CUpti_CallbackData& data, const traced_call& traced, std::size_t index) {
  auto* stream = static_cast<CUstream>(argument(data, index));
  const bool is_default =
      stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  u32 id = 0;
  const CUptiResult result = cupti.cuptiGetStreamIdEx(is_default ? data.context : nullptr, stream,
                                                      traced.per_thread_stream ? 1 : 0, &id);
  return result == CUPTI_SUCCESS ? id : 0;
}

void add_arguments(spool::call& call, const CUpti_CallbackData& data, const traced_call& traced) {
  const auto event = [&](std::size_t i) {
    return reinterpret_cast<std::uintptr_t>(argument(data, i));
  };
  const auto stream = [&](std::size_t i) {
    return call.status == 0 ? stream_id(data, traced, i) : 0;
  };
  switch (traced.role) {
    using enum call_role;
    case stream_wait:
    case stream_query:
    case begin_capture:
      call.stream = stream(0);
      break;
    case graph_launch:
      if (settings().light) call.event = event(0);
      call.stream = stream(1);
      break;
    case event_wait:
    case event_query:
      call.event = event(0);
      break;
    case event_record:
      call.event = event(0);
      call.stream = stream(1);
      break;
    case stream_follows_event:
      call.stream = stream(0);
      call.event = event(1);
      break;
    case event_elapsed:
      call.event = event(1);
      call.stop_event = event(2);
      break;
    default:
      break;
  }
}

u32 stack_in(stack_cache& cache, thread_log& log, call_site site, u64 script, u32 depth) {
  if (const stack_cache::entry* known = cache.find(site, script)) return known->id;
  if (!cache.may_add()) return 0;
  const nanos began = now();
  u32 id = 0;
  sheltered([&] { id = cache.add(log, site, script, depth)->id; });
  log.write_span(span_type::recorder, began, now());
  return id;
}

u32 event_stack(thread_log& log, call_site site) {
  return stack_in(log.stacks, log, site, python_stack_key(),
                  is_interpreted() ? interpreter_event_depth : stack_cache::deepest);
}

bool has_line(call_role role) {
  return is_submission(role) || is_wait(role) || is_allocation(role);
}

// Under a script, most calls get its frames alone. Loads show which library made them too.
u32 stack_of(thread_log& log, const traced_call& traced, call_site site) {
  if (traced.role == call_role::event_record) return event_stack(log, site);
  if (is_interpreted() && traced.loads_code)
    return stack_in(log.work_stacks, log, site, python_stack_key(), interpreter_event_depth);
  if (!has_line(traced.role)) return 0;
  if (!is_interpreted()) return stack_in(log.work_stacks, log, site, 0, stack_cache::room);
  const u64 script = python_stack_key();
  if (script == 0) return 0;
  log.status().python_thread = python_thread();
  return stack_in(log.work_stacks, log, {}, script, 1);
}

// A first unwinding takes tens of microseconds, which the GPU can spend on the work.
bool unwinds_afterwards(const traced_call& traced) {
  return is_submission(traced.role) && !is_interpreted();
}

void write_elapsed(thread_log& log, const spool::call& call, const CUpti_CallbackData& data) {
  note_timer_read(log);
  if (call.status != 0) return;
  log.write(
      elapsed_row{call.start, std::bit_cast<u32>(*static_cast<const float*>(argument(data, 0)))});
}

void on_profiler_call(thread_log& log, bool start) {
  if (settings().range == spool::profiler_range::ignore) return;
  const nanos began = now();
  enter_profiler_range(start);
  follow_window();
  log.write(spool::mark{start ? now() : began, start ? spool::mark_type::profiler_start
                                                     : spool::mark_type::profiler_stop});
}

void end_startup(thread_log& log) {
  const nanos ended = std::exchange(this_call.startup_ended, 0ns);
  const nanos moment = now();
  if (moment - ended < longest_runtime_startup) log.write_span(span_type::startup, ended, moment);
}

void on_entry(thread_log& log, const traced_call& traced, u32 correlation, call_site site) {
  note_submission(correlation);
  if (traced.makes_graph) expect_graphs();
  if (this_call.startup_ended > 0ns) end_startup(log);
  if (!migrations_started.load(std::memory_order_relaxed) && !migrations_started.exchange(true)) {
    const nanos began = now();
    start_migrations();  // CUPTI refuses this until the driver has started
    log.write_span(span_type::recorder, began, now());
  }
  if (traced.role == call_role::teardown) {
    const nanos began = now();
    flush_now();
    log.write_span(span_type::recorder, began, now());
  }
  this_call.stack = unwinds_afterwards(traced) ? 0 : stack_of(log, traced, site);
  log.status().last_correlation = correlation;
  log.status().open_call_name = log.constant_name(traced.name);
  log.status().open_call = now();
}

void on_return(thread_log& log, const traced_call& traced, const CUpti_CallbackData& data,
               call_site site) {
  spool::call call;
  call.start = std::exchange(log.status().open_call, 0ns);
  if (call.start == 0ns) return;
  call.duration = now() - call.start;
  const bool inside = within_window(call.start) || within_window(call.end());
  log.status().last_return = within_window(call.end()) ? call.end() : 0ns;
  if (is_submission(traced.role)) log.status().submits = true;
  if (traced.role == call_role::event_record)
    events_are_known.store(inside, std::memory_order_relaxed);
  // A timer's events may be read after the window that holds them has closed.
  if (inside || (traced.role == call_role::event_elapsed && events_are_known)) {
    call.name = log.status().open_call_name;
    if (data.functionReturnValue != nullptr)
      call.status = *static_cast<const u32*>(data.functionReturnValue);
    if (is_device_fault(call.status)) device_faulted = true;
    call.correlation = data.correlationId;
    call.context = data.contextUid;
    const bool failed_reading = traced.role == call_role::event_elapsed && call.status != 0;
    if (unwinds_afterwards(traced)) this_call.stack = stack_of(log, traced, site);
    call.stack = failed_reading ? event_stack(log, site) : this_call.stack;
    add_arguments(call, data, traced);
    if (!follows_events(traced.role, call)) return;
    if (is_query(traced.role)) return log.polls.add_query(log, call);
    log.polls.flush(log);
    log.write(call);
    if (traced.role == call_role::event_elapsed) write_elapsed(log, call, data);
  }
  if (traced.role == call_role::profiler_start || traced.role == call_role::profiler_stop) {
    on_profiler_call(log, traced.role == call_role::profiler_start);
  }
}

void on_nested(thread_log& log, call_role role, bool entering) {
  if (entering) {
    this_call.nested_entered = now();
  } else {
    log.write_span(role == call_role::startup ? span_type::startup : span_type::module_load,
                   this_call.nested_entered, now());
  }
}

void note_local_memory(thread_log& log, const launch_call& launch, const char* name) {
  const auto key = reinterpret_cast<address>(launch.handle) ^ reinterpret_cast<address>(name) << 20;
  if (name == nullptr ||
      std::exchange(log.kernels_asked[key * 0x9e3779b97f4a7c15 >> 54], key) == key)
    return;
  if (const auto bytes = local_bytes_of(cupti, launch))
    log.write(spool::local_memory{log.name(name), *bytes});
}

void on_driver_launch(const launch_call& launch, const CUpti_CallbackData& data) {
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  if (entering ? !settings().counters : launch.is_graph) return;
  const entry_guard guard;
  thread_log* log = guard ? thread_log::current() : nullptr;
  if (log == nullptr) return;
  if (entering) {
    hold_for_counters(*log, launch, data);
  } else if (*static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS) {
    note_local_memory(*log, launch, data.symbolName);
  }
}

void on_light_call(const traced_call& traced, CUpti_CallbackId id, const CUpti_CallbackData& data,
                   call_site site) {
  const entry_guard guard;
  thread_log* log = guard ? thread_log::current() : nullptr;
  if (log == nullptr) return;
  const bool was_quiet = is_quiet();
  show_to_light(*log, traced.role, traced.makes_graph, id, data);
  const bool opened_window = was_quiet && !is_quiet() && data.callbackSite == CUPTI_API_EXIT;
  if (!opened_window || *static_cast<const u32*>(data.functionReturnValue) == 0) return;
  this_call.stack = 0;
  log->status().open_call_name = log->constant_name(traced.name);
  log->status().open_call = now();
  on_return(*log, traced, data, site);
}

void on_driver_started() {
  const entry_guard guard;
  header()->info.cuda = cuda_state::traced;
  thread_log* log = thread_log::current();
  if (log == nullptr || log->status().open_startup == 0ns) return;
  this_call.startup_ended = now();
  log->write_span(span_type::startup, std::exchange(log->status().open_startup, 0ns),
                  this_call.startup_ended);
}

void on_module_loaded(const CUpti_ResourceData& data) {
  const entry_guard guard;
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  thread_log* log = guard ? thread_log::current() : nullptr;
  if (log != nullptr && module != nullptr && module->pCubin != nullptr)
    write_parent_kernels(*log, {module->pCubin, module->cubinSize});
}

void on_event(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* details,
              call_site site) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return id == CUPTI_CBID_RESOURCE_MODULE_LOADED
               ? on_module_loaded(*static_cast<const CUpti_ResourceData*>(details))
               : on_driver_started();
  }
  if (id >= most_callback_ids) return;
  const traced_call& traced = calls_of(domain)[id];
  const auto& data = *static_cast<const CUpti_CallbackData*>(details);
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  if (traced.bars_peer_copies) stop_peer_copies();
  if (traced.role == call_role::graph_launch && entering && domain == CUPTI_CB_DOMAIN_DRIVER_API &&
      settings().is_stretch)
    graphs.saw_launch();
  const bool was_quiet = is_quiet();
  if (settings().light && is_seen_when_quiet(domain, traced)) on_light_call(traced, id, data, site);
  if (was_quiet) return;
  if (const u32 changes = callback_changes.load(std::memory_order_relaxed);
      std::exchange(this_thread.depth_counted_in, changes) != changes)
    this_thread.cuda_depth = 0;
  if (!entering && this_thread.cuda_depth == 0) return;  // it began before tracing did
  const bool nested = (entering ? this_thread.cuda_depth++ : --this_thread.cuda_depth) > 0;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    if (const auto launch = launch_in(id, data)) on_driver_launch(*launch, data);
  }
  if (nested && traced.role != call_role::startup && traced.role != call_role::module_load) return;

  const entry_guard guard;
  thread_log* log = guard ? thread_log::current() : nullptr;
  if (log == nullptr) return;
  if (nested) {
    on_nested(*log, traced.role, entering);
  } else if (entering) {
    on_entry(*log, traced, data.correlationId, site);
  } else {
    on_return(*log, traced, data, site);
    if (is_launch(traced.role)) close_window_if_full(*log);
    if (settings().counters) prepare_counters(*log, data.context);
  }
}

}  // namespace

bool has_device_faulted() { return device_faulted; }

void CUPTIAPI on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* details) {
  if (!this_process().tracing_gpu.load(std::memory_order_relaxed)) return;
  const bool is_counted = settings().is_stretch;
  if (is_counted) ++callbacks_running;
  if (!is_counted || this_process().tracing_gpu) on_event(domain, id, details, caller());
  if (is_counted) --callbacks_running;
}

bool wait_for_callbacks() {
  const nanos deadline = now() + 3s;
  while (callbacks_running > 0 && now() < deadline) nap(50us);
  return callbacks_running == 0;
}

void follow_quiet(bool quiet) {
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    for (u32 id = 1; id < most_callback_ids; ++id) {
      const traced_call& traced = calls_of(domain)[id];
      if (traced.role != call_role::trivial && !is_seen_when_quiet(domain, traced))
        cupti.cuptiEnableCallback(quiet ? 0 : 1, own_subscriber, domain, id);
    }
  }
  ++callback_changes;
}

void enable_callbacks(CUpti_SubscriberHandle subscriber) {
  own_subscriber = subscriber;
  ++callback_changes;
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    for (u32 id = 1; id < most_callback_ids; ++id) {
      const char* name = nullptr;
      if (cupti.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr)
        continue;
      const traced_call traced{
          role_of(plain_call_name(name)),     contains(name, "_pt"),
          contains(name, "GraphInstantiate"), contains_any(name, {"ModuleLoad", "LibraryLoad"}),
          cupti.bars_peer_copies(name),       name};
      calls_of(domain)[id] = traced;
      if (traced.role != call_role::trivial) cupti.cuptiEnableCallback(1, subscriber, domain, id);
    }
  }
  for (const auto id : {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_MODULE_LOADED})
    cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
}

}  // namespace kerntime::recorder
