#pragma once

#include "inject/hook.hpp"
#include "recording/records.hpp"

// Reads the calling thread's own Python frames, without the interpreter's lock and without changing
// anything. They hold still while the thread is in a C call. It knows CPython 3.9 to 3.14.
namespace kerntime::recorder {

// Call it once, while the recorder is being loaded into an interpreter.
void find_python();
bool knows_python();

// Whether a clock read that returns there is one that a script asked for.
bool is_read_by_python(address return_address);

// Equal for equal stacks, and 0 where there is none.
u64 python_stack_key();

enum class python_caller : u8 { script, library, library_being_imported };
python_caller innermost_python_caller();

// Outermost first. Call it sheltered.
void define_python_frames(thread_log& log, u32 stack);

}  // namespace kerntime::recorder
