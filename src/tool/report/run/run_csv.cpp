#include "analysis/launch_list.hpp"
#include "render/csv_writer.hpp"
#include "report/run/run_forms.hpp"
#include "report/run/step_sections.hpp"

namespace kerntime {
namespace {

void render_launches(const stored_run& stored, const text_sink& write) {
  csv_writer csv(write,
                 "type,name,pid,tid,device,stream,submitted_ns,start_ns,duration_ns,queue_delay_ns,"
                 "bytes,grid_x,grid_y,grid_z,block_x,block_y,block_z");
  each_launch(stored, [&](const listed_launch& launch) {
    const op_kind& kind = launch.kind;
    csv.words(name_of(kind.type)).words(launch.name);
    for (const u32 id : {launch.pid, launch.tid, kind.device, kind.stream}) csv.count(id);
    for (const nanos time : {launch.submitted, launch.start, launch.duration, launch.queue_delay})
      csv.number(as_double(time));
    if (kind.type != op_type::kernel) return csv.count(kind.bytes).end_row();
    csv.skip(1);
    for (const u32 size :
         {kind.grid_x, kind.grid_y, kind.grid_z, kind.block_x, kind.block_y, kind.block_z})
      csv.count(size);
    csv.end_row();
  });
}

}  // namespace

void render_csv(const summary& run, const report_detail& detail, const text_sink& write) {
  if (detail.launches_of != nullptr) return render_launches(*detail.launches_of, write);
  csv_writer csv(
      write, "table,name,calls,total_ns,mean_ns,min_ns,max_ns,median_ns,bytes,kernel_ns,remark");
  const auto total = [&](const char* table, std::string_view name, nanos time) {
    csv.words(table).words(name).skip(1).number(as_double(time)).end_row();
  };
  const auto tallied = [&](const char* table, const std::string& name, const tally& t) -> auto& {
    csv.words(table).words(name).count(t.count);
    for (const nanos time : {t.total, t.mean(), t.shortest, t.longest}) csv.number(as_double(time));
    return csv;
  };
  for (const notice& lack : run.notices)
    csv.words("notice").words(lack.kind).skip(8).words(lack.message).end_row();
  for (const category_names& line : categories) {
    if (is_listed(line.which, run.time.host)) total("ledger", line.key, run.time.host[line.which]);
  }
  const gpu_account& gpu = run.time.gpu;
  for (const auto& [name, time] : {std::pair("computing", gpu.computing),
                                   {"copying", gpu.copying},
                                   {"both", gpu.both},
                                   {"idle", gpu.idle},
                                   {"unknown", gpu.unknown}})
    total("gpu", name, time);
  for (const kernel_summary& k : run.kernels)
    tallied("kernel", k.name, k).number(as_double(k.median)).end_row();
  for (const copy_summary& c : run.copies)
    tallied("copy", transfer_name(c.type, c.way, c.memory), c).skip(1).count(c.bytes).end_row();
  for (const range_summary& r : run.ranges) tallied("range", r.name, r).end_row();
  for (const call_summary& c : run.calls) tallied("call", c.name, c).end_row();
  for (const line_summary& line : run.lines) {
    csv.words("line")
        .words(line_name(line.place))
        .count(line.launches)
        .number(as_double(line.host));
    csv.skip(5).number(as_double(line.gpu_work)).words(line.place.code).end_row();
  }
  for (const timer& t : run.timers) {
    csv.words("timer").words(place_of(t)).count(t.count).number(as_double(t.reading));
    csv.number(as_double(per(t.reading, t.count))).skip(4);
    csv.number(t.judged && !t.has_unfinished_work ? std::optional(as_double(t.kernel_time))
                                                  : std::nullopt);
    csv.words(verdict_of(t)).end_row();
  }
}

}  // namespace kerntime
