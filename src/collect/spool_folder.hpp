#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "spool/layout.hpp"

namespace kerntime {

struct recorder_settings {
  interval window{0ns, never};
  u64 spool_limit = 2'000'000'000;
  spool::profiler_range range = spool::profiler_range::follow;
  bool watch_output = true;
};

// A private temporary folder for one run's spool, removed with this object.
class spool_folder {
 public:
  explicit spool_folder(const recorder_settings& settings);
  spool_folder(const spool_folder&) = delete;
  spool_folder& operator=(const spool_folder&) = delete;
  ~spool_folder() { remove(); }

  // This process's environment, plus what loads the recorder into a program and its children.
  std::vector<std::string> environment(const std::filesystem::path& recorder) const;

  // The run's times count from this call.
  void start_clock();
  nanos now() const;

  const std::filesystem::path& path() const { return path_; }
  spool::control& control() const { return *control_; }
  const descriptor& started_pids() const { return started_; }

 private:
  bool create_in(const std::filesystem::path& parent);
  void remove();

  std::filesystem::path path_;
  descriptor control_file_;
  descriptor started_;
  spool::control* control_ = nullptr;
};

}  // namespace kerntime
