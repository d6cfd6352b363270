#pragma once

#include <bit>
#include <cstdint>
#include <tuple>

#include "base/integers.hpp"
#include "base/time.hpp"
#include "cuda/counts.hpp"
#include "cuda/occupancy.hpp"
#include "cuda/probes.hpp"

// The rows of a recording. `fields` gives a row's stored columns in order, and schema.cpp names
// them. Columns and enumerators may be appended, never reordered. docs/recording-format.md
// describes each.
namespace kerntime {

using string_id = u32;  // 0 is the empty string
using stack_id = u32;   // the innermost frame; 0 is no stack
inline constexpr u32 no_call = ~u32{0};

struct timed {
  nanos start{};
  nanos duration{};

  nanos end() const { return start + duration; }
  interval when() const { return {start, end()}; }
  bool operator==(const timed&) const = default;
};

struct run_row {
  nanos wall{};
  u32 exit_code = 0;
  u32 signal = 0;
  u64 started_unix_ns = 0;
  string_id written_by = 0;
  u64 spool_limit = 0;
  bool output_watched = false;
  u32 processes_lost = 0;  // could not create their spool
  bool recorder_loaded = false;
  bool unfinished = false;  // it was saved before the program ended, so there is no exit code
  bool is_stretch = false;  // of a process that began before it and went on after it
  bool is_light = false;    // only some windows were traced, and launches were counted throughout

  static auto fields(auto& r) {
    return std::tie(r.wall, r.exit_code, r.signal, r.started_unix_ns, r.written_by, r.spool_limit,
                    r.output_watched, r.processes_lost, r.recorder_loaded, r.unfinished,
                    r.is_stretch, r.is_light);
  }
};

inline constexpr u32 most_ranks = 1 << 20;

// The run's place in a job of mpirun, srun or torchrun.
struct job_row {
  u32 rank = 0;
  u32 ranks = 1;
  string_id host = 0;
  string_id job = 0;  // the launcher's name for it

  static auto fields(auto& r) { return std::tie(r.rank, r.ranks, r.host, r.job); }
};

// A line of source code that a timer spans, or that lies at or near a CUDA call or a sample.
struct source_row {
  string_id file = 0;
  u32 line = 0;
  string_id code = 0;

  static auto fields(auto& r) { return std::tie(r.file, r.line, r.code); }
};

struct argument_row {
  string_id word = 0;

  static auto fields(auto& r) { return std::tie(r.word); }
};

enum class language : u8 { native, python, last = python };

// One source-level frame: an inlined function has its own. A Python frame's module is its file, and
// its offset is in its function's bytecode.
struct frame_row {
  stack_id caller = 0;
  string_id module = 0;
  u64 offset = 0;
  string_id function = 0;
  string_id file = 0;
  u32 line = 0;
  language written_in = language::native;

  static auto fields(auto& r) {
    return std::tie(r.caller, r.module, r.offset, r.function, r.file, r.line, r.written_in);
  }
  bool operator==(const frame_row&) const = default;
};

enum class ending : u8 { exited, replaced_by_exec, vanished, still_running, last = still_running };
enum class cut_reason : u8 {
  none,
  spool_limit,
  disk_full,
  own_profiler,  // the program began to use CUPTI itself
  lost_thread,   // a signal handler left the recorder in a way that it cannot follow
  unsearched,    // only the search of its output for timers stopped early
  unfollowed,    // only some clock reads were left out, from stacks that were never recorded
  last = unfollowed
};
// If so, the GPU's records of the last calls came too late to be kept.
inline bool stopped_spooling(cut_reason cut) {
  return cut == cut_reason::spool_limit || cut == cut_reason::disk_full ||
         cut == cut_reason::lost_thread;
}

enum class cuda_state : u8 {
  unused,
  traced,
  no_driver,
  no_device,
  no_cupti,
  cupti_refused,
  other_profiler,
  built_without_cupti,
  last = built_without_cupti
};

struct process_row {
  u32 pid = 0;
  string_id program = 0;
  nanos start{};
  nanos exit_start{};
  nanos end{};
  ending ended = ending::exited;
  cuda_state cuda = cuda_state::unused;
  string_id cuda_detail = 0;
  u32 driver_version = 0;
  u32 cupti_version = 0;
  bool launches_block = false;
  bool interpreter = false;
  bool gpu_flushed = false;
  bool migrations_traced = false;
  cut_reason cut = cut_reason::none;
  nanos cut_at{};
  u64 gpu_records_dropped = 0;
  u64 reads_left_out = 0;
  u64 lines_left_out = 0;
  u32 clock_steps = 0;
  counter_state counters = counter_state::off;
  nanos held_for_counters{};
  bool without_peer_copies = false;  // from its first graph on

  interval life() const { return {start, end}; }
  bool operator==(const process_row&) const = default;
  static auto fields(auto& r) {
    return std::tie(r.pid, r.program, r.start, r.exit_start, r.end, r.ended, r.cuda, r.cuda_detail,
                    r.driver_version, r.cupti_version, r.launches_block, r.interpreter,
                    r.gpu_flushed, r.migrations_traced, r.cut, r.cut_at, r.gpu_records_dropped,
                    r.reads_left_out, r.lines_left_out, r.clock_steps, r.counters,
                    r.held_for_counters, r.without_peer_copies);
  }
};

struct thread_row {
  u32 process = 0;
  u32 tid = 0;  // 0 holds GPU work whose submitting call was not recorded
  nanos end = never;
  u64 call_count = 0;  // at most; the reader counts them itself
  u64 op_count = 0;

  static auto fields(auto& r) {
    return std::tie(r.process, r.tid, r.end, r.call_count, r.op_count);
  }
};

// A stretch during which a process was being recorded.
struct window_row : timed {
  static auto fields(auto& r) { return std::tie(r.start, r.duration); }
};

// Part or all of the time between two windows of a light recording. It ends with its last launch,
// or with a wait that followed that.
struct quiet_row : timed {
  u64 launches = 0;
  bool was_slowed = false;  // CUPTI went on making records, as it must once there are graphs

  static auto fields(auto& r) { return std::tie(r.start, r.duration, r.launches, r.was_slowed); }
};

// A kernel with grids of about one size, or else a graph, which is numbered like an event.
struct launch_source {
  string_id name = 0;
  u32 size_class = 0;
  u32 graph = 0;

  auto operator<=>(const launch_source&) const = default;
};
inline u32 size_class_of(u64 blocks) { return static_cast<u32>(std::bit_width(blocks)); }

// In the window or the quiet row that begins at `start`.
struct launch_count_row {
  nanos start{};
  launch_source source;
  u64 count = 0;

  static auto fields(auto& r) {
    return std::tie(r.start, r.source.name, r.source.size_class, r.source.graph, r.count);
  }
};

struct device_row {
  u32 device = 0;
  string_id name = 0;
  u32 multiprocessors = 0;
  u64 memory_bytes_per_second = 0;  // its peak
  multiprocessor_room room = {};

  static auto fields(auto& r) {
    return std::tie(r.device, r.name, r.multiprocessors, r.memory_bytes_per_second, r.room.major,
                    r.room.warps, r.room.blocks, r.room.registers, r.room.shared_bytes);
  }
};

enum class stream_type : u8 {
  unknown,
  blocking,
  non_blocking,
  legacy_default,
  last = legacy_default
};

struct stream_row {
  u32 stream = 0;
  u32 context = 0;
  stream_type type = stream_type::unknown;

  static auto fields(auto& r) { return std::tie(r.stream, r.context, r.type); }
};

// What many calls have in common, stored once.
struct call_kind {
  string_id name = 0;
  u32 status = 0;
  u32 context = 0;
  u32 stream = 0;  // only where the call names a stream and has no GPU record to say it
  u32 event = 0;   // or, in a light recording, the graph that it launches
  u32 stop_event = 0;
  stack_id stack = 0;
  u32 repeats = 1;  // unsuccessful polls are merged

  static auto fields(auto& r) {
    return std::tie(r.name, r.status, r.context, r.stream, r.event, r.stop_event, r.stack,
                    r.repeats);
  }
  bool operator==(const call_kind&) const = default;
};

struct call_row : timed {
  u32 kind = 0;
  u32 first_op = 0;  // not stored: a slice derives it

  static auto fields(auto& r) { return std::tie(r.start, r.duration, r.kind); }
};

enum class op_type : u8 { kernel, copy, memset, last = memset };
inline const char* name_of(op_type type) {
  return type == op_type::kernel ? "kernel" : (type == op_type::copy ? "copy" : "memset");
}

enum class direction : u8 { none, to_device, to_host, on_device, on_host, peer, last = peer };
enum class host_memory : u8 { none, pageable, pinned, managed, last = managed };

struct op_kind {
  op_type type = op_type::kernel;
  bool finished = true;  // if not, its times are unknown and the row holds its submission
  u32 device = 0;
  u32 context = 0;
  u32 stream = 0;
  string_id name = 0;
  u32 grid_x = 0, grid_y = 0, grid_z = 0;
  u32 block_x = 0, block_y = 0, block_z = 0;
  u32 registers = 0;
  u32 shared_bytes = 0;
  u64 bytes = 0;
  direction way = direction::none;
  host_memory memory = host_memory::none;
  u32 shared_room = 0;
  u32 local_bytes_and_one = 0;  // 0 where unknown

  // A kernel with a call and this direction can launch more work from the GPU, which CUPTI does not
  // see. One with no call was launched there, by a graph's loop or branch.
  bool has_launch_on_gpu() const { return type == op_type::kernel && way == direction::on_device; }
  u64 blocks() const { return u64{grid_x} * grid_y * grid_z; }
  launch_shape launch() const {
    return {blocks(),
            u64{block_x} * block_y * block_z,
            registers,
            shared_bytes,
            shared_room,
            local_bytes_and_one > 0 ? std::optional(local_bytes_and_one - 1) : std::nullopt};
  }
  static auto fields(auto& r) {
    return std::tie(r.type, r.finished, r.device, r.context, r.stream, r.name, r.grid_x, r.grid_y,
                    r.grid_z, r.block_x, r.block_y, r.block_z, r.registers, r.shared_bytes, r.bytes,
                    r.way, r.memory, r.shared_room, r.local_bytes_and_one);
  }
  bool operator==(const op_kind&) const = default;
};

// A kernel, copy or memset on the GPU.
struct op_row : timed {
  u32 kind = 0;
  u32 call = no_call;

  static auto fields(auto& r) { return std::tie(r.start, r.duration, r.kind, r.call); }
};

inline auto counted_fields(auto& r) {
  return std::tie(r.duration, r.seen, r.doubt, r.lacks_units, r.dram_bytes, r.dram, r.l2, r.l1,
                  r.issue, r.tensor, r.fp64, r.integer, r.special, r.l2_hit_rate, r.warps);
}

// What the hardware counters saw of one launch of a kernel.
struct counter_row : counted_launch {
  u32 kind = 0;

  static auto fields(auto& r) { return std::tuple_cat(std::tie(r.kind), counted_fields(r)); }
};

// So many repeats of a probe, timed with and without tracing just after the run.
struct calibration_row {
  tracing_probe which = tracing_probe::launch;
  u64 repeats = 1;
  nanos untraced{};
  nanos traced{};
  nanos doubt{};  // of their difference

  static auto fields(auto& r) {
    return std::tie(r.which, r.repeats, r.untraced, r.traced, r.doubt);
  }
};

// Where two spans overlap, the later enumerator owns the time, but mpi yields to all.
enum class span_type : u8 { startup, module_load, queue_full, recorder, mpi, last = mpi };

struct span_row : timed {
  span_type type = span_type::startup;

  static auto fields(auto& r) { return std::tie(r.start, r.duration, r.type); }
};

struct range_row : timed {
  string_id name = 0;

  static auto fields(auto& r) { return std::tie(r.start, r.duration, r.name); }
};

enum class migration_type : u8 { to_device, to_host, peer, gpu_fault, cpu_fault, last = cpu_fault };

struct migration_row : timed {
  migration_type type = migration_type::to_device;
  u64 amount = 0;  // bytes moved, or faults

  static auto fields(auto& r) { return std::tie(r.start, r.duration, r.type, r.amount); }
};

enum class clock_function : u8 {
  clock_gettime,
  gettimeofday,
  clock,
  timespec_get,
  time,
  left_out,  // from here on, reads with this stack were only counted
  last = left_out
};

struct read_row {
  nanos start{};
  nanos value{};  // exactly what the program got
  stack_id stack = 0;
  clock_function function = clock_function::clock_gettime;
  u8 clock = 0;    // Linux's clock id
  u32 sleeps = 0;  // 1 + times the thread had blocked; 0 where that was not asked

  static auto fields(auto& r) {
    return std::tie(r.start, r.value, r.stack, r.function, r.clock, r.sleeps);
  }
};

// What cudaEventElapsedTime returned to the call that began at `start`.
struct elapsed_row {
  nanos start{};
  u32 milliseconds_bits = 0;

  static auto fields(auto& r) { return std::tie(r.start, r.milliseconds_bits); }
};

// Where a thread was at a moment between two CUDA calls.
struct sample_row {
  nanos start{};
  nanos weight{};  // the time between samples, which this one stands for
  stack_id stack = 0;

  static auto fields(auto& r) { return std::tie(r.start, r.weight, r.stack); }
};

struct line_row {
  nanos start{};
  string_id printed = 0;

  static auto fields(auto& r) { return std::tie(r.start, r.printed); }
};

// The program printed reads with this stack as a time of day or of the run. They are no timer's.
struct timestamp_row {
  stack_id stack = 0;

  static auto fields(auto& r) { return std::tie(r.stack); }
};

// So many bytes of a journal follow, which count only if all of them are there.
struct chunk_row {
  u64 bytes = 0;

  static auto fields(auto& r) { return std::tie(r.bytes); }
};

// A search of all of a process's output, whose lines and timestamps replace those found before.
struct search_row {
  u64 lines_skipped = 0;
  bool unfinished = false;
  bool interrupted = false;  // it found nothing, so the earlier ones stand

  static auto fields(auto& r) { return std::tie(r.lines_skipped, r.unfinished, r.interrupted); }
};

template <class Row>
interval extent_of(const Row& row) {
  if constexpr (std::is_base_of_v<timed, Row>) return row.when();
  return {row.start, row.start};
}

// Hashes any row by its stored columns.
struct row_hash {
  template <class Row>
  std::size_t operator()(const Row& row) const {
    u64 hash = 0;
    const auto mix = [&](auto field) {
      hash = (hash + static_cast<u64>(field)) * 0x9e3779b97f4a7c15;
    };
    std::apply([&](auto... field) { (mix(field), ...); }, Row::fields(row));
    return hash ^ (hash >> 32);
  }
};

}  // namespace kerntime
