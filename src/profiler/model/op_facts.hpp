#pragma once

#include "recording/recording.hpp"

// What follows from a kernel's, copy's or memset's description alone.
namespace kerntime {

// Whether a script's library loads code that it has just compiled or unpacked, as opposed to the
// runtime loading a kernel at its first launch.
bool loads_compiled_code(const recording& recorded, const call_kind& load);

// XLA compiles and tunes on other threads, but marks the stretch on the one that waits for them.
inline bool marks_compiling(std::string_view range) { return range.starts_with("TSL:XlaCompile:"); }

// "to GPU, pageable", "memset".
std::string transfer_name(op_type type, direction way, host_memory memory);

// A kernel's readable name, or "copy to GPU, pinned".
std::string op_name(const recording& recorded, const op_kind& kind);

// "GPU 0, stream 7".
std::string stream_name(u32 device, u32 stream);

}  // namespace kerntime
