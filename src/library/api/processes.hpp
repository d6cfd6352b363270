#pragma once

#include "api/options.hpp"

namespace kerntime {

// Runs this program again with the same options, once for each process, and reads what each saved.
// It stops early if one does not finish.
std::vector<result_set> run_in_fresh_processes(const std::vector<std::string>& arguments,
                                               unsigned count);

// Each process's median becomes one sample.
result_set combine_processes(const std::vector<result_set>& sets);

}  // namespace kerntime
