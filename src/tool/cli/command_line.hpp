#pragma once

#include <string>
#include <vector>

namespace kerntime::cli {

// Whether the first word is kerntime's own. If not, it is a program to run.
bool is_own_word(const std::string& word);

// Parses the words after the program's name, and runs the command that they ask for.
int dispatch(std::vector<std::string> words);

}  // namespace kerntime::cli
