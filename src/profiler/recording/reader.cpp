#include <zstd.h>

#include <cstring>
#include <optional>

#include "base/error.hpp"
#include "base/format.hpp"
#include "recording/file.hpp"
#include "recording/schema.hpp"
#include "recording/varint.hpp"

namespace kerntime {
namespace {

using namespace file_format;

constexpr std::string_view copy_again = "Copy the file again, in binary mode, or record again";

// Reading takes about 13 times a real file's size in memory.
constexpr u64 largest_file = 2'000'000'000;
constexpr std::size_t most_threads = 1'000'000;  // and processes

[[noreturn]] void too_large(const std::string& path, std::string_view how) {
  throw error(text("'{}' is too large to read: {}", path, how),
              "Record less, with --delay and --duration");
}

[[noreturn]] void damaged(const std::string& path, std::string_view how) {
  throw error(text("'{}' is damaged: {}", path, how), std::string(copy_again));
}

[[noreturn]] void too_new(const std::string& path, std::string_view how) {
  throw error(text("'{}' {}", path, how), "Update kerntime to read it");
}

[[noreturn]] void cut_too_early(const std::string& path) {
  throw error(text("'{}' is truncated before its first record", path), std::string(copy_again));
}

class block_reader {
 public:
  explicit block_reader(input& file) : path_(file.name()), file_(file) {
    check_signature();
    check_size(file.size());
  }

  // Nothing where the file stops before a whole block.
  std::optional<std::string_view> next() {
    block_header header{};
    if (file_.read(&header, sizeof header) < sizeof header) return {};
    if (header.check != header.expected_check() || header.raw_bytes > max_raw_bytes ||
        header.stored_bytes > 2 * max_raw_bytes || header.compressed_bytes > header.stored_bytes ||
        header.raw_bytes / max_expansion > header.stored_bytes) {
      damaged(path_, "a block's header is not valid");
    }
    check_size(bytes_read_ += header.stored_bytes);  // a pipe has no size to check first
    stored_.resize(header.stored_bytes);
    if (file_.read(stored_.data(), stored_.size()) < stored_.size()) return {};
    raw_.resize(header.raw_bytes);
    if (ZSTD_decompressDCtx(zstd_.get(), raw_.data(), raw_.size(), stored_.data(),
                            header.compressed_bytes) != raw_.size()) {
      damaged(path_, "a block fails its checksum");
    }
    return raw_;
  }

  schema read_schema() {
    if (version_ < 3) return schema_of_version(version_);
    const auto block = next();
    if (!block) cut_too_early(path_);
    byte_reader in(*block);
    schema tables = decode_schema(in);
    if (!in.ok()) damaged(path_, "its list of tables is not valid");
    return tables;
  }

  bool at_end() {
    char byte = 0;
    return file_.read(&byte, 1) == 0;
  }

 private:
  void check_size(u64 bytes) const {
    if (bytes > largest_file) too_large(path_, "it is over 2 GB");
  }

  void check_signature() {
    std::string head(magic.size() + sizeof version, '\0');
    head.resize(file_.read(head.data(), head.size()));
    const std::string remedy = "Give a file saved by 'kerntime run -o FILE'";
    if (head.empty()) throw error(text("'{}' is empty", path_), remedy);
    if (!magic.starts_with(head.substr(0, magic.size()))) {
      throw error(text("'{}' is not a kerntime recording, nor a result in JSON", path_),
                  remedy + ", or a benchmark's JSON with nothing before it");
    }
    if (head.size() < magic.size() + sizeof version) cut_too_early(path_);
    std::memcpy(&version_, &head[magic.size()], sizeof version_);
    if (version_ == 0) damaged(path_, "its format version is 0");
    if (version_ > version)
      too_new(path_, text("has format version {}, newer than this kerntime reads ({})", version_,
                          version));
  }

  u32 version_ = 0;
  std::string path_;
  input& file_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  u64 bytes_read_ = 0;
  std::string stored_;
  std::string raw_;
};

// The rows of one block.
class row_reader {
 public:
  row_reader(byte_reader& in, const stored_table& stored, u64 count)
      : in_(in), stored_(stored), count_(count) {}

  template <class Row>
  void append_to(std::vector<Row>& rows) {
    in_.require(in_.varint() == stored_.columns.size() &&
                count_ <= in_.remaining() * max_expansion / sizeof(Row));
    if (!in_.ok()) return;
    rows.resize(rows.size() + count_);
    for (const std::optional<std::size_t> field : stored_.columns) {
      if (!field) each_word([](u64, u64) {});
      [&]<std::size_t... Column>(std::index_sequence<Column...>) {
        ((field == Column ? fill<Column>(std::span(rows).last(count_)) : void()), ...);
      }
      (std::make_index_sequence<column_count<Row>>{});
      if (!in_.ok()) return;
    }
  }

  template <class Owner>
  void append_owners_to(std::vector<Owner>& owners) {
    std::vector<decltype(Owner::info)> rows;
    append_to(rows);
    if (!in_.ok() || rows.size() > most_threads) return in_.require(false);
    for (const auto& row : rows) owners.emplace_back().info = row;
  }

  void append_strings_to(std::vector<std::string>& strings) {
    for (u64 i = 0; i < count_ && in_.ok(); ++i) strings.emplace_back(in_.sized_bytes());
  }

  bool met_unknown_enumerator = false;

 private:
  void each_word(auto take) {
    byte_reader in = in_;  // a copy can stay in registers
    const u64 how = in.varint();
    in.require(how <= to_word(coding::differences));
    for (u64 i = 0, word = 0; i < count_; ++i) {
      word = how == to_word(coding::differences) ? word + unzigzag(in.varint()) : in.varint();
      take(i, word);
    }
    in_ = in;
  }

  template <std::size_t Column, class Row>
  void fill(std::span<Row> rows) {
    using field = std::remove_reference_t<decltype(std::get<Column>(Row::fields(rows[0])))>;
    bool all_fit = true;
    each_word([&](u64 i, u64 word) {
      all_fit = from_word(word, std::get<Column>(Row::fields(rows[i]))) && all_fit;
    });
    met_unknown_enumerator |= !all_fit && std::is_enum_v<field> && in_.ok();
    in_.require(all_fit);
  }

  byte_reader& in_;
  const stored_table& stored_;
  u64 count_;
};

class assembler {
 public:
  assembler(const input& file, const schema& stored)
      : path_(file.name()), plan_(stored), rows_to_reserve_(file.size() * max_expansion / 3) {
    if (plan_.unknown_required)
      too_new(path_, text("needs a kerntime that knows its table '{}'", *plan_.unknown_required));
    result.skipped = plan_.skipped;
    result.strings.clear();
    result.frames.clear();
  }

  // False if the block does not hold what it says.
  bool add(std::string_view block) {
    byte_reader in(block);
    const u64 id = in.varint();
    const u64 owner = in.varint();
    in.require(from_word(in.varint(), whole_until) && whole_until >= 0ns);
    const u64 count = in.varint();
    const auto stored = plan_.tables.find(id);
    if (!in.ok() || stored == plan_.tables.end()) return false;
    if (!stored->second.which) return true;
    row_reader rows(in, stored->second, count);
    read_table(rows, *stored->second.which, owner);
    if (rows.met_unknown_enumerator)
      too_new(path_, "holds a kind of record that this kerntime does not know");
    return in.ok() && in.remaining() == 0;
  }

  recording result;
  nanos whole_until{};
  bool ended = false;

 private:
  void read_table(row_reader& in, table which, u64 owner) {
    const auto if_named = [&](table candidate, auto& rows) {
      if (candidate == which) in.append_to(rows);
    };
    if (which == table::end) {
      ended = true;
    } else if (which == table::run) {
      std::vector<run_row> rows;
      in.append_to(rows);
      if (!rows.empty()) result.run = rows[0];
    } else if (which == table::strings) {
      in.append_strings_to(result.strings);
    } else if (which == table::processes) {
      in.append_owners_to(result.processes);
    } else if (which == table::threads) {
      in.append_owners_to(result.threads);
    } else if (which < table::processes || which >= table::job) {
      each_run_table(result, if_named);
    } else if (which < table::calls && owner < result.processes.size()) {
      each_process_fact_table(result.processes[owner], if_named);
      each_process_timeline(result.processes[owner], if_named);
    } else if (which >= table::calls && owner < result.threads.size()) {
      thread_record& thread = result.threads[owner];
      reserve(thread.calls, thread.info.call_count);
      reserve(thread.ops, thread.info.op_count);
      each_thread_timeline(thread, if_named);
    }
  }

  // Growing by doubling would need twice the memory. The file's size bounds what it can claim.
  void reserve(auto& rows, u64 promised) {
    if (rows.capacity() > 0 || promised > rows_to_reserve_) return;
    rows.reserve(promised);
    rows_to_reserve_ -= promised;
  }

  std::string path_;
  reading_plan plan_;
  u64 rows_to_reserve_;
};

void keep_whole_part(recording& recorded, nanos until) {
  recorded.truncated_at = until;
  const auto trim = [&]<class Row>(table, std::vector<Row>& rows) {
    if constexpr (!std::is_same_v<Row, op_row>) {
      std::erase_if(rows, [&](const Row& row) { return row.start >= until; });
    }
  };
  for (process_record& process : recorded.processes) {
    each_process_timeline(process, trim);
    trim(table::windows, process.windows);
    for (window_row& window : process.windows) {
      if (window.start >= 0ns) window.duration = std::min(window.duration, until - window.start);
    }
  }
  for (thread_record& thread : recorded.threads) {
    each_thread_timeline(thread, trim);
    std::erase_if(thread.ops, [&](const op_row& op) {
      return op.call == no_call ? op.start >= until : op.call >= thread.calls.size();
    });
  }
}

}  // namespace

recording read_recording(input& file) {
  const std::string& path = file.name();
  block_reader blocks(file);
  assembler parts(file, blocks.read_schema());
  while (!parts.ended) {
    const auto block = blocks.next();
    if (!block) break;
    if (!parts.add(*block)) damaged(path, "a block does not hold what it says");
    if (parts.result.threads.size() + parts.result.processes.size() > most_threads)
      too_large(path, "it has over a million threads and processes");
  }
  if (parts.ended && !blocks.at_end()) damaged(path, "there are bytes after its end");
  if (!parts.ended) {
    if (parts.whole_until == 0ns) cut_too_early(path);
    keep_whole_part(parts.result, parts.whole_until);
  }
  if (const std::string flaw = find_inconsistency(parts.result); !flaw.empty()) damaged(path, flaw);
  for (thread_record& thread : parts.result.threads) index_ops(thread);
  return std::move(parts.result);
}

}  // namespace kerntime
