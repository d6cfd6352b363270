#include "recording/row_writer.hpp"

#include "recording/schema.hpp"

namespace kerntime::file_format {

void row_writer::front() {
  bytes_ += signature();
  compressor_.append_block(bytes_, encode(schema_of_version(version)));
}

void row_writer::strings(std::span<const std::string> all) {
  while (!all.empty()) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < all.size() && bytes < max_string_bytes; ++count)
      bytes += all[count].size() + 1;
    begin(table::strings, 0, count);
    for (const std::string_view whole : all.first(count))
      append_sized(raw_, whole.substr(0, max_string_bytes));
    compressor_.append_block(bytes_, raw_);
    all = all.subspan(count);
  }
}

void row_writer::marker(table which, std::size_t owner) {
  begin(which, owner, 0);
  compressor_.append_block(bytes_, raw_);
}

void row_writer::begin(table which, std::size_t owner, std::size_t count) {
  ++blocks_;
  raw_.clear();
  for (const u64 word : {to_word(which), u64{owner}, to_word(whole_until), u64{count}})
    append_varint(raw_, word);
}

}  // namespace kerntime::file_format
