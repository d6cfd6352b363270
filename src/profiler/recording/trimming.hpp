#pragma once

#include "recording/slice.hpp"

// A journal's rows were written before it was known when their process would end, and which
// stretches of it would count. These cut them to that.
namespace kerntime {

void trim_to_windows(recording& recorded);
void trim_to_windows(slice& rows, const recording& recorded);

}  // namespace kerntime
