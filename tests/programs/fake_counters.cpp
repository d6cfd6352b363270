// Stands in for CUPTI's PM sampling. The card's memory is 90% busy, at 1,000 bytes a nanosecond,
// whenever a kernel runs. FAKE_CUPTI chooses what goes wrong.
#include "fake_counters.hpp"

#if __has_include(<cupti_pmsampling.h>)
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <algorithm>
#include <utility>

namespace {

constexpr uint64_t period = 10'000;
uint64_t began = 0, ended = 0;
bool awaits_decoding = false;
int any_object;

}  // namespace

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params*) {
  return mode_is("forbids_counters") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}
CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* chip) {
  chip->pChipName = "fake";
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* host) {
  host->pHostObject = reinterpret_cast<CUpti_Profiler_Host_Object*>(&any_object);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostGetBaseMetrics(CUpti_Profiler_Host_GetBaseMetrics_Params* list) {
  static const char* known[] = {"dram__bytes", "dram__throughput",
                                "Group.sm__inst_executed_realtime"};
  list->ppMetricNames = known;
  list->numMetrics = std::size(known);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostGetConfigImageSize(
    CUpti_Profiler_Host_GetConfigImageSize_Params* size) {
  size->configImageSize = 1;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* passes) {
  passes->numOfPasses = 1;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params*) { return CUPTI_SUCCESS; }
CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params*) {
  awaits_decoding = false;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params*) {
  began = now();
  return std::exchange(awaits_decoding, true) ? CUPTI_ERROR_UNKNOWN : CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params*) {
  ended = now();
  return CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* size) {
  size->counterDataSize = size->maxSamples;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* decode) {
  decode->overflow = awaits_decoding = mode_is("overflows") && busy_between(began, ended) > 0;
  return awaits_decoding ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* info) {
  info->numCompletedSamples = std::min(info->counterDataImageSize, (ended - began) / period);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params* sample) {
  sample->startTimestamp = began + sample->sampleIndex * period;
  sample->endTimestamp = sample->startTimestamp + period;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostEvaluateToGpuValues(
    CUpti_Profiler_Host_EvaluateToGpuValues_Params* evaluate) {
  const uint64_t start = began + evaluate->rangeIndex * period;
  const auto busy = static_cast<double>(
      mode_is("shares_the_card") ? period : busy_between(start, start + period));
  evaluate->pMetricValues[0] = 1000 * busy;
  evaluate->pMetricValues[1] = 90 * busy / period;
  evaluate->pMetricValues[2] = 10 * busy / period;
  return CUPTI_SUCCESS;
}
#endif
