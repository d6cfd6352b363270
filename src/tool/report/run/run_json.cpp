#include "report/run/run_json.hpp"

#include "analysis/launch_list.hpp"
#include "report/run/step_json.hpp"
#include "results/limit_fields.hpp"

namespace kerntime {
namespace {

constexpr const char* schema = "kerntime.run/1";

const char* named(auto value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<std::size_t>(value)];
}

json thread_json(const thread_account& thread) {
  return {{"pid", thread.pid}, {"tid", thread.tid}, {"ledger", ledger_json(thread.host)}};
}

json tally_json(json row, const tally& t) {
  row.update({{"calls", t.count},
              {"total_ns", t.total.count()},
              {"mean_ns", t.mean().count()},
              {"min_ns", t.shortest.count()},
              {"max_ns", t.longest.count()}});
  return row;
}

json shape_json(const op_kind& kind) {
  return {{"grid", {kind.grid_x, kind.grid_y, kind.grid_z}},
          {"block", {kind.block_x, kind.block_y, kind.block_z}},
          {"registers", kind.registers},
          {"shared_bytes", kind.shared_bytes}};
}

json kernel_json(const kernel_summary& k, const summary& run) {
  json row = tally_json({{"name", k.name}, {"signature", k.signature}}, k);
  row.update({{"first_ns", k.first.count()},
              {"median_ns", k.median.count()},
              {"spread_ns", k.spread.count()},
              {"launch_cost_ns", k.launch_cost.count()},
              {"queue_delay_ns", k.queue_delay.count()},
              {"most_added_by_tracing_ns", k.most_added_by_tracing.count()},
              {"shapes_vary", k.shapes_vary}});
  row.update(shape_json(k.shape));
  const auto origin = run.kernel_origins.find(k.name_id);
  const bool has_origin = origin != run.kernel_origins.end();
  row["launched_from"] = has_origin ? line_json(origin->second.place.where) : json();
  row["library_call"] = has_origin ? or_null(origin->second.library_call) : json();
  row["likely_added_by_tracing_ns"] = k.likely_added_by_tracing.count();
  row["estimate"] = !k.estimate ? json()
                                : json{{"traced_calls", k.estimate->traced_count},
                                       {"low_ns", k.estimate->low.count()},
                                       {"high_ns", k.estimate->high.count()}};
  row["limit"] = written(k.limit);
  return row;
}

json transfer_json(op_type type, direction way, host_memory memory, u64 bytes) {
  return {{"direction", type == op_type::memset
                            ? "memset"
                            : named(way, {"unknown", "host-to-device", "device-to-host",
                                          "device-to-device", "host-to-host", "peer"})},
          {"host_memory", or_null(named(memory, {"", "pageable", "pinned", "managed"}))},
          {"bytes", bytes}};
}

json copy_json(const copy_summary& c) {
  json row = tally_json(transfer_json(c.type, c.way, c.memory, c.bytes), c);
  row["bytes_per_second"] = c.bytes_per_second();
  return row;
}

json migration_json(const migration_summary& m) {
  return {{"kind", named(m.type, {"to-device", "to-host", "peer", "gpu-faults", "host-faults"})},
          {m.type <= migration_type::peer ? "bytes" : "faults", m.amount},
          {"total_ns", m.total.count()}};
}

json location_json(const source_location& where) {
  json row = line_json(where);
  row["module"] = or_null(where.module);
  return row;
}

json finding_json(const finding& found) {
  return {{"kind", found.kind},
          {"severity", named(found.level, {"wrong", "note"})},
          {"message", found.message}};
}

json gpu_json(const summary& run) {
  const gpu_account& gpu = run.time.gpu;
  return {
      {"computing_ns", gpu.computing.count()},
      {"copying_ns", gpu.copying.count()},
      {"both_ns", gpu.both.count()},
      {"idle_ns", gpu.idle.count()},
      {"unknown_ns", gpu.unknown.count()},
      {"idle_during", ledger_json(gpu.idle_during)},
      {"devices", json_list(run.devices, [](auto& d) {
         return json{{"device", d.device}, {"name", or_null(d.name)}, {"work_ns", d.work.count()}};
       })}};
}

json launch_json(const listed_launch& launch) {
  const op_kind& kind = launch.kind;
  json row{{"type", name_of(kind.type)},
           {"name", launch.name},
           {"pid", launch.pid},
           {"tid", launch.tid},
           {"device", kind.device},
           {"stream", kind.stream},
           {"submitted_ns", launch.submitted.count()},
           {"start_ns", launch.start.count()},
           {"duration_ns", launch.duration.count()},
           {"queue_delay_ns", launch.queue_delay.count()}};
  row.update(kind.type == op_type::kernel
                 ? shape_json(kind)
                 : transfer_json(kind.type, kind.way, kind.memory, kind.bytes));
  return row;
}

json summary_json(const summary& run) {
  json all{
      {"schema", schema},
      {"command", run.command},
      {"exit_code", run.run.unfinished || run.run.is_stretch ? json() : json(run.run.exit_code)},
      {"signal", run.run.signal != 0 ? json(run.run.signal) : json()},
      {"complete", run.complete},
      {"notices", json_list(run.notices,
                            [](auto& n) {
                              return json{{"kind", n.kind}, {"message", n.message}};
                            })},
      {"driver_version", run.driver_version != 0 ? json(run.driver_version) : json()},
      {"cupti_version", run.cupti_version != 0 ? json(run.cupti_version) : json()},
      {"light", run.run.is_light},
      {"calibrated", {{"host", run.costs.host_is_measured}, {"gpu", run.costs.gpu_is_measured}}},
      {"output_watched", run.run.output_watched},
      {"job",
       run.place
           ? json{{"rank", run.place->rank}, {"ranks", run.place->ranks}, {"host", run.place->host}}
           : json()},
      {"wall_ns", run.run.wall.count()},
      {"timers", json_list(run.timers, timer_json)},
      {"unpaired_reads", json_list(run.unpaired_reads,
                                   [](const file_and_line& read) {
                                     return json{{"file", read.first}, {"line", read.second}};
                                   })},
      {"ledger", ledger_json(run.time.host)},
      {"gpu", gpu_json(run)},
      {"steps", run.loops.empty() ? json() : steps_json(run.loops[0])},
      {"other_loops",
       json_list(std::span(run.loops).subspan(run.loops.empty() ? 0 : 1), steps_json)},
      {"lines", json_list(run.lines, line_cost_json)},
      {"advice", json_list(run.suggestions, advice_json)},
      {"kernels", json_list(run.kernels, [&](auto& k) { return kernel_json(k, run); })},
      {"untraced_kernels", json_list(run.untraced_kernels,
                                     [](auto& k) {
                                       return json{{"name", k.name}, {"calls", k.count}};
                                     })},
      {"copies", json_list(run.copies, copy_json)},
      {"migrations", json_list(run.migrations, migration_json)},
      {"api_calls", json_list(run.calls,
                              [](auto& c) {
                                return tally_json({{"name", c.name}, {"failed", c.failed}}, c);
                              })},
      {"ranges", json_list(run.ranges, [](auto& r) {
         return tally_json({{"name", r.name}, {"gpu_work_ns", r.gpu_work.count()}}, r);
       })}};
  if (!run.time.threads.empty()) all["threads"] = json_list(run.time.threads, thread_json);
  return all;
}

}  // namespace

json ledger_json(const ledger& lines) {
  json list = json::array();
  for (const category_names& line : categories) {
    if (!is_listed(line.which, lines)) continue;
    list.push_back({{"name", line.key}, {"duration_ns", lines[line.which].count()}});
  }
  return list;
}

json timer_json(const timer& t) {
  const auto if_judged = [&](nanos time) { return t.judged ? json(time.count()) : json(); };
  const auto if_finished = [&](nanos time) {
    return t.has_unfinished_work ? json() : if_judged(time);
  };
  const holdings& holds = t.holds;
  return {
      {"clock", t.clock},
      {"start", location_json(t.start)},
      {"stop", location_json(t.stop)},
      {"called_from", t.called_from == source_location{} ? json() : location_json(t.called_from)},
      {"count", t.count},
      {"unmatched", t.unmatched},
      {"printed", or_null(t.printed)},
      {"inferred", t.printed.empty()},
      {"ignored", t.ignored},
      {"sweep", json_list(t.sweep,
                          [](const sweep_row& row) {
                            return json{{"printed", row.printed},
                                        {"count", row.count},
                                        {"reading_ns", row.reading.count()},
                                        {"gpu_work_ns", row.gpu_work.count()}};
                          })},
      {"in_doubt", t.in_doubt},
      {"judged", t.judged},
      {"partial", t.partial},
      {"summary", or_null(t.headline)},
      {"reading_ns", t.reading.count()},
      {"kernel_ns", if_finished(t.kernel_time)},
      {"most_added_by_tracing_ns", if_judged(t.most_added_by_tracing)},
      {"copy_ns", if_finished(t.copy_time)},
      {"missed_ns", if_finished(t.missed)},
      {"holds",
       {{"kernels_ns", if_judged(holds.kernels)},
        {"copies_ns", if_judged(holds.copies)},
        {"earlier_work_ns", if_judged(holds.earlier_work)},
        {"launch_ns", if_judged(holds.launch)},
        {"one_time_ns", if_judged(holds.one_time)},
        {"allocation_ns", if_judged(holds.allocation)},
        {"host_ns", if_judged(holds.host - holds.mpi)},
        {"mpi_ns", if_judged(holds.mpi)},
        {"recorder_ns", if_judged(holds.recorder)}}},
      {"findings", json_list(t.findings, finding_json)}};
}

void render_json(const summary& run, const report_detail& detail, const text_sink& write) {
  const std::string whole = json_text(summary_json(run), 2);
  if (detail.launches_of == nullptr) return write(whole + "\n");

  // There may be millions of launches, so they are streamed in before the closing brace.
  write(std::string_view(whole).substr(0, whole.size() - 2));
  write(",\n  \"launches\": [");
  const char* separator = "\n    ";
  each_launch(*detail.launches_of, [&](const listed_launch& launch) {
    write(std::exchange(separator, ",\n    "));
    write(json_text(launch_json(launch), -1));
  });
  write("\n  ]\n}\n");
}

}  // namespace kerntime
