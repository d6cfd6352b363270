#pragma once

#include "collect/process_entries.hpp"
#include "collect/sampling/host_sample.hpp"

namespace kerntime {

// Keeps one process's part of the journal up to date.
class collected_process {
 public:
  collected_process(collection& shared, u32 number, const spool::process_header& header);

  void take(u32& tid, std::string_view entries);
  void take(const host_sample& sample);
  // Call this before write(), with what the spool now says of it.
  void look_at(const spool::process_header& header, std::vector<spool::thread_status> statuses);

  struct occasion {
    const run_state& run;
    bool has_backlog;
    nanos now;
    u32& threads_written;  // in the whole run
  };
  void write(const occasion& when, nanos replaced_at, bool is_first_image);

  // In order. They last until the process is next looked at.
  std::vector<output_line> lines_until(nanos moment) const;
  const process_row& spooled_info() const { return header_.info; }

 private:
  life_signs signs();
  void draft_open_work(const process_life& life);
  void write_windows(std::vector<window_row> windows);
  void write_thread(u32 tid, collected_thread& thread, u32& threads_written);

  collection& shared_;
  u32 number_;
  string_id program_;
  process_entries entries_;
  spool::process_header header_;
  std::vector<spool::thread_status> statuses_;
  bool has_news_ = true;
  std::optional<process_row> written_;
  std::vector<window_row> windows_;
};

}  // namespace kerntime
