#include "model/op_facts.hpp"

#include <array>

#include "base/format.hpp"
#include "cuda/kernel_names.hpp"
#include "recording/modules.hpp"

namespace kerntime {

bool loads_compiled_code(const recording& recorded, const call_kind& load) {
  for (stack_id at = load.stack; at != 0; at = recorded.frames[at].caller) {
    const std::string_view module = file_name(recorded.strings[recorded.frames[at].module]);
    if (!starts_with_any(module, {"libcuda.so", "libcupti"})) return !is_cuda_core(module);
  }
  return false;
}

std::string transfer_name(op_type type, direction way, host_memory memory) {
  static constexpr std::array ways{"copy",       "to GPU",      "to host",
                                   "within GPU", "within host", "between GPUs"};
  static constexpr std::array memories{"", ", pageable", ", pinned", ", managed"};
  if (type == op_type::memset) return "memset";
  return text("{}{}", ways[static_cast<std::size_t>(way)],
              memories[static_cast<std::size_t>(memory)]);
}

std::string stream_name(u32 device, u32 stream) {
  return text("GPU {}, stream {}", device, stream);
}

std::string op_name(const recording& recorded, const op_kind& kind) {
  if (kind.type == op_type::kernel) return readable_name(recorded.strings[kind.name]);
  const bool has_way = kind.type == op_type::copy && kind.way != direction::none;
  return (has_way ? "copy " : "") + transfer_name(kind.type, kind.way, kind.memory);
}

}  // namespace kerntime
