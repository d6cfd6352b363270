#include <zstd.h>

#include <array>
#include <bit>
#include <functional>

#include "base/error.hpp"
#include "base/format.hpp"
#include "recording/file.hpp"
#include "recording/schema.hpp"
#include "recording/varint.hpp"

namespace kerntime {
namespace {

using namespace file_format;
static_assert(std::endian::native == std::endian::little, "headers are written as they lie");

constexpr std::size_t most_rows_per_block = 16384;

template <std::size_t Column, class Row>
void append_column(std::string& out, std::span<const Row> rows) {
  const auto word = [](const Row& row) { return to_word(std::get<Column>(Row::fields(row))); };
  u64 plain_bits = 0, difference_bits = 0, previous = 0;
  for (const Row& row : rows) {
    plain_bits += static_cast<u64>(std::bit_width(word(row)));
    difference_bits += static_cast<u64>(std::bit_width(zigzag(word(row) - previous)));
    previous = word(row);
  }
  const bool differences = difference_bits < plain_bits;
  append_varint(out, to_word(differences ? coding::differences : coding::plain));
  previous = 0;
  for (const Row& row : rows) {
    append_varint(out, differences ? zigzag(word(row) - previous) : word(row));
    previous = word(row);
  }
}

class block_writer {
 public:
  explicit block_writer(output& file) : file_(file) {
    ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
    file_.write(magic);
    file_.write({reinterpret_cast<const char*>(&version), sizeof version});
    raw_ = encode(schema_of_version(version));
    finish();
  }

  // The blocks that follow promise that every row before this moment has been written.
  void whole_until(nanos moment) { whole_until_ = moment; }

  template <class Row>
  void rows(table which, std::size_t owner, std::span<const Row> all) {
    constexpr std::size_t columns = column_count<Row>;
    while (!all.empty()) {
      const auto some = all.first(std::min(all.size(), most_rows_per_block));
      begin(which, owner, some.size());
      append_varint(raw_, columns);
      [&]<std::size_t... Column>(std::index_sequence<Column...>) {
        (append_column<Column>(raw_, some), ...);
      }
      (std::make_index_sequence<columns>{});
      finish();
      all = all.subspan(some.size());
    }
  }

  void strings(std::span<const std::string> all) {
    while (!all.empty()) {
      std::size_t count = 0;
      for (std::size_t bytes = 0; count < all.size() && bytes < max_string_bytes; ++count) {
        bytes += all[count].size() + 1;
      }
      begin(table::strings, 0, count);
      for (const std::string_view whole : all.first(count))
        append_sized(raw_, whole.substr(0, max_string_bytes));
      finish();
      all = all.subspan(count);
    }
  }

  void end() {
    begin(table::end, 0, 0);
    finish();
  }

 private:
  void begin(table which, std::size_t owner, std::size_t count) {
    raw_.clear();
    for (const u64 word : {to_word(which), u64{owner}, to_word(whole_until_), u64{count}}) {
      append_varint(raw_, word);
    }
  }

  void finish() {
    stored_.assign(ZSTD_compressBound(raw_.size()), '\0');
    const std::size_t size =
        ZSTD_compress2(zstd_.get(), stored_.data(), stored_.size(), raw_.data(), raw_.size());
    if (ZSTD_isError(size) != 0) {
      throw error(text("cannot compress the recording: {}", ZSTD_getErrorName(size)),
                  "Free some memory and run again");
    }
    stored_.resize(size);
    stored_.resize(std::max(size, raw_.size() / max_expansion + 1));
    block_header header{static_cast<u32>(stored_.size()), static_cast<u32>(size),
                        static_cast<u32>(raw_.size()), 0};
    header.check = header.expected_check();
    file_.write({reinterpret_cast<const char*>(&header), sizeof header});
    file_.write(stored_);
  }

  output& file_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string raw_;
  std::string stored_;
  nanos whole_until_{};
};

template <class Owner>
auto info_rows(const std::vector<Owner>& owners) {
  std::vector<decltype(Owner::info)> rows;
  rows.reserve(owners.size());
  for (const Owner& owner : owners) rows.push_back(owner.info);
  return rows;
}

void write_facts(const recording& recorded, block_writer& blocks) {
  blocks.rows(table::run, 0, std::span(&recorded.run, 1));
  blocks.strings(recorded.strings);
  each_run_table(recorded, [&](table t, auto& rows) { blocks.rows(t, 0, std::span(rows)); });
  const auto processes = info_rows(recorded.processes);
  const auto threads = info_rows(recorded.threads);
  blocks.rows(table::processes, 0, std::span(processes));
  blocks.rows(table::threads, 0, std::span(threads));
  for (std::size_t p = 0; p < processes.size(); ++p) {
    each_process_fact_table(recorded.processes[p],
                            [&](table t, auto& rows) { blocks.rows(t, p, std::span(rows)); });
  }
}

// Blocks go out in order of time, so that any front part of the file is a front part of the run.
void write_timelines(const recording& recorded, block_writer& blocks) {
  struct pending {
    nanos start;
    std::function<void()> write;
  };
  std::vector<pending> queue;
  const auto enqueue = [&](table which, std::size_t owner, auto& rows, auto start_of) {
    const std::size_t step = std::clamp<std::size_t>(rows.size() / 16, 256, most_rows_per_block);
    for (std::size_t at = 0; at < rows.size(); at += step) {
      const auto some = std::span(rows).subspan(at, std::min(step, rows.size() - at));
      queue.push_back(
          {start_of(some[0]), [&blocks, which, owner, some] { blocks.rows(which, owner, some); }});
    }
  };
  for (std::size_t p = 0; p < recorded.processes.size(); ++p) {
    each_process_timeline(recorded.processes[p], [&](table which, auto& rows) {
      enqueue(which, p, rows, [](auto& row) { return row.start; });
    });
  }
  for (std::size_t t = 0; t < recorded.threads.size(); ++t) {
    const thread_record& thread = recorded.threads[t];
    each_thread_timeline(thread, [&](table which, auto& rows) {
      enqueue(which, t, rows, [&]<class Row>(const Row& row) {
        if constexpr (std::is_same_v<Row, op_row>) return thread.submitted(row);
        return row.start;
      });
    });
  }
  std::ranges::stable_sort(queue, {}, &pending::start);
  for (std::size_t i = 0; i < queue.size(); ++i) {
    blocks.whole_until(i + 1 < queue.size() ? queue[i + 1].start : recorded.run.wall);
    queue[i].write();
  }
}

}  // namespace

void write_recording(const recording& recorded, output& file) {
  block_writer blocks(file);
  write_facts(recorded, blocks);
  write_timelines(recorded, blocks);
  blocks.end();
}

}  // namespace kerntime
