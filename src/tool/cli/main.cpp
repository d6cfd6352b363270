// The one place where errors are caught.

#include <malloc.h>

#include <cstdio>

#include "base/safe_text.hpp"
#include "cli/command_line.hpp"
#include "cli/commands.hpp"

namespace {

int fail(const std::exception& failure, int exit_status) {
  std::fprintf(stderr, "kerntime: %s\n", kerntime::terminal_text(failure.what()).c_str());
  return exit_status;
}

// Each slice of a recording is loaded and measured on fresh threads. With a pool for each thread,
// and large blocks given back at once, that would take half as much memory again and many page
// faults.
void reuse_freed_memory() {
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace kerntime;
  reuse_freed_memory();
  std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && !cli::is_own_word(words[0])) words.insert(words.begin(), "run");
  const int on_failure =
      !words.empty() && words[0] == "run" ? cli::status::run_failed : cli::status::bad_input;
  try {
    return cli::dispatch(words);
  } catch (const start_error& failure) {
    return fail(failure, failure.not_found ? cli::status::not_found : cli::status::cannot_run);
  } catch (const std::bad_alloc&) {
    return fail(error("out of memory", "Record less, with --delay and --duration"), on_failure);
  } catch (const std::exception& failure) {
    return fail(failure, on_failure);
  }
}
