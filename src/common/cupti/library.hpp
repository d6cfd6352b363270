#pragma once

#include <cupti.h>

#include <string>

#include "base/strings.hpp"

// CUPTI is found at run time and never linked: a linked copy can clash with PyTorch's own.
namespace kerntime {

// clang-format off
#define KERNTIME_CUPTI_FUNCTIONS(each)                                                          \
  each(cuptiActivityConfigureUnifiedMemoryCounter) each(cuptiActivityDisable)                   \
  each(cuptiActivityEnable) each(cuptiActivityFlushAll) each(cuptiActivityGetNextRecord)        \
  each(cuptiActivityGetNumDroppedRecords) each(cuptiActivityRegisterCallbacks)                  \
  each(cuptiEnableCallback) each(cuptiGetCallbackName) each(cuptiGetResultString)               \
  each(cuptiGetStreamIdEx) each(cuptiGetTimestamp) each(cuptiGetVersion)                        \
  each(cuptiSetThreadIdType) each(cuptiSubscribe) each(cuptiUnsubscribe)
#define KERNTIME_DRIVER_FUNCTIONS(each)                                                         \
  each(cuFuncGetAttribute) each(cuKernelGetFunction) each(cuGraphGetNodes) each(cuStreamIsCapturing)
// clang-format on

// Whether some module of this process is CUPTI, or has it linked in and exports it.
bool is_cupti_loaded();

struct cupti_library {
#define KERNTIME_DECLARE(function) decltype(&::function) function = nullptr;  // NOLINT
  KERNTIME_CUPTI_FUNCTIONS(KERNTIME_DECLARE)
  // These two may stay null.
  decltype(&::cuptiFinalize) cuptiFinalize = nullptr;
  decltype(&::cuptiActivityEnable) cuptiActivityEnableAndDump = nullptr;

  // These are the driver's, and null if that was not loaded yet. Callbacks must not use the loader.
  KERNTIME_DRIVER_FUNCTIONS(KERNTIME_DECLARE)
#undef KERNTIME_DECLARE

  // Before CUDA 12.6, starting CUPTI again after cuptiFinalize can crash a program that has graphs.
  bool can_detach() const { return cuptiFinalize != nullptr && version >= 24; }

  // Before 13.2, CUPTI can crash a graph that holds copies if it traces copies between GPUs too.
  // That kind of record must be off before any call for which this is true goes ahead.
  bool bars_peer_copies(std::string_view call) const {
    return version < 130200 && contains_any(call, {"GraphInstantiate", "GraphExec", "GraphLaunch"});
  }

  // Takes a copy that is already loaded, or else one that suits the driver. Returns why not, or "".
  std::string load();
  const char* describe(CUptiResult result) const;

  // For a function that not every CUPTI has.
  template <class Function>
  CUptiResult call(const char* name, auto... arguments) const {
    auto* function = reinterpret_cast<Function*>(find(name));
    return function != nullptr ? function(arguments...) : CUPTI_ERROR_NOT_SUPPORTED;
  }
  void* find(const char* name) const;

  void* handle = nullptr;
  std::uintptr_t base = 0;  // where this copy is loaded
  std::uint32_t version = 0;
  int driver_version = 0;  // 13000 for CUDA 13.0; 0 if unknown
};

}  // namespace kerntime
