#include "recording/stored_run.hpp"

#include "recording/trimming.hpp"

namespace kerntime {
namespace {

using namespace file_format;

constexpr u64 most_memory = 4'000'000'000;
constexpr std::size_t most_threads = 1'000'000;  // and processes

template <class Row>
void sort_from(std::vector<Row>& rows, std::size_t first_new) {
  const auto middle = rows.begin() + static_cast<std::ptrdiff_t>(first_new);
  if (std::ranges::is_sorted(middle - (first_new > 0 ? 1 : 0), rows.end(), {}, &Row::start)) return;
  std::ranges::stable_sort(middle, rows.end(), {}, &Row::start);
  std::ranges::inplace_merge(rows, middle, {}, &Row::start);
}

}  // namespace

stored_run::stored_run(std::string name, std::string folder)
    : name_(std::move(name)), bytes_(std::move(folder)) {}

stored_run::stored_run(input& file, progress_report listener)
    : told(std::move(listener)),
      name_(file.name()),
      bytes_(file.size() > 0 ? byte_store(file) : byte_store(temporary_folder())) {
  version_in(file.peek(signature_bytes), name_);
  if (bytes_.size() > 0) {
    read_on();
  } else {  // a pipe can be read only once
    std::string piece(max_raw_bytes, '\0');
    while (const std::size_t size = file.read(piece.data(), piece.size()))
      append({piece.data(), size});
  }
  if (!ended_ && is_journal_) {
    recorded_.run.unfinished = true;
  } else if (!ended_) {
    if (whole_until_ == 0ns) cut_too_early(name_);
    keep_whole_part();
  }
  settle();
}

void stored_run::append(std::string_view bytes) {
  bytes_.append(bytes);
  read_on();
}

void stored_run::read_on() {
  block_reader blocks(bytes_, name_);
  if (!plan_ && !read_front(blocks)) return;
  while (!ended_) {
    const u64 offset = offset_;
    const auto raw = blocks.read(offset_);
    if (!raw) return;
    row_reader in(*raw, *plan_, name_);
    if (!take(in, {offset, blocks.checksum(), 0, {}, {}, 0, 0, in_drafts_})) {
      offset_ = offset;
      return;
    }
    ++blocks_;
    whole_until_ = in.whole_until;
    if (told) told("reading", static_cast<double>(offset_) / static_cast<double>(bytes_.size()));
  }
  if (offset_ < bytes_.size()) damaged(name_, "there are bytes after its end");
}

bool stored_run::read_front(block_reader& blocks) {
  std::string front(signature_bytes, '\0');
  front.resize(bytes_.read(0, front.data(), front.size()));
  const u32 number = version_in(front, name_);
  offset_ = signature_bytes;
  schema tables = schema_of_version(number);
  if (number >= 3) {
    const auto block = blocks.read(offset_);
    if (!block) return false;
    byte_reader in(*block);
    tables = decode_schema(in);
    if (!in.ok()) damaged(name_, "its list of tables is not valid");
  }
  plan_.emplace(tables);
  if (plan_->unknown_required)
    too_new(name_, "needs a kerntime that knows its table '" + *plan_->unknown_required + "'");
  recorded_.skipped = plan_->skipped;
  recorded_.strings.clear();
  recorded_.frames.clear();
  return true;
}

// False at a chunk that has not been written whole.
bool stored_run::take(row_reader& in, indexed_block block) {
  if (!in.which) return true;
  switch (*in.which) {
    using enum table;
    case end:
      if (in.owner > blocks_) damaged(name_, "some of its blocks are missing");
      ended_ = true;
      break;
    case chunks:
      if (in.only_row<chunk_row>().bytes > bytes_.size() - offset_) return false;
      is_journal_ = true;
      in_drafts_ = false;
      break;
    case drafts:
      in_drafts_ = true;
      break;
    case run:
      in.require(is_journal_ || recorded_.processes.empty());
      recorded_.run = in.only_row<run_row>();
      break;
    case strings:
      take_rows(in, recorded_.strings);
      break;
    case processes:
      take_processes(in);
      break;
    case threads:
      take_threads(in);
      break;
    case calls:
    case ops:
    case spans:
    case ranges:
    case reads:
    case elapsed:
    case samples:
      take_thread_table(in, block);
      break;
    case windows:
    case devices:
    case streams:
    case migrations:
    case lines:
    case searches:
    case timestamps:
    case quiet:
    case launch_counts:
      take_process_table(in, block);
      break;
    default:
      each_run_table(recorded_, [&](table which, auto& rows) {
        if (which == in.which) take_rows(in, rows);
      });
  }
  return true;
}

template <class Row>
void stored_run::take_rows(row_reader& in, std::vector<Row>& rows) {
  const std::size_t before = rows.size();
  in.append_to(rows);
  count_memory((rows.size() - before) * sizeof(Row));
  if constexpr (std::is_same_v<Row, std::string>) {
    for (const std::string& added : std::span(rows).subspan(before)) count_memory(added.size());
  } else if constexpr (std::is_same_v<Row, read_row> || std::is_same_v<Row, line_row> ||
                       std::is_same_v<Row, quiet_row>) {
    sort_from(rows, before);
  }
}

template <class Row>
void stored_run::index_rows(row_reader& in, const indexed_block& block, std::vector<Row>& rows) {
  rows.clear();
  in.append_to(rows);
  nanos time{};
  if constexpr (std::is_same_v<Row, call_row>) {
    const auto earlier = index_.of(table::calls, in.owner);
    time = check().rows(rows, earlier.empty() ? 0ns : earlier.back().extent.end);
    check().index(index_.call_count(in.owner) + rows.size(), no_call);
  } else {
    time = check().rows(rows);
  }
  total_time_ += time;
  if (in_drafts_ && in.which != table::migrations)
    drafted_time_[static_cast<u32>(in.owner)] += time;
  check().total(total_time_);
  count_memory(sizeof block);
  index_.add(*in.which, static_cast<u32>(in.owner), block, rows);
}

void stored_run::take_process_table(row_reader& in, const indexed_block& block) {
  in.require(in.owner < recorded_.processes.size());
  process_record& process = recorded_.processes[in.owner];
  if (in.which == table::migrations) {
    std::vector<migration_row> migrations;
    index_rows(in, block, migrations);
  } else if (in.which == table::searches) {
    take_search(in, process);
  } else if (in.which == table::windows) {
    std::vector<window_row> windows;
    take_rows(in, windows);
    for (const window_row& window : windows) {
      process.windows.resize(first_from(process.windows, window.start));
      if (window.duration != 0ns) process.windows.push_back(window);
    }
  } else {
    each_process_table(process, [&](table which, auto& rows) {
      if (which == in.which) take_rows(in, rows);
    });
  }
}

void stored_run::take_search(row_reader& in, process_record& process) {
  const auto search = in.only_row<search_row>();
  if (!search.interrupted) {
    for (const line_row& line : std::exchange(process.lines, {})) {
      check().index(line.printed, recorded_.strings.size());
      recorded_.strings[line.printed] = {};
    }
    process.timestamps.clear();
  }
  process_row& info = process.info;
  info.lines_left_out += search.lines_skipped;
  if (search.unfinished && (info.cut == cut_reason::none || info.cut == cut_reason::unfollowed))
    info.cut = cut_reason::unsearched;
}

void stored_run::take_thread_table(row_reader& in, const indexed_block& block) {
  in.require(in.owner < recorded_.threads.size());
  if (in.which == table::reads) return take_rows(in, recorded_.threads[in.owner].reads);
  each_sliced_table(decoded_, [&](table which, auto& rows) {
    if (which == in.which) index_rows(in, block, rows);
  });
}

// A block's owner is one more than the number of the row that it replaces, or 0 if it appends.
void stored_run::take_processes(row_reader& in) {
  std::vector<process_row> rows;
  in.append_to(rows);
  if (in.owner == 0) {
    for (const process_row& row : rows) recorded_.processes.emplace_back().info = row;
    threads_of_.resize(recorded_.processes.size());
    return count_memory(rows.size() * sizeof(process_record));
  }
  in.require(rows.size() == 1 && in.owner <= recorded_.processes.size());
  recorded_.processes[in.owner - 1].info = rows[0];
  for (const u32 thread : threads_of_[in.owner - 1]) {
    each_sliced_table(decoded_, [&](table which, auto&) { index_.drop_drafts(which, thread); });
    if (const auto drafted = drafted_time_.extract(thread)) total_time_ -= drafted.mapped();
  }
}

void stored_run::take_threads(row_reader& in) {
  std::vector<thread_row> rows;
  in.append_to(rows);
  if (in.owner != 0) {
    in.require(rows.size() == 1 && in.owner <= recorded_.threads.size());
    recorded_.threads[in.owner - 1].info.end = rows[0].end;
    return;
  }
  for (const thread_row& row : rows) {
    check().index(row.process, threads_of_.size());
    threads_of_[row.process].push_back(static_cast<u32>(recorded_.threads.size()));
    recorded_.threads.emplace_back().info = row;
  }
  count_memory(rows.size() * sizeof(thread_record));
}

void stored_run::count_memory(u64 bytes) {
  if ((memory_ += bytes) > most_memory)
    too_large(name_, "its names, stacks and clock reads would take over 4 GB of memory");
  if (recorded_.threads.size() + recorded_.processes.size() > most_threads)
    too_large(name_, "it has over a million threads and processes");
}

consistency_check stored_run::check() const {
  return {recorded_, name_, is_journal_ ? longest_run : recorded_.run.wall};
}

void stored_run::keep_whole_part() {
  const nanos until = recorded_.truncated_at = whole_until_;
  const auto trim = [&](auto& rows) { rows.resize(first_from(rows, until)); };
  for (process_record& process : recorded_.processes) {
    trim(process.lines);
    trim(process.windows);
    for (window_row& window : process.windows) {
      if (window.start >= 0ns) window.duration = std::min(window.duration, until - window.start);
    }
  }
  for (thread_record& thread : recorded_.threads) trim(thread.reads);
}

void stored_run::settle() {
  check().whole();
  for (std::size_t t = 0; t < recorded_.threads.size(); ++t) {
    thread_row& thread = recorded_.threads[t].info;
    thread.call_count = index_.call_count(t);
    thread.op_count = 0;
    for (const indexed_block& ops : index_.of(table::ops, t)) {
      thread.op_count += ops.rows;
      // A thread has calls, or else work whose calls were not recorded.
      if (ops.first_call == no_call && thread.call_count == 0) continue;
      check().index(ops.last_call, recorded_.truncated_at == never ? thread.call_count : no_call);
    }
  }
  if (is_journal_) trim_to_windows(recorded_);
}

}  // namespace kerntime
