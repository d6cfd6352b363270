#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "recording/spool/layout.hpp"

namespace kerntime {

struct recorder_settings {
  interval window{0ns, never};
  std::optional<u64> spool_limit = {};  // if the user gave one
  spool::profiler_range range = spool::profiler_range::follow;
  bool watch_output = true;
  bool counters = false;
  bool light = false;
};

// A private temporary folder for one run's spool, removed with this object.
class spool_folder {
 public:
  explicit spool_folder(const recorder_settings& settings);
  spool_folder(const spool_folder&) = delete;
  spool_folder& operator=(const spool_folder&) = delete;
  ~spool_folder() { discard(); }

  // This process's environment, plus what loads the recorder into a program and its children.
  std::vector<std::string> environment(const std::filesystem::path& recorder) const;

  // The run's times count from this call.
  void start_clock();
  nanos now() const;

  // Lets the spool grow only as far as leaves most of its disk to the program.
  void update_room();
  // Another thread may call these. What is collected counts against the limits in the spool's
  // place.
  void free_bytes(u64 offset, u64 bytes);
  void note_collected(u64 bytes) { bytes_collected_ = bytes; }

  // The records can still be read afterwards.
  void remove_folder();

  const descriptor& records() const { return records_; }
  std::string parent_folder() const { return path_.parent_path(); }
  const std::filesystem::path& folder() const { return path_; }
  u64 limit() const { return limit_; }
  spool::control& control() const { return *control_; }
  const descriptor& started_pids() const { return started_; }

 private:
  bool create_in(const std::filesystem::path& parent);
  void discard();

  std::filesystem::path path_;
  double share_of_disk_;
  u64 limit_;
  u64 file_bytes_ = 0;
  std::atomic<u64> bytes_freed_{0};
  std::atomic<u64> bytes_collected_{0};
  descriptor records_;
  descriptor started_;
  spool::control* control_ = nullptr;
};

}  // namespace kerntime
