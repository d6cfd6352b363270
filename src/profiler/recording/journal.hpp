#pragma once

#include <array>

#include "recording/interner.hpp"
#include "recording/row_writer.hpp"

namespace kerntime {

// Writes a recording while its run goes on, as a series of chunks. After any chunk, the bytes so
// far are a recording of the run so far.
class journal {
 public:
  journal();
  journal(const journal&) = delete;
  journal& operator=(const journal&) = delete;

  // What has been added since the last chunk. The first has the file's front before it.
  std::string next_chunk();
  std::string end();

  // Add to its strings and to the tables of the whole run. Each chunk defines what is new in those.
  recording shared;
  string_interner string{shared.strings};
  interner<frame_row> frame{shared.frames};
  interner<call_kind> call{shared.call_kinds};
  interner<op_kind> op{shared.op_kinds};

  // Add the rows of processes and threads here.
  file_format::row_writer settled;
  // These stand only until their process's row is next written.
  file_format::row_writer drafts;

 private:
  file_format::row_writer definitions_;
  std::string front_;
  std::size_t strings_written_ = 0;
  std::array<std::size_t, static_cast<std::size_t>(file_format::table::last) + 1> rows_written_{};
};

}  // namespace kerntime
