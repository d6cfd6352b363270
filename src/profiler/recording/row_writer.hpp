#pragma once

#include <bit>

#include "recording/blocks.hpp"
#include "recording/varint.hpp"

namespace kerntime::file_format {

// Turns rows into blocks, and gathers their bytes.
class row_writer {
 public:
  static constexpr std::size_t most_rows_per_block = 8192;

  // The signature and the schema.
  void front();

  template <class Rows>
  void rows(table which, std::size_t owner, const Rows& all) {
    constexpr std::size_t columns = column_count<typename Rows::value_type>;
    for (std::size_t at = 0; at < all.size(); at += most_rows_per_block) {
      const auto some = std::span(all).subspan(at, std::min(all.size() - at, most_rows_per_block));
      begin(which, owner, some.size());
      append_varint(raw_, columns);
      [&]<std::size_t... Column>(std::index_sequence<Column...>) {
        (append_column<Column>(some), ...);
      }
      (std::make_index_sequence<columns>{});
      compressor_.append_block(bytes_, raw_);
    }
  }

  template <class Row>
  void row(table which, std::size_t owner, const Row& one) {
    rows(which, owner, std::span(&one, 1));
  }

  void strings(std::span<const std::string> all);
  // For a table that has no columns.
  void marker(table which, std::size_t owner = 0);

  std::size_t size() const { return bytes_.size(); }
  // How many it has written in all, apart from the schema.
  std::size_t blocks() const { return blocks_; }
  std::string take() { return std::exchange(bytes_, {}); }

  // The blocks that follow promise that every row before this moment has been written.
  nanos whole_until{};

 private:
  void begin(table which, std::size_t owner, std::size_t count);

  template <std::size_t Column, class Row>
  void append_column(std::span<const Row> some) {
    const auto word = [](const Row& row) { return to_word(std::get<Column>(Row::fields(row))); };
    u64 plain_bits = 0, difference_bits = 0, previous = 0;
    for (const Row& row : some) {
      plain_bits += static_cast<u64>(std::bit_width(word(row)));
      difference_bits += static_cast<u64>(std::bit_width(zigzag(word(row) - previous)));
      previous = word(row);
    }
    const bool differences = difference_bits < plain_bits;
    append_varint(raw_, to_word(differences ? coding::differences : coding::plain));
    const std::size_t before = raw_.size();
    raw_.resize(before + some.size() * max_varint_bytes);
    char* end = &raw_[before];
    previous = 0;
    for (const Row& row : some) {
      end = put_varint(end, differences ? zigzag(word(row) - previous) : word(row));
      previous = word(row);
    }
    raw_.resize(static_cast<std::size_t>(end - raw_.data()));
  }

  block_compressor compressor_;
  std::string raw_;
  std::string bytes_;
  std::size_t blocks_ = 0;
};

}  // namespace kerntime::file_format
