#include "model/op_facts.hpp"

#include <array>

#include "base/format.hpp"
#include "cuda/kernel_names.hpp"
#include "recording/modules.hpp"

namespace kerntime {

nanos most_added_by_tracing(const op_kind& kind, nanos duration) {
  // Measured on an H200: about 0.07 ns a block and at most 10%, and nothing for one-warp blocks.
  constexpr double most_ns_per_block = 0.1;
  constexpr double largest_share = 0.1;
  constexpr double material_share = 0.02;
  constexpr u64 fewest_blocks = 8192;

  if (kind.blocks() < fewest_blocks || u64{kind.block_x} * kind.block_y * kind.block_z <= 32)
    return 0ns;
  const nanos bound =
      std::min(rounded_nanos(most_ns_per_block * static_cast<double>(kind.blocks())),
               scaled(duration, largest_share));
  return ratio(bound, duration) >= material_share ? bound : 0ns;
}

nanos likely_added_by_tracing(const op_kind& kind, nanos duration) {
  constexpr double ns_per_block = 0.066;
  return std::min(most_added_by_tracing(kind, duration),
                  rounded_nanos(ns_per_block * static_cast<double>(kind.blocks())));
}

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
