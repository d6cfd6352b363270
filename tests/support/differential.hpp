#pragma once

#include "support/workspace.hpp"

namespace kerntime::testing {

// Runs a shell script in two empty folders: with $K set to nothing, and to a command that records
// what follows it. Expects the same standard output, files and exit status, and gives those of the
// recorded run. The recordings are left in `recordings`, as 0.kerntime or by rank.
outcome expect_no_difference(const workspace& place, const std::string& script,
                             const std::string& name = "0");

}  // namespace kerntime::testing
