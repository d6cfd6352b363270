#pragma once

#include <functional>

#include "recording/row_writer.hpp"
#include "recording/slice.hpp"

namespace kerntime {

// Writes a recording that is known in full. Its rows go out in order of time, so that any front
// part of the file is a front part of the run.
class recording_writer {
 public:
  using sink = std::function<void(std::string_view)>;

  recording_writer(const recording& recorded, sink write);

  // Give it every slice, in order.
  void add(const slice& rows);
  void end();

 private:
  const recording& recorded_;
  sink write_;
  file_format::row_writer blocks_;
  std::vector<u32> calls_written_;  // by thread
};

}  // namespace kerntime
