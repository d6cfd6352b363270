#pragma once

#include <string_view>

#include "spool/layout.hpp"

// This process's side of the spool.
namespace kerntime::recorder {

// clock_gettime, past kerntime's own hook.
int read_system_clock(clockid_t clock, timespec* value);

// Finds the spool. Without one the recorder stays inert.
void attach();
void restart_in_child();
bool attached();

// These need attached().
const spool::control& settings();
nanos now();
bool is_interpreted();

bool within_window(nanos moment);
bool within_profiler_range();
void enter_profiler_range(bool inside);

// Creates the process's spool files on first use. Null if that fails.
spool::process_header* header();
// Null unless the files exist and are this process's own: a vfork child shares them.
spool::process_header* existing_header();

// From now on CUDA is in use but cannot be seen.
void give_up_on_cuda(cuda_state why, std::string_view detail);
void announce_cuda_process();

spool::slot* add_slot();

// Moves the slot's entries to the data file. If that fails, the process records no more.
bool empty_slot(spool::slot& slot);
bool is_cut();

void* zeroed_pages(std::size_t bytes);

class spin_lock {
 public:
  void lock();
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace kerntime::recorder
