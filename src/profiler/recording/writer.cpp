#include "recording/writer.hpp"

namespace kerntime {
namespace {

using namespace file_format;

template <class Owner>
auto info_rows(const std::vector<Owner>& owners) {
  std::vector<decltype(Owner::info)> rows;
  rows.reserve(owners.size());
  for (const Owner& owner : owners) rows.push_back(owner.info);
  return rows;
}

// Writes the blocks of several tables in order of their first rows.
class block_queue {
 public:
  explicit block_queue(row_writer& blocks) : blocks_(blocks) {}

  template <class Row>
  void add(table which, std::size_t owner, std::span<const Row> rows) {
    add_parts(rows, &Row::start, [=, this](auto some) { blocks_.rows(which, owner, some); });
  }

  // `shift` takes the slice's numbers for calls to the thread's.
  void add_ops(const thread_rows& thread, std::span<const op_row> ops, u32 shift) {
    add_parts(
        ops, [&](const op_row& op) { return thread.submitted(op); },
        [=, this, owner = thread.number](auto some) {
          std::vector<op_row> renumbered(some.begin(), some.end());
          for (op_row& op : renumbered) op.call += op.call == no_call ? 0 : shift;
          blocks_.rows(table::ops, owner, renumbered);
        });
  }

  void write(nanos whole_until) {
    std::ranges::stable_sort(queue_, {}, &pending::start);
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      blocks_.whole_until = i + 1 < queue_.size() ? queue_[i + 1].start : whole_until;
      queue_[i].write();
    }
  }

 private:
  struct pending {
    nanos start;
    std::function<void()> write;
  };

  void add_parts(auto rows, auto start_of, auto write_part) {
    const auto step =
        std::clamp<std::size_t>(rows.size() / 8, 256, row_writer::most_rows_per_block);
    for (std::size_t at = 0; at < rows.size(); at += step) {
      const auto some = rows.subspan(at, std::min(step, rows.size() - at));
      queue_.push_back({std::invoke(start_of, some[0]), [=] { write_part(some); }});
    }
  }

  row_writer& blocks_;
  std::vector<pending> queue_;
};

}  // namespace

recording_writer::recording_writer(const recording& recorded, sink write)
    : recorded_(recorded), write_(std::move(write)), calls_written_(recorded.threads.size()) {
  blocks_.front();
  blocks_.row(table::run, 0, recorded.run);
  blocks_.strings(recorded.strings);
  each_run_table(recorded, [&](table which, auto& rows) { blocks_.rows(which, 0, rows); });
  blocks_.rows(table::processes, 0, info_rows(recorded.processes));
  blocks_.rows(table::threads, 0, info_rows(recorded.threads));
  for (std::size_t p = 0; p < recorded.processes.size(); ++p) {
    each_process_table(recorded.processes[p], [&](table which, auto& rows) {
      if (which != table::lines) blocks_.rows(which, p, rows);
    });
  }
}

void recording_writer::add(const slice& rows) {
  block_queue queue(blocks_);
  for (std::size_t p = 0; p < recorded_.processes.size(); ++p) {
    queue.add(table::migrations, p, starting_in(rows.migrations[p], rows.span));
    queue.add(table::lines, p, starting_in(recorded_.processes[p].lines, rows.span));
  }
  for (const thread_rows& thread : rows.threads) {
    const u32 t = thread.number;
    const auto calls = thread.calls_in(rows.span);
    each_sliced_table(thread, [&]<class Row>(table which, const std::vector<Row>& all) {
      if constexpr (std::is_same_v<Row, op_row>) {
        queue.add_ops(thread, thread.submitted_in(rows.span),
                      calls_written_[t] - static_cast<u32>(calls.first));
      } else {
        queue.add(which, t, starting_in(all, rows.span));
      }
    });
    queue.add(table::reads, t, starting_in(recorded_.threads[t].reads, rows.span));
    calls_written_[t] += static_cast<u32>(calls.size());
  }
  queue.write(std::min(rows.span.end, recorded_.run.wall));
  write_(blocks_.take());
}

void recording_writer::end() {
  blocks_.marker(table::end, blocks_.blocks());
  write_(blocks_.take());
}

}  // namespace kerntime
