#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "collect/spool_folder.hpp"
#include "recording/recording.hpp"

namespace kerntime {

// While this lives, another process keeps a recording of the run so far at `path`. If kerntime is
// killed, that process saves once more and removes the spool. Make it with all signals held.
class interim_saver {
 public:
  interim_saver(std::string path, spool_folder& spool, const std::function<recording()>& so_far);
  interim_saver(const interim_saver&) = delete;
  interim_saver& operator=(const interim_saver&) = delete;
  ~interim_saver();

 private:
  std::string path_;
  pid_t pid_;
};

}  // namespace kerntime
