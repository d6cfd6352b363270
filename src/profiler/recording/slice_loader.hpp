#pragma once

#include "recording/stored_run.hpp"

namespace kerntime {

// A call that crosses an end of `span` brings in what surrounds it, but from little further than
// `limit`.
slice load_slice(const stored_run& stored, interval span, interval limit = all_time);

}  // namespace kerntime
