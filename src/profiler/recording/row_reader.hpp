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
    byte_reader in = in_;  // a copy can stay in registers
    const u64 how = in.varint();
    const u64 count = count_;
    if (how == to_word(coding::differences)) {
      for (u64 i = 0, word = 0; i < count; ++i) take(i, word += unzigzag(in.varint()));
    } else {
      for (u64 i = 0; i < count; ++i) take(i, in.varint());
    }
    in_ = in;
    require(how <= to_word(coding::differences));
  }

  template <std::size_t Column, class Row>
  void fill(std::span<Row> rows) {
    using field = std::remove_reference_t<decltype(std::get<Column>(Row::fields(rows[0])))>;
    bool all_fit = true;
    each_word([&](u64 i, u64 word) {
      all_fit = from_word(word, std::get<Column>(Row::fields(rows[i]))) && all_fit;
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
