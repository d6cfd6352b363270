#pragma once

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace kerntime {

// A program or library as the loader has mapped it. Nothing here allocates or takes a lock.
class elf_image {
 public:
  using address = std::uintptr_t;
  using segment = ElfW(Phdr);
  using symbol = ElfW(Sym);

  elf_image() = default;
  explicit elf_image(const dl_phdr_info& module)
      : base_(module.dlpi_addr), segments_(module.dlpi_phdr, module.dlpi_phnum) {}

  address base() const { return base_; }
  std::span<const segment> segments() const { return segments_; }

  template <class Value>
  static const Value* at(address place) {
    return reinterpret_cast<const Value*>(place);  // NOLINT(performance-no-int-to-ptr)
  }

  // The entry of its dynamic section with this tag, or null.
  const ElfW(Dyn) * entry(ElfW(Sxword) tag) const {
    for (const segment& part : segments_) {
      if (part.p_type != PT_DYNAMIC) continue;
      for (auto* one = at<ElfW(Dyn)>(base_ + part.p_vaddr); one->d_tag != DT_NULL; ++one) {
        if (one->d_tag == tag) return one;
      }
    }
    return nullptr;
  }

  // The first eight bytes of the linker's name for this build of it, or 0.
  std::uint64_t build_id() const {
    std::uint64_t front = 0;
    for (const segment& part : segments_) {
      if (part.p_type != PT_NOTE || part.p_align > 4) continue;
      for (address offset = 0; offset + sizeof(ElfW(Nhdr)) <= part.p_memsz;) {
        const auto* note = at<ElfW(Nhdr)>(base_ + part.p_vaddr + offset);
        const address content = offset + sizeof *note + (address{note->n_namesz} + 3) / 4 * 4;
        offset = content + (address{note->n_descsz} + 3) / 4 * 4;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            note->n_descsz >= sizeof front && offset <= part.p_memsz)
          __builtin_memcpy(&front, at<char>(base_ + part.p_vaddr + content), sizeof front);
      }
    }
    return front;
  }

  // Calls visit(symbol, name) for each symbol that it exports, or only for `wanted`.
  void each_export(auto visit, std::string_view wanted = {}) const {
    const auto* hashes = table<std::uint32_t>(DT_GNU_HASH);
    if (hashes == nullptr || hashes[0] == 0) return;
    const std::uint32_t first_symbol = hashes[1];
    std::span buckets(hashes + 4 + hashes[2] * (sizeof(address) / 4), hashes[0]);
    const std::uint32_t* chains = buckets.data() + buckets.size();
    if (!wanted.empty()) {
      std::uint32_t hash = 5381;
      for (const char c : wanted) hash = hash * 33 + static_cast<unsigned char>(c);
      buckets = buckets.subspan(hash % buckets.size(), 1);
    }
    const auto* symbols = table<symbol>(DT_SYMTAB);
    const auto* strings = table<char>(DT_STRTAB);
    for (std::uint32_t i : buckets) {
      for (bool last = i == 0; !last; last = (chains[i++ - first_symbol] & 1) != 0) {
        const char* name = strings + symbols[i].st_name;
        if (symbols[i].st_shndx != SHN_UNDEF && (wanted.empty() || wanted == name))
          visit(symbols[i], name);
      }
    }
  }

  bool exports(std::string_view name) const {
    bool found = false;
    each_export([&](const symbol&, const char*) { found = true; }, name);
    return found;
  }

  // Calls visit(word, name) for each word that the loader fills with some symbol's address.
  void each_import(auto visit) const {
    const auto* symbols = table<symbol>(DT_SYMTAB);
    const auto* strings = table<char>(DT_STRTAB);
    for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
      if (entry(start) == nullptr || entry(size) == nullptr) continue;
      for (const ElfW(Rela) & one :
           std::span(table<ElfW(Rela)>(start), entry(size)->d_un.d_val / sizeof(ElfW(Rela)))) {
        if (const auto index = ELF64_R_SYM(one.r_info); index != 0 && one.r_offset % 8 == 0)
          visit(*at<address>(base_ + one.r_offset), strings + symbols[index].st_name);
      }
    }
  }

  // Changes one of its words, though the page be read-only. False if the system forbids that.
  bool overwrite(const address& word, address value) const {
    const address page_bytes = getauxval(AT_PAGESZ);
    const address offset = reinterpret_cast<address>(&word) - base_;
    const address page = offset & -page_bytes;
    int rights = PROT_NONE;
    bool sealed = false;
    for (const segment& part : segments_) {
      if (part.p_type == PT_LOAD && offset - part.p_vaddr < part.p_memsz) {
        rights = PROT_READ | ((part.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                 ((part.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
      }
      sealed |= part.p_type == PT_GNU_RELRO && page >= (part.p_vaddr & -page_bytes) &&
                page + page_bytes <= part.p_vaddr + part.p_memsz;
    }
    if (sealed) rights = PROT_READ;
    if (rights == PROT_NONE ||
        syscall(SYS_mprotect, base_ + page, page_bytes, rights | PROT_WRITE) != 0)
      return false;
    __atomic_store_n(const_cast<address*>(&word), value, __ATOMIC_RELEASE);
    syscall(SYS_mprotect, base_ + page, page_bytes, rights);
    return true;
  }

 private:
  // The loader adds the base to these entries, unless the dynamic section is read-only.
  template <class Value>
  const Value* table(ElfW(Sxword) tag) const {
    const auto* found = entry(tag);
    if (found == nullptr) return nullptr;
    return at<Value>(found->d_un.d_ptr + (found->d_un.d_ptr < base_ ? base_ : 0));
  }

  address base_ = 0;
  std::span<const segment> segments_;
};

}  // namespace kerntime
