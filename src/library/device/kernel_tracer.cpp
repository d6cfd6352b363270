#include "device/kernel_tracer.hpp"

#include <dlfcn.h>

#include <atomic>
#include <bitset>
#include <map>
#include <mutex>
#include <thread>

#include "base/interval_set.hpp"
#include "cuda/kernel_names.hpp"
#include "cuda/limits.hpp"
#include "cupti/graph_watch.hpp"
#include "cupti/launch_calls.hpp"
#include "cupti/library.hpp"
#include "cupti/work_records.hpp"
#include "device/kernels.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr std::size_t buffer_bytes = 1 << 16;
constexpr nanos clock_slack = 2us;

// CUPTI's callbacks take no context of their own.
cupti_library cupti;
graph_watch graphs;
std::mutex collected_lock;
std::vector<traced_op> collected;
std::uint64_t origin = 0;  // of their times
std::map<std::string, u32> local_bytes_by_name;
std::atomic<bool> traces_peer_copies = true;

const char* work_name(const kernel_record& kernel) {
  return kernel.name != nullptr ? kernel.name : "";
}
const char* work_name(const memset_record& /*memset*/) { return "(memset)"; }
const char* work_name(const auto& /*copy*/) { return "(copy)"; }

launch_shape shape_in(const kernel_record& k) {
  const auto volume = [](int x, int y, int z) {
    return static_cast<u64>(x) * static_cast<u64>(y) * static_cast<u64>(z);
  };
  return {volume(k.gridX, k.gridY, k.gridZ), volume(k.blockX, k.blockY, k.blockZ),
          k.registersPerThread, static_cast<u32>(k.staticSharedMemory + k.dynamicSharedMemory),
          chosen_shared_room(k)};
}
launch_shape shape_in(const auto& /*transfer*/) { return {}; }

void collect(const CUpti_Activity* record) {
  visit_work(*record, record->kind, [](const auto& work) {
    const std::lock_guard lock(collected_lock);
    if (work.start == 0) return;  // it was not timed
    if (collected.empty()) origin = work.start;
    collected.push_back({work_name(work),
                         work.correlationId,
                         {nanos(work.start - origin), nanos(work.end - origin)},
                         work.streamId,
                         work.deviceId,
                         std::is_same_v<decltype(work), const kernel_record&>,
                         shape_in(work)});
  });
}

std::vector<traced_op> take_collected() {
  const std::lock_guard lock(collected_lock);
  std::ranges::stable_sort(collected, {}, &traced_op::correlation);
  for (traced_op& op : collected) {
    if (local_bytes_by_name.contains(op.name)) op.shape.local_bytes = local_bytes_by_name[op.name];
  }
  return std::exchange(collected, {});
}

void CUPTIAPI supply_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::aligned_alloc(8, buffer_bytes));
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                          std::size_t used) {
  for (CUpti_Activity* record = nullptr;
       cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
    collect(record);
  std::free(buffer);
}

struct seen_streams {
  std::vector<CUstream_st*> used;
  bool any_destroyed = false;
};
thread_local seen_streams* seeing = nullptr;

// With launches, these are the calls that show which stream is in use.
constexpr std::array<CUpti_CallbackId, 5> other_calls_seen{
    CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuStreamDestroy_v2};

CUstream stream_in(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (const auto launch = launch_in(id, call)) return launch->stream;
  if (id == other_calls_seen[0] || id == other_calls_seen[1])
    return static_cast<const cuMemsetD8Async_params*>(call.functionParams)->hStream;
  if (id == other_calls_seen[2] || id == other_calls_seen[3])
    return static_cast<const cuMemcpyAsync_params*>(call.functionParams)->hStream;
  return nullptr;
}

void note_local_bytes(const launch_call& launch, const char* name) {
  if (launch.is_graph || name == nullptr) return;
  const std::optional<unsigned> bytes = local_bytes_of(cupti, launch);
  const std::lock_guard lock(collected_lock);
  if (bytes) local_bytes_by_name[name] = *bytes;
}

// By callback id. It is first asked for once CUPTI is loaded.
const auto& calls_that_bar_peer_copies() {
  static const auto calls = [] {
    std::bitset<CUPTI_DRIVER_TRACE_CBID_SIZE> found;
    for (CUpti_CallbackId id = 1; id < found.size(); ++id) {
      const char* name = nullptr;
      cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
      found[id] = name != nullptr && cupti.bars_peer_copies(name);
    }
    return found;
  }();
  return calls;
}

void CUPTIAPI see_call(void*, CUpti_CallbackDomain, CUpti_CallbackId id, const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite != CUPTI_API_EXIT) {
    if (const auto launch = launch_in(id, call); launch && launch->is_graph) graphs.saw_launch();
    if (calls_that_bar_peer_copies()[id] && traces_peer_copies.exchange(false))
      cupti.cuptiActivityDisable(peer_copy_kind);
    return;
  }
  const bool succeeded = *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
  if (const auto launch = succeeded ? launch_in(id, call) : std::nullopt)
    note_local_bytes(*launch, call.symbolName);
  thread_local CUcontext timed_in = nullptr;
  if (seeing == nullptr) {
    timed_in = call.context;  // the gate kernel's launch is the last before the work
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuStreamDestroy_v2) {
    seeing->any_destroyed = true;
  } else if (call.context == timed_in && succeeded) {
    if (CUstream stream = stream_in(id, call)) seeing->used.push_back(stream);
  }
}

// Subscribing is what fails if another tool has CUPTI.
class tracing {
 public:
  tracing() {
    graphs.begin();
    status = cupti.cuptiSubscribe(&subscriber_, see_call, nullptr);
    if (status != CUPTI_SUCCESS) return;
    const auto see = [&](CUpti_CallbackId id) {
      cupti.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
    };
    std::ranges::for_each(launch_call_ids, see);
    std::ranges::for_each(other_calls_seen, see);
    for (CUpti_CallbackId id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
      if (calls_that_bar_peer_copies()[id]) see(id);
    }
    status = cupti.cuptiActivityRegisterCallbacks(supply_buffer, take_buffer);
    for (const auto kind : work_kinds) {
      if (status == CUPTI_SUCCESS && (kind != peer_copy_kind || traces_peer_copies))
        status = cupti.cuptiActivityEnable(kind);
    }
  }
  tracing(const tracing&) = delete;
  tracing& operator=(const tracing&) = delete;
  ~tracing() {
    if (subscriber_ == nullptr) return;
    std::this_thread::sleep_for(graphs.start_listening(std::chrono::steady_clock::now() - began_));
    for (const auto kind : work_kinds) cupti.cuptiActivityDisable(kind);
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cupti.cuptiUnsubscribe(subscriber_);
    graphs.detach(cupti);
  }

  CUptiResult status;

 private:
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

// These are guarded by the GPU's turn.
std::optional<tracing> attached;
int keepers = 0;
std::optional<std::string> vouched;

// False if there is no recorder, or it is not tracing.
bool trace_through_recorder(const std::function<void()>& work) {
  auto* share = reinterpret_cast<share_records*>(dlsym(RTLD_DEFAULT, share_records_symbol));
  if (share == nullptr || !share(collect)) return false;
  const std::unique_ptr<share_records*, void (*)(share_records**)> until_done(
      &share, [](share_records** stop) { (*stop)(nullptr); });
  work();
  return true;
}

duration median_of(std::vector<nanos> times) { return quantile(times, 0.5); }

}  // namespace

std::optional<std::vector<traced_op>> trace_ops(const std::function<void()>& work,
                                                std::string& why_not) {
  take_collected();  // what work that threw has left
  if (is_profiled()) {
    if (trace_through_recorder(work)) return take_collected();
    why_not = "a profiler is attached";
    return {};
  }
  // CUPTI has no way to ask whether a client without a subscription is collecting records.
  static const bool is_the_programs = is_cupti_loaded();
  why_not = vouched.value_or(is_the_programs ? "the program has loaded CUPTI for its own use" : "");
  if (!why_not.empty()) return {};
  static const std::string load_failure = cupti.load();
  if (!load_failure.empty()) {
    why_not = "CUPTI could not be loaded: " + load_failure;
    return {};
  }
  CUptiResult status = CUPTI_SUCCESS;
  keep_tracing_during([&] {
    status = attached ? attached->status : attached.emplace().status;
    if (status != CUPTI_SUCCESS) return;
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    take_collected();
    work();
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  });
  if (status == CUPTI_SUCCESS) return take_collected();
  why_not = std::string("CUPTI would not start: ") + cupti.describe(status);
  return {};
}

const cupti_library& attached_cupti() { return cupti; }
nanos trace_origin() { return nanos(origin); }

void vouch_for_cupti(std::string why_busy) { vouched = std::move(why_busy); }

bool keep_cupti_if(bool must_stay) {
  if (must_stay) graphs.must_stay = true;
  return graphs.must_stay;
}

std::string lasting_cost_of_tracing() {
  if (is_profiled()) return "";
  if (graphs.must_stay)
    return "CUPTI stays attached, since detaching it could crash a graph that was in use. "
           "That adds about a fifth to the launch cost, and slows any graph that was traced.";
  if (cupti.can_detach()) return "";
  return "This CUPTI is older than 12.6, and stays attached, which adds about a fifth to the "
         "launch cost. Its kernel time is not affected.";
}

void keep_tracing_during(const std::function<void()>& traces) {
  ++keepers;
  const std::unique_ptr<int, void (*)(int*)> until_done(&keepers, [](int* count) {
    if (--*count == 0) attached.reset();
  });
  traces();
}

std::vector<CUstream_st*> streams_used_by(const std::function<void()>& work) {
  seen_streams seen;
  seeing = &seen;
  const std::unique_ptr<seen_streams, void (*)(seen_streams*)> until_done(
      &seen, [](seen_streams*) { seeing = nullptr; });
  work();
  return seen.any_destroyed ? std::vector<CUstream_st*>() : seen.used;
}

trace summarise_runs(const std::vector<traced_op>& ops, const gpu_facts& gpu, bool gated) {
  struct totals {
    double calls = 0;
    std::vector<nanos> by_run;
    const traced_op* longest = nullptr;
  };
  trace found;
  std::map<std::string, totals> by_name;
  std::vector<nanos> summed, busy, in_kernels;
  std::size_t late_runs = 0;
  bool on_stream = false;
  auto gate = ops.end(), last_end = ops.end();
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    if (op->name == KERNTIME_KERNEL_PREFIX "spin" && last_end != ops.end())
      late_runs += op - std::exchange(last_end, ops.end()) > 1 ? 1 : 0;
    if (op->name == KERNTIME_KERNEL_PREFIX "gate") gate = op;
    if (op->name != KERNTIME_KERNEL_PREFIX "empty" || gate == ops.end()) continue;
    std::vector<interval> parts;
    summed.emplace_back();
    in_kernels.emplace_back();
    for (const traced_op& inside : std::span(gate + 1, op)) {
      totals& named = by_name[inside.name];
      named.by_run.resize(summed.size());
      named.by_run.back() += inside.when.length();
      ++named.calls;
      if (named.longest == nullptr || inside.when.length() > named.longest->when.length())
        named.longest = &inside;
      summed.back() += inside.when.length();
      parts.push_back(inside.when);
      if (inside.is_kernel) in_kernels.back() += inside.when.length();
      found.on_other_gpu |= inside.gpu != gate->gpu;
      on_stream |= inside.stream == gate->stream;
      found.escaped |= inside.when.end > op->when.start + clock_slack ||
                       (gated && inside.when.start + clock_slack < gate->when.end);
    }
    gate = ops.end();
    last_end = op;
    busy.push_back(interval_set(std::move(parts)).total());
  }
  for (auto& [name, named] : by_name) {
    named.by_run.resize(summed.size());
    found.work.push_back({readable_name(name), named.calls / static_cast<double>(summed.size()),
                          median_of(named.by_run)});
    if (!named.longest->is_kernel) continue;
    traced_work& kernel = found.work.back();
    kernel.limit = limit_of(named.longest->shape, gpu.room, static_cast<u32>(gpu.multiprocessors));
    kernel.limit.kernel = kernel.name;
  }
  std::ranges::stable_sort(found.work, std::greater{}, &traced_work::time);
  found.elsewhere = !on_stream && !found.work.empty();
  found.late = late_runs > 0 && late_runs == summed.size();
  found.summed = median_of(summed);
  found.busy = median_of(busy);
  found.in_kernels = median_of(in_kernels);
  return found;
}

}  // namespace kerntime
