// A job's report, for scripts.

#include "base/json_text.hpp"
#include "render/csv_writer.hpp"
#include "report/job_report.hpp"
#include "report/run/run_json.hpp"

namespace kerntime {
namespace {

json spread_json(json row, const across_ranks& spread) {
  row.update({{"min_ns", spread.least.count()},
              {"median_ns", spread.median.count()},
              {"max_ns", spread.most.count()},
              {"max_rank", spread.most_rank}});
  return row;
}

json excess_json(const excess& e) {
  return {{"name", e.name}, {"duration_ns", e.there.count()}, {"others_ns", e.elsewhere.count()}};
}

json rank_json(const rank_summary& r) {
  return {{"rank", r.rank},
          {"host", r.host_name},
          {"exit_code", r.run.unfinished ? json() : json(r.run.exit_code)},
          {"complete", r.complete},
          {"wall_ns", r.run.wall.count()},
          {"own_work_ns", r.own_work().count()},
          {"waiting_ns", r.waiting.count()},
          {"gpu_busy_ns", r.gpu_busy.count()},
          {"ledger", ledger_json(r.host)}};
}

json slowest_json(const slowest_rank& s) {
  return {{"rank", s.rank},
          {"host", s.host_name},
          {"stands_out", s.stands_out},
          {"by_gpu_work", s.by_gpu_work},
          {"own_work_ns", s.own_work.there.count()},
          {"others_ns", s.own_work.elsewhere.count()},
          {"ledger", json_list(s.ledger_lines, excess_json)},
          {"kernels", json_list(s.kernels, excess_json)}};
}

}  // namespace

void render_json(const job_summary& job, const text_sink& write) {
  json lines = json::array();
  for (const category_names& line : categories) {
    if (is_listed(line.which, job.mean))
      lines.push_back(
          spread_json({{"name", line.key}}, job.lines[static_cast<std::size_t>(line.which)]));
  }
  const auto notice_json = [](auto& n) {
    return json{{"kind", n.first.kind}, {"message", n.first.message}, {"ranks", n.second}};
  };
  const auto shared_timer_json = [](const timer& t) {
    json row = timer_json(t);
    row["ranks"] = t.ranks;
    return row;
  };
  write(json_text({{"schema", "kerntime.job/1"},
                   {"command", job.command},
                   {"size", job.size},
                   {"complete", job.complete()},
                   {"missing_ranks", job.missing},
                   {"unreadable", job.unreadable},
                   {"left_out", job.left_out},
                   {"notices", json_list(job.notices, notice_json)},
                   {"wall_ns", job.wall.most.count()},
                   {"slowest", job.slowest ? slowest_json(*job.slowest) : json()},
                   {"ledger", lines},
                   {"kernels", json_list(job.kernels,
                                         [](auto& k) {
                                           return spread_json({{"name", k.name}}, k);
                                         })},
                   {"timers", json_list(job.timers, shared_timer_json)},
                   {"ranks", json_list(job.ranks, rank_json)}}) +
        "\n");
}

void render_csv(const job_summary& job, const text_sink& write) {
  std::string header = "rank,host,state,exit_code,wall_ns,own_work_ns,waiting_ns,gpu_busy_ns";
  for (const category_names& line : categories) header.append(",").append(line.key).append("_ns");
  std::ranges::replace(header, '-', '_');
  csv_writer csv(write, header);
  for (const rank_summary& r : job.ranks) {
    csv.count(r.rank).words(r.host_name).words(r.complete ? "complete" : "incomplete");
    r.run.unfinished ? csv.words("") : csv.count(r.run.exit_code);
    for (const nanos time : {r.run.wall, r.own_work(), r.waiting, r.gpu_busy})
      csv.number(as_double(time));
    for (const category_names& line : categories) csv.number(as_double(r.host[line.which]));
    csv.end_row();
  }
  for (const u32 rank : job.missing) csv.count(rank).skip(1).words("missing").end_row();
}

}  // namespace kerntime
