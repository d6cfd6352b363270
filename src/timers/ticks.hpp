#pragma once

#include <cstdint>

// The scopes' clock. Where the processor's counter is steady, reading it costs a fraction of what
// the system's clock does. Neither way passes the recorder's hooks: these are not the program's
// timers.
namespace kerntime {

std::int64_t read_ticks();

// Measured against the monotonic clock, over all the time since the first read.
double nanoseconds_per_tick();

}  // namespace kerntime
