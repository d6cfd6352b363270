// kerntime's own NVTX entry point. It works before CUDA starts, where CUPTI 13.0's would crash.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <bit>
#include <cstdlib>
#include <new>

#include "base/short_text.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

using spool::mark_type;

// Enough for any name that is worth reading.
class range_name : public short_text<256> {
 public:
  range_name() = default;
  explicit range_name(const char* characters) { append(characters); }
  explicit range_name(const wchar_t* characters) { append(characters); }

  range_name(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
    if (domain != nullptr) {
      append(reinterpret_cast<const char*>(domain));
      append(":");
    }
    const int type = attributes != nullptr ? attributes->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_ASCII) append(attributes->message.ascii);
    if (type == NVTX_MESSAGE_TYPE_UNICODE) append(attributes->message.unicode);
    if (type == NVTX_MESSAGE_TYPE_REGISTERED) {
      append(reinterpret_cast<const char*>(attributes->message.registered));
    }
  }

 private:
  void append(const char* characters) {
    for (; characters != nullptr && *characters != '\0'; ++characters)
      add_byte(static_cast<u8>(*characters));
  }
  void append(const wchar_t* characters) {
    for (; characters != nullptr && *characters != L'\0'; ++characters)
      add_as_utf8(std::bit_cast<u32>(*characters));
  }
};

constinit std::atomic<u64> last_range{0};

// Each domain has its own depth. A place is free again when its ranges have all ended.
struct open_ranges {
  nvtxDomainHandle_t domain;
  int depth;
};
constinit thread_local std::array<open_ranges, 16> open_by_domain{};

int& depth_in(nvtxDomainHandle_t domain) {
  auto place = std::ranges::find_if(
      open_by_domain, [&](open_ranges open) { return open.depth > 0 && open.domain == domain; });
  if (place == open_by_domain.end())
    place = std::ranges::min_element(open_by_domain, {}, &open_ranges::depth);
  place->domain = domain;
  return place->depth;
}

void write_mark(mark_type type, u64 key, const range_name& name = {}) {
  const entry_guard guard;
  const nanos moment = now();
  thread_log* log = guard && is_traced(moment) ? thread_log::current() : nullptr;
  if (log == nullptr) return;
  log->write(spool::mark{moment, type, key, name.view().empty() ? 0 : log->name(name.view()),
                         window_number()});
}

int push(nvtxDomainHandle_t domain, const range_name& name) {
  write_mark(mark_type::range_push, reinterpret_cast<std::uintptr_t>(domain), name);
  return depth_in(domain)++;
}

int pop(nvtxDomainHandle_t domain) {
  write_mark(mark_type::range_pop, reinterpret_cast<std::uintptr_t>(domain));
  int& depth = depth_in(domain);
  return depth > 0 ? --depth : -1;
}

nvtxRangeId_t start(const range_name& name) {
  const u64 id = ++last_range;
  write_mark(mark_type::range_start, id, name);
  return id;
}

void end(nvtxRangeId_t id) { write_mark(mark_type::range_end, id); }

struct kept_name {
  range_name name;
  kept_name* next;
};

// A domain's or registered string's handle is the address of its text, kept for the process's life.
// There is no lock for a forked child to inherit. Null, the default domain, if memory has run out.
const char* kept_text(const range_name& name) {
  static constinit std::array<std::atomic<kept_name*>, 1024> lists{};
  auto& list = lists[std::hash<std::string_view>{}(name.view()) % lists.size()];
  const entry_guard guard;
  for (kept_name* first = list;;) {
    for (const kept_name* known = first; known != nullptr; known = known->next) {
      if (known->name.view() == name.view()) return known->name.view().data();
    }
    void* memory = std::malloc(sizeof(kept_name));
    if (memory == nullptr) return nullptr;
    auto* added = new (memory) kept_name{name, first};
    if (list.compare_exchange_strong(first, added)) return added->name.view().data();
    std::free(memory);
  }
}

template <class Handle>
Handle handle_of(const range_name& name) {
  return reinterpret_cast<Handle>(const_cast<char*>(kept_text(name)));
}

class function_table {
 public:
  function_table(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) size_ = 0;
  }

  void set(unsigned id, auto function) const {
    if (id < size_ && table_[id] != nullptr)
      *table_[id] = reinterpret_cast<NvtxFunctionPointer>(+function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

using attributes = const nvtxEventAttributes_t*;
using domain = nvtxDomainHandle_t;

void connect_default_domain(const function_table& table) {
  table.set(NVTX_CBID_CORE_RangePushA, [](const char* n) { return push(nullptr, range_name(n)); });
  table.set(NVTX_CBID_CORE_RangePushW,
            [](const wchar_t* n) { return push(nullptr, range_name(n)); });
  table.set(NVTX_CBID_CORE_RangePushEx, [](attributes a) { return push(nullptr, {nullptr, a}); });
  table.set(NVTX_CBID_CORE_RangePop, [] { return pop(nullptr); });
  table.set(NVTX_CBID_CORE_RangeStartA, [](const char* n) { return start(range_name(n)); });
  table.set(NVTX_CBID_CORE_RangeStartW, [](const wchar_t* n) { return start(range_name(n)); });
  table.set(NVTX_CBID_CORE_RangeStartEx, [](attributes a) { return start({nullptr, a}); });
  table.set(NVTX_CBID_CORE_RangeEnd, end);
}

void connect_named_domains(const function_table& table) {
  using string = nvtxStringHandle_t;
  table.set(NVTX_CBID_CORE2_DomainRangePushEx, [](domain d, attributes a) {
    return push(d, {d, a});
  });
  table.set(NVTX_CBID_CORE2_DomainRangePop, pop);
  table.set(NVTX_CBID_CORE2_DomainRangeStartEx, [](domain d, attributes a) {
    return start({d, a});
  });
  table.set(NVTX_CBID_CORE2_DomainRangeEnd, [](domain, nvtxRangeId_t id) { end(id); });
  table.set(NVTX_CBID_CORE2_DomainCreateA,
            [](const char* n) { return handle_of<domain>(range_name(n)); });
  table.set(NVTX_CBID_CORE2_DomainCreateW,
            [](const wchar_t* n) { return handle_of<domain>(range_name(n)); });
  table.set(NVTX_CBID_CORE2_DomainRegisterStringA,
            [](domain, const char* n) { return handle_of<string>(range_name(n)); });
  table.set(NVTX_CBID_CORE2_DomainRegisterStringW,
            [](domain, const wchar_t* n) { return handle_of<string>(range_name(n)); });
}

}  // namespace

KERNTIME_HOOK int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || !attached()) return 0;
  connect_default_domain({*callbacks, NVTX_CB_MODULE_CORE});
  connect_named_domains({*callbacks, NVTX_CB_MODULE_CORE2});
  return 1;
}

}  // namespace kerntime::recorder
