// These go to the driver directly. It is quicker, and the runtime's last error stays the
// application's.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include "device/device.hpp"
#include "device/events.hpp"

namespace kerntime::detail {
namespace {

class driver_events final : public event_source {
 public:
  bool load() {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    const auto find = [&]<class Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(dlsym(driver, name));
      return function != nullptr;
    };
    decltype(&cuInit) start = nullptr;
    return driver != nullptr && find(start, "cuInit") && find(current_, "cuCtxGetCurrent") &&
           find(context_id_, "cuCtxGetId") && find(push_, "cuCtxPushCurrent_v2") &&
           find(pop_, "cuCtxPopCurrent_v2") && find(context_of_, "cuStreamGetCtx") &&
           find(capturing_, "cuStreamIsCapturing") &&
           find(capture_mode_, "cuThreadExchangeStreamCaptureMode") &&
           find(create_, "cuEventCreate") && find(destroy_, "cuEventDestroy_v2") &&
           find(record_, "cuEventRecord") && find(query_, "cuEventQuery") &&
           find(wait_, "cuEventSynchronize") &&
           (find(elapsed_, "cuEventElapsedTime_v2") || find(elapsed_, "cuEventElapsedTime")) &&
           start(0) == CUDA_SUCCESS;
  }

  stream_state inspect(CUstream stream, event_pair& where) override {
    CUcontext context = nullptr;
    // A thread gets its context from its first runtime call, and this may come before that.
    if (int device = 0; current_(&context) == CUDA_SUCCESS && context == nullptr &&
                        cudaGetDevice(&device) == cudaSuccess)
      cudaSetDevice(device);
    if (is_capturing(stream)) return stream_state::capturing;
    unsigned long long id = 0;
    if (context_of_(stream, &context) != CUDA_SUCCESS || context_id_(context, &id) != CUDA_SUCCESS)
      return stream_state::unusable;
    where.context = context;
    where.context_id = id;
    return stream_state::usable;
  }

  bool is_capturing(CUstream stream) override {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    // The legacy stream is barred while any blocking stream is captured.
    return capturing_(stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  bool create(event_pair& events) override {
    auto* context = static_cast<CUcontext>(events.context);
    if (push_(context) != CUDA_SUCCESS) return false;
    CUevent start = nullptr, stop = nullptr;
    const bool made = create_(&start, CU_EVENT_DEFAULT) == CUDA_SUCCESS &&
                      create_(&stop, CU_EVENT_DEFAULT) == CUDA_SUCCESS;
    if (!made && start != nullptr) destroy_(start);
    pop_(&context);
    events.start = start;
    events.stop = stop;
    return made;
  }

  void destroy(const event_pair& events) override {
    if (!is_alive(events)) return;
    destroy_(static_cast<CUevent>(events.start));
    destroy_(static_cast<CUevent>(events.stop));
  }

  bool record(const event_pair& /*events*/, void* which, CUstream stream) override {
    return record_(static_cast<CUevent>(which), stream) == CUDA_SUCCESS;
  }

  progress read(const event_pair& events, bool wait, duration& elapsed) override {
    if (!is_alive(events)) return progress::failed;
    // In the default mode, asking about an event would spoil any capture under way, on any thread.
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    capture_mode_(&mode);
    auto* stop = static_cast<CUevent>(events.stop);
    CUresult status = wait ? wait_(stop) : CUDA_SUCCESS;
    if (!wait && profiled_)
      status = query_(stop);  // to a tool, a reading that fails looks like a mistake
    float milliseconds = 0;
    if (status == CUDA_SUCCESS)
      status = elapsed_(&milliseconds, static_cast<CUevent>(events.start), stop);
    capture_mode_(&mode);
    elapsed = std::chrono::duration<double, std::milli>(milliseconds);
    if (status == CUDA_ERROR_NOT_READY) return progress::running;
    return status == CUDA_SUCCESS ? progress::done : progress::failed;
  }

 private:
  // cudaDeviceReset frees a context's events.
  bool is_alive(const event_pair& events) const {
    unsigned long long id = 0;
    return context_id_(static_cast<CUcontext>(events.context), &id) == CUDA_SUCCESS &&
           id == events.context_id;
  }

  bool profiled_ = is_profiled();
  decltype(&cuCtxGetCurrent) current_ = nullptr;
  decltype(&cuCtxGetId) context_id_ = nullptr;
  decltype(&cuCtxPushCurrent) push_ = nullptr;
  decltype(&cuCtxPopCurrent) pop_ = nullptr;
  CUresult (*context_of_)(CUstream, CUcontext*) = nullptr;
  decltype(&cuStreamIsCapturing) capturing_ = nullptr;
  decltype(&cuThreadExchangeStreamCaptureMode) capture_mode_ = nullptr;
  decltype(&cuEventCreate) create_ = nullptr;
  decltype(&cuEventDestroy) destroy_ = nullptr;
  decltype(&cuEventRecord) record_ = nullptr;
  decltype(&cuEventQuery) query_ = nullptr;
  decltype(&cuEventSynchronize) wait_ = nullptr;
  decltype(&cuEventElapsedTime) elapsed_ = nullptr;
};

}  // namespace

event_source* cuda_events() {
  // Never destroyed, since timers with static storage may outlive any static of this file.
  static auto* const events = new driver_events;
  static const bool usable = events->load();
  return usable ? events : nullptr;
}

void push_range(const char* name) { nvtxRangePushA(name); }
void pop_range() { nvtxRangePop(); }

}  // namespace kerntime::detail
