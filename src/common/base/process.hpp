#pragma once

#include <sys/wait.h>

#include <string>
#include <vector>

namespace kerntime {

// An argv or an environment, for exec and spawn. It points into `words`.
inline std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// From a wait status, as a shell gives it: 128 plus the signal, if one ended the process.
inline unsigned exit_code_of(int status) {
  return static_cast<unsigned>(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace kerntime
