#include "cupti/library.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <cstdlib>
#include <optional>
#include <vector>

#include "base/elf_image.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

// The versions whose record layouts are known to agree in the fields that kerntime reads.
constexpr int oldest_major = 12;
constexpr int newest_major = 13;
constexpr std::uint32_t first_unknown_version = 140000;

// The first module for which wanted(module) holds.
std::optional<dl_phdr_info> find_module(auto wanted) {
  std::pair<decltype(wanted)&, std::optional<dl_phdr_info>> search{wanted, {}};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    auto& [holds, found] = *static_cast<decltype(search)*>(data);
    if (holds(*module)) found = *module;
    return found ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.second;
}

std::string loaded_library(std::string_view prefix) {
  const auto found = find_module(
      [&](dl_phdr_info& module) { return file_name(module.dlpi_name).starts_with(prefix); });
  return found ? found->dlpi_name : "";
}

const link_map& map_of(void* handle) {
  link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &map);
  return *map;
}

// The loader would give this copy to any later module that asks for its name, though that module
// brought a newer one and needs its functions. So it is left known by its path alone.
void* open_unlisted(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY);
  if (handle != nullptr && !contains(name, "/")) {  // the loader remembers what it was asked for
    const std::string path = map_of(handle).l_name;
    dlclose(handle);
    handle = dlopen(path.c_str(), RTLD_LAZY);
  }
  if (handle == nullptr) return nullptr;
  const ElfW(Addr) base = map_of(handle).l_addr;
  if (const auto module = find_module([&](dl_phdr_info& m) { return m.dlpi_addr == base; })) {
    const elf_image image(*module);
    if (const auto* soname = image.entry(DT_SONAME))
      image.overwrite(soname->d_un.d_val, soname->d_un.d_val + 1);  // "ibcupti.so.13"
  }
  return handle;
}

void* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

int find_driver_version() {
  void* query = driver_function("cuDriverGetVersion");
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
      if (void* handle = open_unlisted(path)) return handle;
    }
  }
  return nullptr;
}

}  // namespace

bool is_cupti_loaded() {
  return find_module([](dl_phdr_info& module) {
           return elf_image(module).exports("cuptiActivityRegisterCallbacks");
         })
      .has_value();
}

std::string cupti_library::load() {
  driver_version = find_driver_version();
  const char* chosen = std::getenv("KERNTIME_CUPTI");
  if (const std::string loaded = loaded_library("libcupti.so"); !loaded.empty()) {
    handle = dlopen(loaded.c_str(), RTLD_LAZY);
  } else if (chosen != nullptr && *chosen != '\0') {
    handle = open_unlisted(chosen);
  } else if (handle = open_suitable(driver_version); handle == nullptr) {
    return "no libcupti.so.12 or .13 that suits the driver was found";
  }
  if (handle == nullptr) return dlerror();
  base = map_of(handle).l_addr;
  cuptiFinalize = reinterpret_cast<decltype(cuptiFinalize)>(dlsym(handle, "cuptiFinalize"));
  cuptiActivityEnableAndDump = reinterpret_cast<decltype(cuptiActivityEnableAndDump)>(
      dlsym(handle, "cuptiActivityEnableAndDump"));
#define KERNTIME_RESOLVE(function)                                           \
  function = reinterpret_cast<decltype(function)>(dlsym(handle, #function)); \
  if ((function) == nullptr) return "the library lacks " #function;
  KERNTIME_CUPTI_FUNCTIONS(KERNTIME_RESOLVE)
#undef KERNTIME_RESOLVE
#define KERNTIME_RESOLVE(function) \
  function = reinterpret_cast<decltype(function)>(driver_function(#function));
  KERNTIME_DRIVER_FUNCTIONS(KERNTIME_RESOLVE)
#undef KERNTIME_RESOLVE
  cuptiGetVersion(&version);
  return version < first_unknown_version ? ""
                                         : "the loaded one is newer than this kerntime can read";
}

void* cupti_library::find(const char* name) const { return dlsym(handle, name); }

const char* cupti_library::describe(CUptiResult result) const {
  const char* words = "an unknown error";
  cuptiGetResultString(result, &words);
  return words;
}

}  // namespace kerntime
