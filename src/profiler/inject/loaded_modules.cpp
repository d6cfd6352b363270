#include "inject/loaded_modules.hpp"

#include <climits>
#include <cstddef>
#include <cstring>

#include "base/integers.hpp"
#include "inject/next.hpp"
#include "recording/modules.hpp"

namespace kerntime::recorder {
namespace {

// Only the pages that are used take memory. Code in further modules gets no frames.
constinit std::array<loaded_module, 8192> modules{};
constinit std::array<char, 1 << 20> paths{};
constinit std::atomic<std::size_t> module_count{0};
constinit std::size_t path_bytes = 0;
// The loader's counts, which only say that something changed: with dlmopen they may also fall.
constinit std::atomic<unsigned long long> loads{0}, unloads{0};
constinit std::atomic<u64> generation{0};  // rises at each update that follows an unload
constinit std::array<std::atomic<address>, 1024> verdicts{};  // address, then one bit

// The loader keeps a relative path as it was given, and the program may later change its folder.
const char* keep_path(std::string_view given) {
  if (path_bytes + PATH_MAX + given.size() + 2 > paths.size()) return nullptr;
  char* const kept = &paths[path_bytes];
  char* end = kept;
  if (!given.empty() && !given.starts_with('/') && !given.starts_with("linux-vdso") &&
      syscall(SYS_getcwd, kept, PATH_MAX) > 0) {
    end += std::strlen(kept);
    *end++ = '/';
  }
  *std::copy(given.begin(), given.end(), end) = '\0';
  path_bytes += std::strlen(kept) + 1;
  return kept;
}

std::array<elf_image::segment, 2> outline_of(const elf_image& image) {
  std::array<elf_image::segment, 2> outline{};
  auto& [code, tables] = outline;
  for (const elf_image::segment& part : image.segments()) {
    if (part.p_type == PT_GNU_EH_FRAME) tables = part;
    if (part.p_type != PT_LOAD || (part.p_flags & PF_X) == 0) continue;
    if (code.p_type == PT_NULL) code = part;
    code.p_memsz = part.p_vaddr + part.p_memsz - code.p_vaddr;
  }
  return outline;
}

struct update {
  bool first;
  std::size_t cursor = 0;  // the loader's order is mostly the list's
  unsigned long long loads = 0, unloads = 0;
  u64 generation = 0;

  loaded_module* find(const dl_phdr_info& wanted) {
    for (std::size_t tried = 0; tried < module_count; ++tried) {
      loaded_module& known = modules[cursor++ % module_count];
      if (known.image.base() != wanted.dlpi_addr ||
          !std::string_view(known.path).ends_with(wanted.dlpi_name))
        continue;
      if (is_loaded(known)) return &known;
      const auto outline = outline_of(elf_image(wanted));
      if (std::memcmp(&outline, &known.outline, sizeof outline) != 0 ||
          elf_image(wanted).build_id() != known.build)
        continue;
      known.image = elf_image(wanted);
      known.is_new = true;  // loaded again
      return &known;
    }
    return nullptr;
  }

  // The loader's lock keeps two updates apart.
  void visit(const dl_phdr_info& module) {
    if (loaded_module* known = find(module)) {
      known->seen_in = generation;
    } else if (module_count < modules.size()) {
      loaded_module& added = modules[module_count];
      added.path = keep_path(module.dlpi_name);
      if (added.path == nullptr) return;
      added.image = elf_image(module);
      added.outline = outline_of(added.image);
      added.build = added.image.build_id();
      added.keeps_own_time = keeps_own_time(added.path);
      added.from_start = first;
      added.is_new = true;
      added.seen_in = generation;
      ++module_count;
    }
  }
};

}  // namespace

bool is_loaded(const loaded_module& module) { return module.seen_in >= generation; }

void update_loaded_modules() {
  update progress{module_count == 0};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    auto& state = *static_cast<update*>(data);
    state.loads = module->dlpi_adds;
    state.unloads = module->dlpi_subs;
    if (state.loads == loads && state.unloads == unloads) return 1;
    if (state.cursor == 0) state.generation = generation + (state.unloads != unloads ? 1 : 0);
    state.visit(*module);
    return 0;
  };
  next_dl_iterate_phdr.address()(visit, &progress);
  loads = progress.loads;
  if (progress.generation <= generation) return;
  generation = progress.generation;
  unloads = progress.unloads;
  for (std::atomic<address>& verdict : verdicts) verdict.store(0, std::memory_order_relaxed);
}

std::span<loaded_module> listed_modules() { return std::span(modules).first(module_count); }

[[gnu::noinline]] const loaded_module* module_at(address code) {
  for (const loaded_module& module : listed_modules()) {
    const elf_image::segment& text = module.outline[0];
    if (code - module.image.base() - text.p_vaddr < text.p_memsz && is_loaded(module))
      return &module;
  }
  return nullptr;
}

bool reads_for_itself(address code) {
  auto& verdict = verdicts[(code * 0x9e3779b97f4a7c15 >> 32) % verdicts.size()];
  address known = verdict.load(std::memory_order_relaxed);
  if (known >> 1 != code) {
    const loaded_module* module = module_at(code);
    known = code << 1 | address{module != nullptr && module->keeps_own_time};
    verdict.store(known, std::memory_order_relaxed);
  }
  return (known & 1) != 0;
}

// Not exported. The unwinder that is linked in calls this where glibc is older than 2.35, and must
// not take the loader's lock. The short size keeps it from using a cache that the lock would guard.
extern "C" [[gnu::used]] int dl_iterate_phdr(visit_module* visit, void* data) {
  if (!this_thread.unwinding) return next_dl_iterate_phdr.address()(visit, data);
  for (const loaded_module& module : listed_modules()) {
    if (!is_loaded(module)) continue;
    dl_phdr_info outline{};
    outline.dlpi_addr = module.image.base();
    outline.dlpi_name = module.path;
    outline.dlpi_phdr = module.outline.data();
    outline.dlpi_phnum = static_cast<ElfW(Half)>(module.outline.size());
    if (const int result = visit(&outline, offsetof(dl_phdr_info, dlpi_adds), data)) return result;
  }
  return 0;
}

}  // namespace kerntime::recorder
