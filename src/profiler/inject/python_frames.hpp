#pragma once

#include "inject/hook.hpp"
#include "recording/records.hpp"
#include "recording/spool/python_stack.hpp"

// Reads the calling thread's own Python frames, which hold still while the thread is in a C call.
namespace kerntime::recorder {

// Call it once, while the recorder is being loaded into an interpreter.
void find_python();
bool knows_python();
const spool::python_build& known_python();
// The address of its state for this thread, or 0.
address python_thread();

// Whether a clock read that returns there is one that a script asked for.
bool is_read_by_python(address return_address);

// Equal for equal stacks, and 0 where there is none.
u64 python_stack_key();

enum class python_caller : u8 { script, library, library_being_imported };
python_caller innermost_python_caller();

// Outermost first. Call it sheltered. `with_classes` names a library's method as Linear.forward.
void define_python_frames(thread_log& log, u32 stack, bool with_classes);

}  // namespace kerntime::recorder
