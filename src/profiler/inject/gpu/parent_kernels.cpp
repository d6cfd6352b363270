// CUPTI makes no record of a kernel or graph that is launched from the GPU. But a module's call
// graph shows which of its kernels can launch one.

#include <elf.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "base/strings.hpp"
#include "inject/gpu/tracing.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

// The section is several lists of pairs of symbols, each opened by a pair of 0 and the list's kind.
struct call_graph_entry {
  std::int32_t caller, callee;
};
constexpr std::int32_t direct_calls = -1, calls_through_pointers = -3;

// Zeros past the end.
template <class Item>
Item item_in(std::string_view bytes, std::size_t index) {
  Item item{};
  if (index < bytes.size() / sizeof item)
    std::memcpy(&item, bytes.data() + index * sizeof item, sizeof item);
  return item;
}

std::string_view bytes_from(std::string_view bytes, std::size_t offset) {
  bytes.remove_prefix(std::min(offset, bytes.size()));
  return bytes;
}

std::string_view front_of(std::string_view bytes, std::size_t size) {
  return {bytes.data(), std::min(size, bytes.size())};
}

std::string_view name_at(std::string_view strings, std::size_t offset) {
  const std::string_view rest = bytes_from(strings, offset);
  return front_of(rest, rest.find('\0'));
}

struct cubin_sections {
  explicit cubin_sections(std::string_view cubin) {
    const auto file = item_in<Elf64_Ehdr>(cubin, 0);
    if (std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0) return;
    const auto header = [&](std::size_t i) {
      return item_in<Elf64_Shdr>(bytes_from(cubin, file.e_shoff), i);
    };
    const auto contents = [&](std::size_t i) {
      return front_of(bytes_from(cubin, header(i).sh_offset), header(i).sh_size);
    };
    for (std::size_t i = 0; i < file.e_shnum; ++i) {
      if (header(i).sh_type == SHT_SYMTAB)
        std::tie(symbols, strings) = std::pair(contents(i), contents(header(i).sh_link));
      if (header(i).sh_type > SHT_LOPROC &&
          name_at(contents(file.e_shstrndx), header(i).sh_name) == ".nv.callgraph")
        call_graph = contents(i);
    }
  }

  std::size_t symbol_count() const { return symbols.size() / sizeof(Elf64_Sym); }
  Elf64_Sym symbol(std::size_t i) const { return item_in<Elf64_Sym>(symbols, i); }
  std::string_view name(std::size_t i) const { return name_at(strings, symbol(i).st_name); }

  // The driver supplies these, by dynamic parallelism's names or the graphs'.
  bool is_launcher(std::size_t i) const {
    return symbol(i).st_shndx == SHN_UNDEF &&
           contains_any(name(i), {"LaunchDevice", "cudaGraphLaunch"});
  }

  std::string_view symbols, strings, call_graph;
};

void mark_callers(std::string_view call_graph, std::span<bool> launches) {
  const auto valid = [&](std::int32_t i) { return i > 0 && i < std::ssize(launches); };
  for (bool changed = true; std::exchange(changed, false);) {
    std::int32_t list = 0;
    for (std::size_t i = 0; i < call_graph.size() / sizeof(call_graph_entry); ++i) {
      const auto [caller, callee] = item_in<call_graph_entry>(call_graph, i);
      if (caller == 0) list = callee;
      const bool reaches = list == calls_through_pointers ||
                           (list == direct_calls && valid(callee) && launches[u32(callee)]);
      if (reaches && valid(caller)) changed |= !std::exchange(launches[u32(caller)], true);
    }
  }
}

}  // namespace

void write_parent_kernels(thread_log& log, std::string_view cubin) {
  const cubin_sections module(cubin);
  const std::size_t count = module.symbol_count();
  std::unique_ptr<bool[], decltype(&std::free)> launches(nullptr, std::free);
  bool any = false;
  for (std::size_t i = 0; i < count; ++i) {
    if (!module.is_launcher(i)) continue;
    if (!std::exchange(any, true)) launches.reset(static_cast<bool*>(std::calloc(count, 1)));
    if (launches) launches[i] = true;
  }
  if (!any) return;
  // Without a call graph, any of them could.
  const bool knows_which = launches && !module.call_graph.empty();
  if (knows_which) mark_callers(module.call_graph, {launches.get(), count});
  for (std::size_t i = 0; i < count; ++i) {
    if (ELF64_ST_TYPE(module.symbol(i).st_info) == STT_FUNC && (!knows_which || launches[i]))
      log.write(spool::parent_kernel{log.name(module.name(i))});
  }
}

}  // namespace kerntime::recorder
