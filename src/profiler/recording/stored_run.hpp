#pragma once

#include <map>

#include "base/progress.hpp"
#include "recording/block_index.hpp"
#include "recording/consistency.hpp"
#include "recording/row_reader.hpp"

namespace kerntime {

// A recording that has been checked and indexed, and whose calls and GPU work stay in its file.
class stored_run {
 public:
  // Reads a truncated file as far as it is whole. Throws on a damaged, foreign or newer one.
  explicit stored_run(input& file, progress_report told = {});
  // For a journal that is being written. Its bytes wait in that folder.
  stored_run(std::string name, std::string folder);

  // Takes whole chunks of the journal, or its end.
  void append(std::string_view bytes);
  // Checks the recording, and leaves out what it does not cover. Call it when no more rows will
  // come.
  void settle();

  const recording& recorded() const { return recorded_; }
  const std::string& name() const { return name_; }
  const byte_store& bytes() const { return bytes_; }
  const block_index& index() const { return index_; }
  const file_format::reading_plan& plan() const { return *plan_; }
  bool is_journal() const { return is_journal_; }

  progress_report told;  // of each pass over it

 private:
  void read_on();
  bool read_front(file_format::block_reader& blocks);
  bool take(file_format::row_reader& in, indexed_block block);
  void take_process_table(file_format::row_reader& in, const indexed_block& block);
  void take_thread_table(file_format::row_reader& in, const indexed_block& block);
  void take_processes(file_format::row_reader& in);
  void take_threads(file_format::row_reader& in);
  void take_search(file_format::row_reader& in, process_record& process);
  template <class Row>
  void take_rows(file_format::row_reader& in, std::vector<Row>& rows);
  template <class Row>
  void index_rows(file_format::row_reader& in, const indexed_block& block, std::vector<Row>& rows);
  void count_memory(u64 bytes);
  consistency_check check() const;
  void keep_whole_part();

  std::string name_;
  byte_store bytes_;
  std::optional<file_format::reading_plan> plan_;
  recording recorded_;
  block_index index_;
  std::vector<std::vector<u32>> threads_of_;  // by process
  thread_rows decoded_;                       // kept for their memory
  u64 offset_ = 0;
  u64 memory_ = 0;
  u64 blocks_ = 0;
  nanos total_time_{};
  std::map<u32, nanos> drafted_time_;  // by thread: the part of that which drafts make up
  nanos whole_until_{};
  bool is_journal_ = false;
  bool in_drafts_ = false;
  bool ended_ = false;
};

}  // namespace kerntime
