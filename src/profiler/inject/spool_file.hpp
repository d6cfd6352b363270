#pragma once

#include "recording/spool/layout.hpp"

// Claims and maps parts of the spool's file. The file is opened once, while the recorder is being
// loaded. Later mappings grow out of earlier ones, so no descriptor is needed that the program
// could close, reuse or notice.
namespace kerntime::recorder {

// Null if there is no such spool on this machine.
spool::control* map_control(const char* folder);

struct claimed_part {
  spool::part_header* part;  // zeroed, apart from its size and offset
  cut_reason refusal;        // why it is null, if it is
};

// Reaching the new part is quickest from a recent one, which `near` is unless it is null.
claimed_part claim_part(const char* folder, spool::control& control, std::size_t bytes,
                        spool::part_header* near);
void unmap_part(spool::part_header* part);

// Tells the launcher to watch for this process's end.
void announce_process(const char* folder);

// Private memory. Null if there is none.
void* zeroed_pages(std::size_t bytes);

}  // namespace kerntime::recorder
