#include "cupti/library.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <cstdlib>
#include <vector>

#include "base/strings.hpp"

namespace kerntime {
namespace {

// The versions whose record layouts are known to agree in the fields that kerntime reads.
constexpr int oldest_major = 12;
constexpr int newest_major = 13;
constexpr std::uint32_t first_unknown_version = 140000;

std::string loaded_library(std::string_view prefix) {
  std::pair<std::string_view, std::string> search{prefix, ""};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    auto& [wanted, found] = *static_cast<decltype(search)*>(data);
    if (file_name(module->dlpi_name).starts_with(wanted)) found = module->dlpi_name;
    return found.empty() ? 0 : 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.second;
}

int find_driver_version() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* query = driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr;
  int version = 0;
  if (query != nullptr) reinterpret_cast<int (*)(int*)>(query)(&version);
  return version;
}

// Each ends in a slash, except "", which stands for the loader's own search.
std::vector<std::string> folders_to_search() {
  std::vector<std::string> folders;
  if (std::string runtime = loaded_library("libcudart.so"); !runtime.empty()) {
    runtime.resize(runtime.size() - file_name(runtime).size());
    folders = {runtime, runtime + "../../cuda_cupti/lib/"};  // the second is pip's layout
  }
  folders.emplace_back();
  std::vector<std::string> toolkits;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* root = std::getenv(variable)) toolkits.emplace_back(root);
  }
  toolkits.emplace_back(KERNTIME_CUDA_ROOT);
  glob_t installed{};
  if (glob("/{usr/local,opt}/cuda*", GLOB_BRACE, nullptr, &installed) == 0) {
    toolkits.insert(toolkits.end(), installed.gl_pathv, installed.gl_pathv + installed.gl_pathc);
  }
  globfree(&installed);
  for (const std::string& root : toolkits) {
    for (const char* below : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      folders.push_back(root + below);
  }
  return folders;
}

void* open_suitable(int driver_version) {
  const std::vector<std::string> folders = folders_to_search();
  const int newest =
      driver_version > 0 ? std::min(driver_version / 1000, newest_major) : newest_major;
  for (int major = newest; major >= oldest_major; --major) {
    for (const std::string& folder : folders) {
      const std::string path = folder + "libcupti.so." + std::to_string(major);
      if (void* handle = dlopen(path.c_str(), RTLD_LAZY)) return handle;
    }
  }
  return nullptr;
}

}  // namespace

std::string cupti_library::load() {
  driver_version = find_driver_version();
  std::string path = loaded_library("libcupti.so");
  const char* chosen = std::getenv("KERNTIME_CUPTI");
  if (path.empty() && chosen != nullptr) path = chosen;
  void* handle = path.empty() ? open_suitable(driver_version) : dlopen(path.c_str(), RTLD_LAZY);
  if (handle == nullptr) {
    return path.empty() ? "no libcupti.so.12 or .13 that suits the driver was found" : dlerror();
  }
#define KERNTIME_RESOLVE(function)                                           \
  function = reinterpret_cast<decltype(function)>(dlsym(handle, #function)); \
  if ((function) == nullptr) return "the library lacks " #function;
  KERNTIME_CUPTI_FUNCTIONS(KERNTIME_RESOLVE)
#undef KERNTIME_RESOLVE
  cuptiGetVersion(&version);
  return version < first_unknown_version ? ""
                                         : "the loaded one is newer than this kerntime can read";
}

const char* cupti_library::describe(CUptiResult result) const {
  const char* words = "an unknown error";
  cuptiGetResultString(result, &words);
  return words;
}

}  // namespace kerntime
