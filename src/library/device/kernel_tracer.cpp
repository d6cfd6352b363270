#include "device/kernel_tracer.hpp"

#include <dlfcn.h>

#include <map>
#include <mutex>

#include "base/interval_set.hpp"
#include "cuda/kernel_names.hpp"
#include "cupti/library.hpp"
#include "cupti/work_records.hpp"
#include "device/kernels.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr std::size_t buffer_bytes = 1 << 16;
constexpr nanos clock_slack = 2us;
// Before CUDA 12.6, starting CUPTI again after cuptiFinalize can crash a program that has graphs.
constexpr std::uint32_t first_to_detach_safely = 24;

// CUPTI's callbacks take no context of their own.
cupti_library cupti;
std::mutex collected_lock;
std::vector<traced_op> collected;
std::uint64_t origin = 0;  // of their times

const char* work_name(const kernel_record& kernel) {
  return kernel.name != nullptr ? kernel.name : "";
}
const char* work_name(const memset_record& /*memset*/) { return "(memset)"; }
const char* work_name(const auto& /*copy*/) { return "(copy)"; }

void collect(const CUpti_Activity* record) {
  visit_work(*record, record->kind, [](const auto& work) {
    const std::lock_guard lock(collected_lock);
    if (work.start == 0) return;  // it was not timed
    if (collected.empty()) origin = work.start;
    collected.push_back({work_name(work),
                         work.correlationId,
                         {nanos(work.start - origin), nanos(work.end - origin)}});
  });
}

std::vector<traced_op> take_collected() {
  const std::lock_guard lock(collected_lock);
  std::ranges::stable_sort(collected, {}, &traced_op::correlation);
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

// Subscribing is what fails if another tool has CUPTI.
class tracing {
 public:
  tracing() {
    const CUpti_CallbackFunc ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId,
                                         const void*) {};
    status = cupti.cuptiSubscribe(&subscriber_, ignore, nullptr);
    if (status == CUPTI_SUCCESS)
      status = cupti.cuptiActivityRegisterCallbacks(supply_buffer, take_buffer);
    for (const auto kind : work_kinds) {
      if (status == CUPTI_SUCCESS) status = cupti.cuptiActivityEnable(kind);
    }
  }
  tracing(const tracing&) = delete;
  tracing& operator=(const tracing&) = delete;
  ~tracing() {
    if (subscriber_ == nullptr) return;
    for (const auto kind : work_kinds) cupti.cuptiActivityDisable(kind);
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cupti.cuptiUnsubscribe(subscriber_);
    if (tracing_leaves_no_cost()) cupti.cuptiFinalize();
  }

  CUptiResult status;

 private:
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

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

bool tracing_leaves_no_cost() {
  return cupti.cuptiFinalize != nullptr && cupti.version >= first_to_detach_safely;
}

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
  if (is_the_programs) {
    why_not = "the program has loaded CUPTI for its own use";
    return {};
  }
  static const std::string load_failure = cupti.load();
  if (!load_failure.empty()) {
    why_not = "CUPTI could not be loaded: " + load_failure;
    return {};
  }
  {
    const tracing on;
    if (on.status != CUPTI_SUCCESS) {
      why_not = std::string("CUPTI would not start: ") + cupti.describe(on.status);
      return {};
    }
    work();
  }
  return take_collected();
}

trace summarise_runs(const std::vector<traced_op>& ops, bool gated) {
  struct totals {
    double calls = 0;
    std::vector<nanos> by_run;
  };
  trace found;
  found.left_launches_dearer = !is_profiled() && !tracing_leaves_no_cost();
  std::map<std::string, totals> by_name;
  std::vector<nanos> summed, busy;
  auto gate = ops.end();
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    if (op->name == KERNTIME_KERNEL_PREFIX "gate") gate = op;
    if (op->name != KERNTIME_KERNEL_PREFIX "empty" || gate == ops.end()) continue;
    std::vector<interval> parts;
    summed.emplace_back();
    for (const traced_op& inside : std::span(gate + 1, op)) {
      totals& named = by_name[inside.name];
      named.by_run.resize(summed.size());
      named.by_run.back() += inside.when.length();
      ++named.calls;
      summed.back() += inside.when.length();
      parts.push_back(inside.when);
      found.escaped |= inside.when.end > op->when.start + clock_slack ||
                       (gated && inside.when.start + clock_slack < gate->when.end);
    }
    gate = ops.end();
    busy.push_back(interval_set(std::move(parts)).total());
  }
  for (auto& [name, named] : by_name) {
    named.by_run.resize(summed.size());
    found.work.push_back({readable_name(name), named.calls / static_cast<double>(summed.size()),
                          median_of(named.by_run)});
  }
  std::ranges::stable_sort(found.work, std::greater{}, &traced_work::time);
  found.summed = median_of(summed);
  found.busy = median_of(busy);
  return found;
}

}  // namespace kerntime
