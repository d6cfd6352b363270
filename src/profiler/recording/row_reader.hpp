#pragma once

#include "recording/blocks.hpp"
#include "recording/schema.hpp"

namespace kerntime::file_format {

// The rows of one block. It throws if the block does not hold what it says.
class row_reader {
 public:
  row_reader(std::string_view block, const reading_plan& plan, const std::string& path)
      : in_(block), path_(path) {
    const auto stored = plan.tables.find(in_.varint());
    owner = in_.varint();
    in_.require(from_word(in_.varint(), whole_until) && whole_until >= 0ns);
    count_ = in_.varint();
    require(stored != plan.tables.end());
    stored_ = &stored->second;
    which = stored_->which;
  }

  template <class Row>
  void append_to(std::vector<Row>& rows) {
    require(in_.varint() == stored_->columns.size() &&
            count_ <= in_.remaining() * max_expansion / sizeof(Row));
    rows.resize(rows.size() + count_);
    for (const std::optional<std::size_t> field : stored_->columns) {
      if (!field) each_word([](u64, u64) {});
      [&]<std::size_t... Column>(std::index_sequence<Column...>) {
        ((field == Column ? fill<Column>(std::span(rows).last(count_)) : void()), ...);
      }
      (std::make_index_sequence<column_count<Row>>{});
    }
    require(in_.remaining() == 0);
  }

  void append_to(std::vector<std::string>& strings) {
    for (u64 i = 0; i < count_ && in_.ok(); ++i) strings.emplace_back(in_.sized_bytes());
    require(in_.remaining() == 0);
  }

  template <class Row>
  Row only_row() {
    std::vector<Row> rows;
    append_to(rows);
    require(rows.size() == 1);
    return rows[0];
  }

  void require(bool holds) const {
    if (!holds || !in_.ok()) damaged(path_, "a block does not hold what it says");
  }

  std::optional<table> which;  // nothing for a table that is not known
  u64 owner = 0;
  nanos whole_until{};

 private:
  void each_word(auto take) {
    const u64 how = in_.varint();
    if (how == to_word(coding::differences)) {
      each_varint(
          [take, word = u64{0}](u64 i, u64 coded) mutable { take(i, word += unzigzag(coded)); });
    } else {
      each_varint(take);
    }
    require(how <= to_word(coding::differences));
  }

  void each_varint(auto take) {
    byte_reader in = in_;  // a copy can stay in registers
    for (u64 i = 0, count = count_; i < count;) {
      const u64 group_end = std::min(i + 8, count);
      if (std::optional<u64> bytes = group_end == i + 8 ? in.eight_small() : std::nullopt) {
#pragma GCC unroll 8
        for (u64 at = 0; at < 8; ++at) take(i + at, *bytes >> (8 * at) & 0x7f);
        i = group_end;
      }
      for (; i < group_end; ++i) take(i, in.varint());
    }
    in_ = in;
  }

  template <std::size_t Column, class Row>
  void fill(std::span<Row> rows) {
    using field = std::remove_reference_t<decltype(std::get<Column>(Row::fields(rows[0])))>;
    bool all_fit = true;
    each_word([&all_fit, rows](u64 i, u64 word) {
      if (!from_word(word, std::get<Column>(Row::fields(rows[i])))) all_fit = false;
    });
    if (!all_fit && std::is_enum_v<field>)
      too_new(path_, "holds a kind of record that this kerntime does not know");
    require(all_fit);
  }

  byte_reader in_;
  const std::string& path_;
  const stored_table* stored_ = nullptr;
  u64 count_ = 0;
};

}  // namespace kerntime::file_format
