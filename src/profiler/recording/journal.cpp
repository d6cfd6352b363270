#include "recording/journal.hpp"

namespace kerntime {

using file_format::table;

journal::journal() {
  definitions_.front();
  front_ = definitions_.take();
}

std::string journal::next_chunk() {
  definitions_.strings(
      std::span(shared.strings).subspan(std::exchange(strings_written_, shared.strings.size())));
  definitions_.row(table::run, 0, shared.run);
  file_format::each_run_table(std::as_const(shared), [&](table which, const auto& rows) {
    std::size_t& written = rows_written_[static_cast<std::size_t>(which)];
    definitions_.rows(which, 0, std::span(rows).subspan(std::exchange(written, rows.size())));
  });
  if (drafts.size() > 0) settled.marker(table::drafts);
  const std::string body = definitions_.take() + settled.take() + drafts.take();
  definitions_.row(table::chunks, 0, chunk_row{body.size()});
  return std::exchange(front_, {}) + definitions_.take() + body;
}

std::string journal::end() {
  definitions_.marker(table::end, definitions_.blocks() + settled.blocks() + drafts.blocks());
  return definitions_.take();
}

}  // namespace kerntime
