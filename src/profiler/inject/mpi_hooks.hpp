#pragma once

#include "inject/hook.hpp"
#include "inject/loaded_modules.hpp"

// Times the MPI calls that can wait for other ranks. Without this, a rank that waits would look as
// busy as the one that it waits for. No MPI header is used, since the implementations' types
// differ.
namespace kerntime::recorder {

// False if this new module is no MPI.
bool hook_mpi(const elf_image& library);

// Whether a hook was reached from within one of those calls.
bool is_inside_mpi(call_site site);

}  // namespace kerntime::recorder
