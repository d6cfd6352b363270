#include "cuda/call_roles.hpp"

#include "base/strings.hpp"

namespace kerntime {
namespace {

bool is_trivial(std::string_view verb) {
  return is_one_of(verb,
                   {"GetLastError", "PeekAtLastError", "GetDevice", "GetKernel", "GetProcAddress",
                    "GetExportTable", "StreamIsCapturing", "StreamGetCaptureInfo",
                    "ThreadExchangeStreamCaptureMode", "KernelGetName", "ModuleGetLoadingMode",
                    "DevicePrimaryCtxGetState", "DeviceGet", "DeviceGetAttribute", "DeviceGetCount",
                    "DeviceGetName", "DeviceGetUuid", "DeviceTotalMem", "DriverGetVersion"}) ||
         starts_with_any(verb, {"GetError", "CtxGet", "Register", "Unregister"}) ||
         verb.ends_with("CallConfiguration") ||
         (verb.starts_with("Ctx") && verb.ends_with("Current"));
}

call_role ordering_role(std::string_view verb) {
  using enum call_role;
  if (is_one_of(verb, {"DeviceSynchronize", "ThreadSynchronize", "CtxSynchronize",
                       "ExecutionCtxSynchronize"}))
    return device_wait;
  if (verb == "StreamSynchronize") return stream_wait;
  if (verb == "EventSynchronize") return event_wait;
  if (verb == "StreamQuery") return stream_query;
  if (verb == "EventQuery") return event_query;
  if (is_one_of(verb, {"EventRecord", "EventRecordWithFlags"})) return event_record;
  if (verb == "StreamWaitEvent") return stream_follows_event;
  if (verb == "EventElapsedTime") return event_elapsed;
  if (starts_with_any(verb, {"StreamBeginCapture", "StreamBeginRecapture"})) return begin_capture;
  if (verb == "StreamEndCapture") return end_capture;
  if (starts_with_any(verb, {"LaunchHostFunc", "StreamAddCallback", "StreamWaitValue",
                             "StreamWriteValue", "StreamBatchMemOp"}) ||
      contains_any(verb, {"ExternalSemaphoresAsync", "CtxRecordEvent", "CtxWaitEvent"})) {
    return opaque_ordering;
  }
  return other;
}

call_role memory_role(std::string_view verb) {
  using enum call_role;
  if (verb.starts_with("Memcpy")) return contains(verb, "Async") ? async_copy : copy;
  if (verb.starts_with("MemPrefetch")) return async_copy;
  if (verb.starts_with("Memset")) return memset;
  if (is_one_of(verb, {"FreeAsync", "MemFreeAsync"})) return allocate;
  if (starts_with_any(verb, {"Free", "MemFree"}) || verb.ends_with("HostUnregister") ||
      verb.ends_with("ArrayDestroy")) {
    return release;
  }
  if (starts_with_any(verb, {"Malloc", "MemAlloc", "MemAddress", "MemPoolTrim"}) ||
      contains_any(verb, {"HostAlloc", "HostRegister", "ArrayCreate", "Array3DCreate"}) ||
      is_one_of(verb, {"MemCreate", "MemRelease", "MemMap", "MemUnmap", "MemSetAccess"})) {
    return allocate;
  }
  return other;
}

}  // namespace

std::string_view plain_call_name(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);
  return name.substr(0, name.find('_'));
}

call_role role_of(std::string_view plain_name) {
  using enum call_role;
  std::string_view verb = plain_name;
  verb.remove_prefix(std::min<std::size_t>(verb.starts_with("cuda") ? 4 : 2, verb.size()));
  if (is_trivial(verb)) return trivial;
  if (const call_role role = ordering_role(verb); role != other) return role;
  if (const call_role role = memory_role(verb); role != other) return role;
  if (verb.starts_with("Launch")) return launch;
  if (verb == "GraphLaunch") return graph_launch;
  if (is_one_of(verb, {"Init", "InitDevice", "CtxCreate", "DevicePrimaryCtxRetain"}))
    return startup;
  if (is_one_of(verb, {"DeviceReset", "ThreadExit", "CtxDestroy", "DevicePrimaryCtxReset",
                       "DevicePrimaryCtxRelease"})) {
    return teardown;
  }
  if (starts_with_any(verb, {"ModuleLoad", "LibraryLoad", "LibraryGet", "Link"}) ||
      is_one_of(verb, {"ModuleGetFunction", "KernelGetFunction", "FuncLoad", "InitModule"})) {
    return module_load;
  }
  if (verb == "ProfilerStart") return profiler_start;
  if (verb == "ProfilerStop") return profiler_stop;
  return other;
}

}  // namespace kerntime
