#include "inject/redirect.hpp"

#include <cstring>
#include <tuple>
#include <utility>

#include "base/strings.hpp"

namespace kerntime::recorder {
namespace {

using word = address;
using stub_function = word(word, word, word, word, word, word, word, word, word, word, word, word);

// Enough for two copies each of MPI and CUPTI. Further functions are left as they are.
constexpr std::size_t most_hooks = 768;
constinit std::array<redirection, most_hooks> hooks{};
constinit std::size_t hook_count = 0;  // the loader's lock guards changes

template <std::size_t Index>
word stub(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,
          word l) {
  return hooks[Index].handle(hooks[Index], {a, b, c, d, e, f, g, h, i, j, k, l});
}

template <std::size_t... Index>
constexpr std::array<stub_function*, most_hooks> make_stubs(std::index_sequence<Index...> /*all*/) {
  return {stub<Index>...};
}
constexpr auto stubs = make_stubs(std::make_index_sequence<most_hooks>{});

address stub_of(const redirection& hook) {
  return reinterpret_cast<address>(stubs[static_cast<std::size_t>(&hook - hooks.data())]);
}

// Two names for one function share a stub, as does a library that is loaded again in its old place.
redirection* hook_on(address original) {
  const auto found = std::ranges::find(redirections(), original, &redirection::original);
  return found != redirections().end() ? &*found : nullptr;
}

}  // namespace

address redirection::forward(const call_words& words) const {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return std::apply(reinterpret_cast<stub_function*>(target.load()), words);
}

std::span<redirection> redirections() { return std::span(hooks).first(hook_count); }

void redirect_exports(const elf_image& library, redirection::handler* (*choose)(std::string_view)) {
  library.each_export([&](const elf_image::symbol& symbol, const char* name) {
    redirection::handler* handle = choose(name);
    if (handle == nullptr || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
    const address original = library.base() + symbol.st_value;
    redirection* hook = hook_on(original);
    if (hook == nullptr && hook_count == hooks.size()) return;
    if (hook == nullptr) hook = &hooks[hook_count++];
    hook->handle = handle;
    hook->name = name;
    hook->target = hook->original = original;
    library.overwrite(symbol.st_value, stub_of(*hook) - library.base());
  });
}

void redirect_imports(const elf_image& module) {
  module.each_import([&](const address& bound, std::string_view name) {
    if (!starts_with_any(name, {"MPI_", "PMPI_", "cupti"})) return;
    if (const redirection* hook = hook_on(bound)) module.overwrite(bound, stub_of(*hook));
  });
}

}  // namespace kerntime::recorder
