#include "cupti/counter_sampler.hpp"

#if __has_include(<cupti_pmsampling.h>)
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <string_view>

// Declares a call's parameters, and makes the call through the loaded CUPTI.
#define KERNTIME_PARAMETERS(type, name) \
  CUpti_##type##_Params name{};         \
  (name).structSize = CUpti_##type##_Params_STRUCT_SIZE
#define KERNTIME_CALL(function, parameters) cupti.call<decltype(function)>(#function, &(parameters))

namespace kerntime {
namespace {

constexpr std::size_t hardware_buffer_bytes = 128 << 20;  // of the host's memory
constexpr const char* of_peak = ".avg.pct_of_peak_sustained_elapsed";

// On a GH100 this reads exactly half of Nsight Compute's rate, from 25% to 100%. What it reads on
// other chips is not known, so they do without it.
constexpr std::string_view halved_hit_rate = "lts__average_t_sector_hit_rate_realtime";
constexpr std::string_view chip_that_halves = "GH100";

struct metric_names {
  metric what;
  const char* part;
  std::array<std::string_view, 3> names;  // the first that fits is used
};

// The most telling come first, since a card counts only so many at once.
constexpr std::array wanted_metrics{
    metric_names{metric::dram_bytes, ".sum", {"dram__bytes"}},
    metric_names{metric::dram, of_peak, {"dram__throughput"}},
    metric_names{metric::issue, of_peak, {"sm__inst_executed_realtime"}},
    metric_names{metric::tensor, of_peak, {"sm__pipe_tensor_cycles_active_realtime"}},
    metric_names{metric::l2, of_peak, {"lts__throughput", "lts__t_sectors"}},
    metric_names{metric::l1_data,
                 of_peak,
                 {"l1tex__data_pipe_lsu_wavefronts", "l1tex__data_pipe_lsu_wavefronts_realtime"}},
    metric_names{metric::fp64,
                 of_peak,
                 {"sm__pipe_fp64_cycles_active_realtime", "sm__inst_executed_pipe_fp64_realtime",
                  "sm__pipe_fp64_cycles_active"}},
    metric_names{metric::logic,
                 of_peak,
                 {"sm__inst_executed_pipe_alu_realtime", "sm__pipe_alu_cycles_active"}},
    metric_names{metric::special,
                 of_peak,
                 {"sm__inst_executed_pipe_xu_realtime", "sm__inst_executed_pipe_xu"}},
    metric_names{metric::context_switching, ".sum", {"gpu__gr_cycles_active_cmd_ctxsw"}},
    metric_names{metric::l2_sectors, ".sum", {"lts__t_sectors"}},
    metric_names{metric::l2_hits, ".pct", {halved_hit_rate, "lts__t_sector_hit_rate"}},
    metric_names{metric::l1_requests, of_peak, {"sm__inst_executed_pipe_lsu"}},
    metric_names{metric::l1_results, of_peak, {"l1tex__lsu_writeback_active"}},
    metric_names{metric::multiply, of_peak, {"sm__inst_executed_pipe_fmaheavy_realtime"}},
    metric_names{metric::warps, of_peak, {"sm__warps_active_realtime"}}};
constexpr std::size_t metrics_needed = 3;

// CUPTI's description of a chip, to which metrics can be added but not taken away.
class chip_host {
 public:
  chip_host(const cupti_library& library, const char* chip) : cupti(library) {
    KERNTIME_PARAMETERS(Profiler_Host_Initialize, made);
    made.profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING;
    made.pChipName = chip;
    if (KERNTIME_CALL(cuptiProfilerHostInitialize, made) == CUPTI_SUCCESS)
      object = made.pHostObject;
  }
  chip_host(const chip_host&) = delete;
  chip_host& operator=(const chip_host&) = delete;
  ~chip_host() {
    KERNTIME_PARAMETERS(Profiler_Host_Deinitialize, end);
    end.pHostObject = object;
    if (object != nullptr) KERNTIME_CALL(cuptiProfilerHostDeinitialize, end);
  }

  std::vector<std::string> all_names() const {
    std::vector<std::string> all;
    for (const auto type :
         {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
      KERNTIME_PARAMETERS(Profiler_Host_GetBaseMetrics, list);
      list.pHostObject = object;
      list.metricType = type;
      if (object != nullptr &&
          KERNTIME_CALL(cuptiProfilerHostGetBaseMetrics, list) == CUPTI_SUCCESS)
        all.insert(all.end(), list.ppMetricNames, list.ppMetricNames + list.numMetrics);
    }
    return all;
  }

  // Empty unless they can all be counted at once.
  std::vector<u8> configure(std::vector<const char*> pointers) const {
    KERNTIME_PARAMETERS(Profiler_Host_ConfigAddMetrics, add);
    KERNTIME_PARAMETERS(Profiler_Host_GetConfigImageSize, size);
    KERNTIME_PARAMETERS(Profiler_Host_GetConfigImage, image);
    KERNTIME_PARAMETERS(Profiler_Host_GetNumOfPasses, passes);
    add.pHostObject = size.pHostObject = image.pHostObject = object;
    add.ppMetricNames = pointers.data();
    add.numMetrics = pointers.size();
    if (KERNTIME_CALL(cuptiProfilerHostConfigAddMetrics, add) != CUPTI_SUCCESS ||
        KERNTIME_CALL(cuptiProfilerHostGetConfigImageSize, size) != CUPTI_SUCCESS)
      return {};
    std::vector<u8> config(size.configImageSize);
    image.configImageSize = passes.configImageSize = config.size();
    image.pConfigImage = passes.pConfigImage = config.data();
    const bool fits = KERNTIME_CALL(cuptiProfilerHostGetConfigImage, image) == CUPTI_SUCCESS &&
                      KERNTIME_CALL(cuptiProfilerHostGetNumOfPasses, passes) == CUPTI_SUCCESS &&
                      passes.numOfPasses == 1;
    return fits ? config : std::vector<u8>();
  }

  const cupti_library& cupti;
  CUpti_Profiler_Host_Object* object = nullptr;
};

struct metric_choice {
  std::vector<metric> metrics;
  std::vector<std::string> names;

  std::vector<const char*> pointers() const {
    std::vector<const char*> all(names.size());
    std::ranges::transform(names, all.begin(), &std::string::c_str);
    return all;
  }
  metric_set as_set() const {
    metric_set set;
    for (const metric one : metrics) set[static_cast<std::size_t>(one)] = true;
    return set;
  }
};

// Some chips have a metric only, or more cheaply, in a group such as "TPC.TriageCompute.".
metric_choice choose_metrics(const cupti_library& cupti, const char* chip) {
  const std::vector<std::string> known = chip_host(cupti, chip).all_names();
  metric_choice chosen;
  const auto add = [&](const metric_names& wanted) {
    for (const std::string_view plain : wanted.names) {
      if (plain == halved_hit_rate && chip != chip_that_halves) continue;
      for (const std::string& name : known) {
        if (std::string_view(name).substr(name.rfind('.') + 1) != plain) continue;
        chosen.names.push_back(name + wanted.part);
        if (!chip_host(cupti, chip).configure(chosen.pointers()).empty()) return true;
        chosen.names.pop_back();
      }
    }
    return false;
  };
  for (std::size_t i = 0; i < wanted_metrics.size(); ++i) {
    if (add(wanted_metrics[i])) {
      chosen.metrics.push_back(wanted_metrics[i].what);
    } else if (i < metrics_needed) {
      return {};
    }
  }
  return chosen;
}

counter_state state_after(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return counter_state::on;
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
      result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
    return counter_state::not_permitted;
  return result == CUPTI_ERROR_HARDWARE_BUSY ? counter_state::taken : counter_state::unsupported;
}

}  // namespace

struct counter_sampler::session {
  session(const cupti_library& library, nanos between) : cupti(library), period(between) {}
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session() {
    KERNTIME_PARAMETERS(PmSampling_Disable, off);
    off.pPmSamplingObject = sampler;
    if (sampler != nullptr) KERNTIME_CALL(cuptiPmSamplingDisable, off);
    host.reset();
    KERNTIME_PARAMETERS(Profiler_DeInitialize, end);
    if (has_begun) KERNTIME_CALL(cuptiProfilerDeInitialize, end);
  }

  CUptiResult open(u32 device) {
    KERNTIME_PARAMETERS(Profiler_Initialize, begin);
    KERNTIME_PARAMETERS(Device_GetChipName, chip);
    KERNTIME_PARAMETERS(PmSampling_Enable, on);
    chip.deviceIndex = on.deviceIndex = device;
    CUptiResult result = KERNTIME_CALL(cuptiProfilerInitialize, begin);
    has_begun = result == CUPTI_SUCCESS;
    if (result == CUPTI_SUCCESS) result = KERNTIME_CALL(cuptiDeviceGetChipName, chip);
    if (result != CUPTI_SUCCESS) return result;
    chosen = choose_metrics(cupti, chip.pChipName);
    if (chosen.metrics.empty()) return CUPTI_ERROR_NOT_SUPPORTED;
    if (std::ranges::any_of(chosen.names, [](const std::string& name) {
          return name.find(halved_hit_rate) != std::string::npos;
        }))
      all_hits = 50;
    config = host.emplace(cupti, chip.pChipName).configure(chosen.pointers());
    if (result = KERNTIME_CALL(cuptiPmSamplingEnable, on); result != CUPTI_SUCCESS) return result;
    KERNTIME_PARAMETERS(PmSampling_SetConfig, set);
    set.pPmSamplingObject = sampler = on.pPmSamplingObject;
    set.configSize = config.size();
    set.pConfig = config.data();
    set.hardwareBufferSize = hardware_buffer_bytes;
    set.samplingInterval = static_cast<u64>(period.count());
    set.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
    // Turing and the A100 count in cycles, which are shorter than a nanosecond, and need 20,000.
    if (const std::string_view name = chip.pChipName; name.starts_with("TU") || name == "GA100") {
      set.samplingInterval *= 2;
      set.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL;
    }
    result = KERNTIME_CALL(cuptiPmSamplingSetConfig, set);
    // This is where the hardware is claimed, and CUPTI has no word for finding it in use.
    return result == CUPTI_ERROR_UNKNOWN ? CUPTI_ERROR_HARDWARE_BUSY : result;
  }

  std::optional<counter_sample> sample_at(std::size_t index, std::span<const u8> data,
                                          nanos origin) const {
    std::vector<const char*> pointers = chosen.pointers();
    std::vector<double> values(pointers.size());
    KERNTIME_PARAMETERS(PmSampling_CounterData_GetSampleInfo, times);
    KERNTIME_PARAMETERS(Profiler_Host_EvaluateToGpuValues, evaluate);
    times.pPmSamplingObject = sampler;
    evaluate.pHostObject = host ? host->object : nullptr;
    times.pCounterDataImage = evaluate.pCounterDataImage = data.data();
    times.counterDataImageSize = evaluate.counterDataImageSize = data.size();
    times.sampleIndex = evaluate.rangeIndex = index;
    evaluate.ppMetricNames = pointers.data();
    evaluate.numMetrics = pointers.size();
    evaluate.pMetricValues = values.data();
    if (KERNTIME_CALL(cuptiPmSamplingCounterDataGetSampleInfo, times) != CUPTI_SUCCESS ||
        KERNTIME_CALL(cuptiProfilerHostEvaluateToGpuValues, evaluate) != CUPTI_SUCCESS)
      return {};
    counter_sample sample{
        {nanos(times.startTimestamp) - origin, nanos(times.endTimestamp) - origin}};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double unit =
          chosen.metrics[i] >= metric::dram ? as_double(sample.when.length()) / 100 : 1;
      sample.amounts[chosen.metrics[i]] = std::isfinite(values[i]) ? values[i] * unit : 0;
    }
    sample.amounts[metric::l2_hits] *= sample.amounts[metric::l2_sectors] / all_hits;
    return sample;
  }

  const cupti_library& cupti;
  nanos period;
  bool has_begun = false;
  double all_hits = 100;
  metric_choice chosen;
  std::optional<chip_host> host;
  std::vector<u8> config;  // CUPTI goes on reading it
  CUpti_PmSampling_Object* sampler = nullptr;
};

counter_sampler::counter_sampler(const cupti_library& cupti, u32 device, nanos period)
    : session_(std::make_unique<session>(cupti, period)),
      state_(state_after(session_->open(device))),
      counted_(session_->chosen.as_set()) {}

bool counter_sampler::start() {
  if (state_ != counter_state::on) return false;
  const cupti_library& cupti = session_->cupti;
  KERNTIME_PARAMETERS(PmSampling_Start, begin);
  begin.pPmSamplingObject = session_->sampler;
  const CUptiResult result = KERNTIME_CALL(cuptiPmSamplingStart, begin);
  state_ = result == CUPTI_ERROR_UNKNOWN ? counter_state::taken : state_after(result);
  return state_ == counter_state::on;
}

void counter_sampler::stop() {
  const cupti_library& cupti = session_->cupti;
  KERNTIME_PARAMETERS(PmSampling_Stop, end);
  end.pPmSamplingObject = session_->sampler;
  KERNTIME_CALL(cuptiPmSamplingStop, end);
}

std::optional<std::vector<counter_sample>> counter_sampler::take(nanos length, nanos origin) {
  const cupti_library& cupti = session_->cupti;
  std::vector<const char*> pointers = session_->chosen.pointers();
  KERNTIME_PARAMETERS(PmSampling_GetCounterDataSize, size);
  KERNTIME_PARAMETERS(PmSampling_CounterDataImage_Initialize, blank);
  KERNTIME_PARAMETERS(PmSampling_DecodeData, decode);
  KERNTIME_PARAMETERS(PmSampling_GetCounterDataInfo, info);
  size.pPmSamplingObject = blank.pPmSamplingObject = decode.pPmSamplingObject = session_->sampler;
  size.pMetricNames = pointers.data();
  size.numMetrics = pointers.size();
  size.maxSamples =
      static_cast<u32>(std::clamp<std::int64_t>(length / session_->period, 0, most_samples)) + 4;
  if (KERNTIME_CALL(cuptiPmSamplingGetCounterDataSize, size) != CUPTI_SUCCESS) return {};
  std::vector<u8> data(size.counterDataSize);
  blank.counterDataSize = decode.counterDataImageSize = info.counterDataImageSize = data.size();
  info.pCounterDataImage = blank.pCounterData = decode.pCounterDataImage = data.data();
  if (KERNTIME_CALL(cuptiPmSamplingCounterDataImageInitialize, blank) != CUPTI_SUCCESS ||
      KERNTIME_CALL(cuptiPmSamplingDecodeData, decode) != CUPTI_SUCCESS || decode.overflow != 0 ||
      KERNTIME_CALL(cuptiPmSamplingGetCounterDataInfo, info) != CUPTI_SUCCESS)
    return {};
  std::vector<counter_sample> samples;
  // The first holds all that was counted before the burst. A gap would lose counts unseen.
  for (std::size_t i = 1; i < info.numCompletedSamples; ++i) {
    const std::optional<counter_sample> sample = session_->sample_at(i, data, origin);
    if (!sample || sample->when.empty() ||
        (i > 1 && abs(sample->when.start - samples.back().when.end) > session_->period / 2))
      break;
    samples.push_back(*sample);
  }
  return samples;
}

#undef KERNTIME_PARAMETERS
#undef KERNTIME_CALL

#else  // the toolkit is older than CUDA 12.6

namespace kerntime {

struct counter_sampler::session {};

counter_sampler::counter_sampler(const cupti_library& /*cupti*/, u32 /*device*/, nanos /*period*/) {
}
bool counter_sampler::start() { return false; }
void counter_sampler::stop() {}
std::optional<std::vector<counter_sample>> counter_sampler::take(nanos /*length*/,
                                                                 nanos /*origin*/) {
  return {};
}

#endif

counter_sampler::~counter_sampler() = default;

}  // namespace kerntime
