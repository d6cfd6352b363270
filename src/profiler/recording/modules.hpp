#pragma once

#include <string_view>

#include "base/strings.hpp"

// Whose code a program or library holds, told from its path.
namespace kerntime {

// The driver, the runtime and CUPTI: the layers between a CUDA call and its callback.
inline bool is_cuda_core(std::string_view path) {
  return starts_with_any(file_name(path), {"libcuda.so", "libcudart", "libcupti"});
}

// Libraries that read clocks or time events for reasons of their own.
inline bool keeps_own_time(std::string_view path) {
  return is_cuda_core(path) ||
         starts_with_any(file_name(path),
                         {"libcublas",  "libcudnn",    "libcufft",      "libcufile",
                          "libcurand",  "libcusolver", "libcusparse",   "libcutensor",
                          "libnccl",    "libnvidia-",  "libnvrtc",      "libnvJitLink",
                          "libnvshmem", "libnvinfer",  "libjemalloc",   "libtcmalloc",
                          "libevent-",  "libevent.",   "libevent_core", "libevent_pthreads",
                          "libpmix",    "libucs.",     "libucm.",       "libkerntime_recorder"});
}

// Code that came with the system or the compiler, so never the place of a user's timer.
inline bool is_system_module(std::string_view path) {
  return keeps_own_time(path) ||
         starts_with_any(path, {"/lib", "/usr/lib", "/bin/", "/usr/bin/"}) ||
         starts_with_any(file_name(path),
                         {"libc.so", "libstdc++", "libc++", "libgomp", "libomp", "libiomp",
                          "libmpi", "libopen-", "libgfortran", "libasan", "libtsan", "linux-vdso"});
}

// Python's own library, what is installed in it, and the code that those make up as they run.
inline bool is_python_library(std::string_view file) {
  return contains_any(file, {"/site-packages/", "/dist-packages/", "/lib/python3.",
                             "/lib64/python3.", "/torchinductor_"}) ||
         (file.starts_with('<') &&
          !starts_with_any(file, {"<string>", "<stdin>", "<ipython-input", "<python-input"}));
}

inline bool is_python_importer(std::string_view file) { return file.starts_with("<frozen imp"); }

// Code that reads the clock to pace itself: Python's own for waiting, and progress bars.
inline bool is_python_scheduler(std::string_view file) {
  return is_python_library(file) &&
         contains_any(file,
                      {"/asyncio/", "/concurrent/futures/", "/multiprocessing/", "/queue.py",
                       "/sched.py", "/selectors.py", "/subprocess.py", "/threading.py", "/tqdm/"});
}

// Library code that times whatever its caller asks it to.
inline bool is_python_benchmarker(std::string_view file) {
  return contains_any(
      file, {"timeit", "/triton/testing.py", "/torch/utils/benchmark/", "/cupyx/profiler/"});
}

// The native stack of such a program does not say where in the user's script a timer is.
inline bool is_interpreter(std::string_view path) {
  std::string_view name = file_name(path);
  // A version may follow, as in python3.13t and octave-cli-8.4.
  const std::size_t end = std::min(name.find_first_of("0123456789.-"), name.size());
  const std::string_view rest = name.substr(end);
  if (rest.find_first_not_of("0123456789.dtm") != rest.npos &&
      !starts_with_any(rest, {"-cli", "-gui"}))
    return false;
  name = name.substr(0, end);
  return is_one_of(name,
                   {"python", "pypy", "julia", "node", "ruby", "perl", "lua", "luajit", "R", "java",
                    "dotnet", "octave", "MATLAB", "php", "bash", "dash", "zsh", "sh"});
}

}  // namespace kerntime
