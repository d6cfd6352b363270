#include "recording/schema.hpp"

#include <sstream>

namespace kerntime::file_format {
namespace {

constexpr std::size_t most_names = 4096;  // of tables and columns together

struct own_table {
  table which;
  const char* name;
  const char* columns;  // in the order of the row's fields; those after a bar are from version 3
};

template <class Row>
consteval own_table table_of(table which, const char* name, const char* columns) {
  const std::string_view all = columns;
  const auto count = std::ranges::count(all, ' ') + 1 - std::ranges::count(all, '|');
  if (count != column_count<Row>) throw "a row's fields and their names differ in number";
  return {which, name, columns};
}

constexpr std::array own_tables{
    own_table{table::end, "end", ""},
    own_table{table::strings, "strings", ""},
    table_of<run_row>(
        table::run, "run",
        "wall:ns exit_code signal started_unix:ns written_by spool_limit:bytes "
        "output_watched processes_lost recorder_loaded | unfinished is_stretch is_light"),
    table_of<argument_row>(table::arguments, "arguments", "word"),
    table_of<frame_row>(table::frames, "frames",
                        "caller module offset:bytes function file line | language"),
    table_of<call_kind>(table::call_kinds, "call_kinds",
                        "name status context stream event stop_event stack repeats"),
    table_of<op_kind>(table::op_kinds, "op_kinds",
                      "type finished device context stream name grid_x grid_y grid_z block_x "
                      "block_y block_z registers shared:bytes size:bytes direction host_memory | "
                      "shared_room:bytes local_and_one:bytes"),
    table_of<process_row>(
        table::processes, "processes",
        "pid program start:ns exit_start:ns end:ns ending cuda cuda_detail driver_version "
        "cupti_version launches_block interpreter gpu_flushed migrations_traced cut cut_at:ns "
        "gpu_records_dropped reads_left_out lines_left_out clock_steps | counters "
        "held_for_counters:ns without_peer_copies"),
    table_of<thread_row>(table::threads, "threads", "process tid end:ns call_count op_count"),
    table_of<window_row>(table::windows, "windows", "start:ns duration:ns"),
    table_of<device_row>(table::devices, "devices",
                         "device name multiprocessors | memory_peak:bytes/s major most_warps "
                         "most_blocks registers shared:bytes"),
    table_of<stream_row>(table::streams, "streams", "stream context type"),
    table_of<migration_row>(table::migrations, "migrations", "start:ns duration:ns type amount"),
    table_of<line_row>(table::lines, "lines", "start:ns printed"),
    table_of<call_row>(table::calls, "calls", "start:ns duration:ns kind"),
    table_of<op_row>(table::ops, "ops", "start:ns duration:ns kind call"),
    table_of<span_row>(table::spans, "spans", "start:ns duration:ns type"),
    table_of<range_row>(table::ranges, "ranges", "start:ns duration:ns name"),
    table_of<read_row>(table::reads, "reads", "start:ns value:ns stack function clock sleeps"),
    table_of<elapsed_row>(table::elapsed, "elapsed", "start:ns milliseconds_bits"),
    table_of<job_row>(table::job, "job", "rank ranks host job"),
    table_of<source_row>(table::sources, "sources", "file line code"),
    table_of<timestamp_row>(table::timestamps, "timestamps", "stack"),
    table_of<chunk_row>(table::chunks, "chunks", "size:bytes"),
    own_table{table::drafts, "drafts", ""},
    table_of<search_row>(table::searches, "searches", "lines_skipped unfinished interrupted"),
    table_of<sample_row>(table::samples, "samples", "start:ns weight:ns stack"),
    table_of<counter_row>(table::counters, "counters",
                          "kind duration:ns seen:ns doubt lacks_units dram:bytes dram l2 l1 issue "
                          "tensor fp64 integer special l2_hit_rate warps"),
    table_of<quiet_row>(table::quiet, "quiet", "start:ns duration:ns launches was_slowed"),
    table_of<launch_count_row>(table::launch_counts, "launch_counts",
                               "start:ns name size_class graph count"),
    table_of<calibration_row>(table::calibration, "calibration",
                              "probe repeats untraced:ns traced:ns doubt:ns")};

}  // namespace

schema schema_of_version(u32 number) {
  schema tables;
  for (const own_table& own : own_tables) {
    const bool required = own.which != table::sources && own.which < table::samples;
    tables.push_back({to_word(own.which), own.name, required, {}});
    std::istringstream words(own.columns);
    for (std::string word; words >> word && (word != "|" || number >= 3);) {
      if (word != "|") tables.back().columns.push_back(word);
    }
  }
  return tables;
}

std::string encode(const schema& tables) {
  std::string out;
  append_varint(out, tables.size());
  for (const table_description& one : tables) {
    append_varint(out, one.id);
    append_sized(out, one.name);
    append_varint(out, to_word(one.required));
    append_varint(out, one.columns.size());
    for (const std::string& column : one.columns) append_sized(out, column);
  }
  return out;
}

schema decode_schema(byte_reader& in) {
  std::size_t names = 0;
  const auto count = [&] {
    const u64 found = in.varint();
    in.require(found <= most_names - names);
    return in.ok() ? (names += found, found) : 0;
  };
  schema tables(count());
  for (table_description& one : tables) {
    one.id = in.varint();
    one.name = in.sized_bytes();
    one.required = in.varint() != 0;
    one.columns.resize(count());
    for (std::string& column : one.columns) column = in.sized_bytes();
  }
  in.require(in.remaining() == 0);
  return tables;
}

reading_plan::reading_plan(const schema& stored) {
  constexpr std::size_t longest_name = 60;
  const schema known = schema_of_version(version);
  for (const table_description& one : stored) {
    stored_table& plan = tables[one.id] = {};
    const auto own = std::ranges::find(known, one.name, &table_description::name);
    if (own == known.end()) {
      skipped.push_back(one.name.substr(0, longest_name));
      if (one.required) unknown_required = skipped.back();
      continue;
    }
    plan.which = static_cast<table>(own->id);
    for (const std::string& column : one.columns) {
      const auto field = std::ranges::find(own->columns, column);
      plan.columns.emplace_back();
      if (field != own->columns.end()) {
        plan.columns.back() = field - own->columns.begin();
      } else {
        skipped.push_back(one.name + "." + column.substr(0, longest_name));
      }
    }
  }
}

}  // namespace kerntime::file_format
