#pragma once

#include <span>
#include <string_view>

namespace kerntime {

// How a fix is spelled in the program's own language and library.
struct dialect {
  std::string_view device_wait = "cudaDeviceSynchronize()";
  std::string_view event_wait = "cudaEventSynchronize";
  std::string_view stream_join = "cudaStreamWaitEvent";
  std::string_view wall_clock = "std::chrono::steady_clock";
  bool waits_for_one_gpu = true;
};

// `used` is as site_tree::script_libraries gives it. Any library's wait but JAX's is for the whole
// GPU, and so serves the others too.
inline dialect script_dialect(std::span<const std::string_view> used) {
  const std::string_view library =
      used.empty() || (used.size() > 1 && used[0] == "jax") ? "" : used[0];
  dialect words{"your library's synchronize(), such as torch.cuda.synchronize(),", "synchronize()",
                "a wait for an event", "time.perf_counter()"};
  if (library == "torch") words.device_wait = "torch.cuda.synchronize()";
  if (library == "torch" && used.size() == 1) words.stream_join = "wait_stream()";
  if (library == "jax") words.device_wait = ".block_until_ready() on the result";
  words.waits_for_one_gpu = library != "jax";
  if (library == "cupy") words.device_wait = "cupy.cuda.Device().synchronize()";
  if (library == "numba") words.device_wait = "numba.cuda.synchronize()";
  return words;
}

}  // namespace kerntime
