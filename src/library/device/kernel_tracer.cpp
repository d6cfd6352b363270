#include "device/kernel_tracer.hpp"

#include <map>
#include <mutex>

#include "base/interval_set.hpp"
#include "cuda/kernel_names.hpp"
#include "cupti/library.hpp"
#include "device/kernels.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr std::size_t buffer_bytes = 1 << 16;
constexpr nanos clock_slack = 2us;
constexpr std::array kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                           CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMCPY2};
// Before CUDA 12.6, starting CUPTI again after cuptiFinalize can crash a program that has graphs.
constexpr std::uint32_t first_to_detach_safely = 24;

// CUPTI's callbacks take no context of their own.
cupti_library cupti;
std::uint64_t origin = 0;
std::mutex collected_lock;
std::vector<traced_op> collected;

template <class Record>
void collect(const CUpti_Activity* activity, auto name) {
  const auto& record = *reinterpret_cast<const Record*>(activity);
  collected.push_back({name(record),
                       record.correlationId,
                       {nanos(record.start - origin), nanos(record.end - origin)}});
}

void CUPTIAPI supply_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::aligned_alloc(8, buffer_bytes));
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                          std::size_t used) {
  const std::lock_guard lock(collected_lock);
  for (CUpti_Activity* record = nullptr;
       cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == kinds[0])
      collect<CUpti_ActivityKernel9>(record,
                                     [](auto& k) { return k.name != nullptr ? k.name : ""; });
    if (record->kind == kinds[1])
      collect<CUpti_ActivityMemcpy5>(record, [](auto&) { return "(copy)"; });
    if (record->kind == kinds[2])
      collect<CUpti_ActivityMemset4>(record, [](auto&) { return "(memset)"; });
    if (record->kind == kinds[3])
      collect<CUpti_ActivityMemcpyPtoP4>(record, [](auto&) { return "(copy)"; });
  }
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
    for (const auto kind : kinds) {
      if (status == CUPTI_SUCCESS) status = cupti.cuptiActivityEnable(kind);
    }
  }
  tracing(const tracing&) = delete;
  tracing& operator=(const tracing&) = delete;
  ~tracing() {
    if (subscriber_ == nullptr) return;
    for (const auto kind : kinds) cupti.cuptiActivityDisable(kind);
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cupti.cuptiUnsubscribe(subscriber_);
    if (tracing_leaves_no_cost()) cupti.cuptiFinalize();
  }

  CUptiResult status;

 private:
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

duration median_of(std::vector<nanos> times) { return quantile(times, 0.5); }

}  // namespace

bool tracing_leaves_no_cost() {
  return cupti.cuptiFinalize != nullptr && cupti.version >= first_to_detach_safely;
}

std::optional<std::vector<traced_op>> trace_ops(const std::function<void()>& work,
                                                std::string& why_not) {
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
  collected.clear();
  cupti.cuptiGetTimestamp(&origin);
  {
    const tracing on;
    if (on.status != CUPTI_SUCCESS) {
      why_not = std::string("CUPTI would not start: ") + cupti.describe(on.status);
      return {};
    }
    work();
  }
  const std::lock_guard lock(collected_lock);
  std::ranges::stable_sort(collected, {}, &traced_op::correlation);
  return std::exchange(collected, {});
}

trace summarise_runs(const std::vector<traced_op>& ops, bool gated) {
  struct totals {
    double calls = 0;
    std::vector<nanos> by_run;
  };
  trace found;
  found.left_launches_dearer = !tracing_leaves_no_cost();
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
