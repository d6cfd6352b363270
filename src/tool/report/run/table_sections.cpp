#include "analysis/launch_list.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"
#include "report/long_tables.hpp"
#include "report/run/step_sections.hpp"

namespace kerntime {
namespace {

constexpr u64 many_migrations = 1000;

std::string extent(u32 x, u32 y, u32 z) {
  if (z > 1) return text("({},{},{})", x, y, z);
  return y > 1 ? text("({},{})", x, y) : std::to_string(x);
}

std::string launch_shape(const op_kind& kind) {
  return text("<<<{}, {}>>>", extent(kind.grid_x, kind.grid_y, kind.grid_z),
              extent(kind.block_x, kind.block_y, kind.block_z));
}

class table_writer {
 public:
  table_writer(doc::document& report, bool all_rows) : report_(report), all_rows_(all_rows) {}

  template <class Row>
  void add(std::string heading, std::vector<std::string> columns, const std::vector<Row>& rows,
           auto describe) {
    if (rows.empty()) return;
    const std::size_t shown = shown_of(rows.size(), all_rows_);
    doc::table table{std::move(columns), {}};
    for (const Row& row : std::span(rows).first(shown)) table.rows.push_back(describe(row));
    report_.push_back({std::move(heading), doc::tone::strong, {std::move(table)}});
    add_remainder(report_.back(), rows.size() - shown);
  }

  void remark(std::string words) {
    report_.back().blocks.emplace_back(doc::paragraph{std::move(words), 1, doc::tone::quiet});
  }

  doc::row kernel(const kernel_summary& k, const std::string& short_name,
                  const summary& run) const {
    const bool repeated = k.count > 1;
    std::string detail =
        text("{}{}, launch {}, queued {}", launch_shape(k.shape), k.shapes_vary ? " mostly" : "",
             duration_text(k.launch_cost), duration_text(k.queue_delay));
    if (const auto found = run.kernel_origins.find(k.name_id); found != run.kernel_origins.end()) {
      const auto& [place, call] = found->second;
      detail = text("{}{}{}, {}", call, call.empty() ? "" : " at ", line_name(place), detail);
    }
    if (all_rows_) {
      detail += text(", mean {}, min {}, max {}, {} registers, {} shared", duration_text(k.mean()),
                     duration_text(k.shortest), duration_text(k.longest), k.shape.registers,
                     bytes_text(k.shape.shared_bytes));
    }
    const bool is_lengthened = ratio(k.most_added_by_tracing, k.total) >= 0.01;
    if (is_lengthened) {
      detail += text(
          ". Tracing lengthens grids of many short blocks: untraced, the total would be about {} "
          "by an estimate, and may be as low as "
          "{}",
          duration_text(k.total - k.likely_added_by_tracing),
          duration_text(k.total - k.most_added_by_tracing));
    }
    if (k.estimate) {
      detail += text(". The total is estimated from {}: {} to {}",
                     counted(k.estimate->traced_count, "traced call"),
                     duration_text(k.estimate->low), duration_text(k.estimate->high));
    }
    if (is_lengthened || k.estimate) detail += ".";
    return {{all_rows_ ? k.name : short_name, count_text(k.count),
             (k.estimate ? "~" : "") + duration_text(k.total), duration_text(k.first),
             repeated ? duration_text(k.median) : "", k.count > 2 ? duration_text(k.spread) : ""},
            detail,
            {}};
  }

 private:
  doc::document& report_;
  bool all_rows_;
};

doc::row tally_row(std::string name, const tally& t) {
  return {{std::move(name), count_text(t.count), duration_text(t.total), duration_text(t.mean()),
           duration_text(t.shortest), duration_text(t.longest)},
          "",
          {}};
}

doc::row copy_row(const copy_summary& c) {
  return {{transfer_name(c.type, c.way, c.memory), count_text(c.count), duration_text(c.total),
           duration_text(c.mean()), bytes_text(static_cast<double>(c.bytes)),
           bytes_text(c.bytes_per_second()) + "/s"},
          "",
          {}};
}

doc::row migration_line(const migration_summary& m) {
  const bool moved = m.type <= migration_type::peer;
  return {{migration_name(m.type),
           moved ? bytes_text(static_cast<double>(m.amount)) : count_text(m.amount),
           m.type == migration_type::cpu_fault ? "" : duration_text(m.total)},
          "",
          {}};
}

doc::row call_line(const call_summary& c) {
  doc::row row = tally_row(c.name, c);
  if (c.failed > 0) row.detail = text("{} failed", count_text(c.failed));
  return row;
}

doc::row range_line(const range_summary& r) {
  doc::row row = tally_row(r.name.empty() ? "(no name)" : r.name, r);
  row.cells.push_back(duration_text(r.gpu_work));
  return row;
}

doc::section launch_listing(const stored_run& stored) {
  const auto each_row = [&stored](const std::function<void(const doc::row&)>& take) {
    each_launch(stored, [&](const listed_launch& launch) {
      const op_kind& kind = launch.kind;
      const std::string what =
          kind.type == op_type::kernel
              ? abbreviated(launch.name, 40) + launch_shape(kind)
              : text("{}, {}", launch.name, bytes_text(static_cast<double>(kind.bytes)));
      take({{text("{:.6f}", as_double(launch.start) / 1e9), duration_text(launch.duration),
             duration_text(launch.queue_delay), std::to_string(kind.device),
             std::to_string(kind.stream), what},
            "",
            {}});
    });
  };
  return {
      "Every launch",
      doc::tone::strong,
      {doc::listing{
          {{"start (s)", 10}, {"took", 8}, {"queued", 8}, {"GPU", 3}, {"stream", 6}, {"what", 0}},
          each_row}}};
}

}  // namespace

void add_tables(doc::document& report, const summary& run, const report_detail& detail) {
  table_writer tables(report, detail.all_rows);
  const std::string where = run.has_untraced_launches() ? " in the traced windows" : "";
  const auto short_names = abbreviated(names_in(run.kernels), name_columns);
  tables.add(text("{}: {}{}", counted(run.all_kernels.count, "kernel"),
                  std::ranges::any_of(run.kernels, [](auto& k) { return k.estimate.has_value(); })
                      ? "about "
                      : "",
                  duration_text(run.all_kernels.total)),
             {"", "calls", "total", "first", "median", "spread"}, run.kernels,
             [&](const kernel_summary& k) {
               return tables.kernel(
                   k, short_names[static_cast<std::size_t>(&k - run.kernels.data())], run);
             });
  if (run.pictures && !run.kernels.empty())
    report.back().blocks.emplace_back(distributions_of(*run.pictures));
  tables.add("Launched only between the traced windows, and so not timed", {"", "calls"},
             run.untraced_kernels, [](const untraced_kernel& k) {
               return doc::row{{abbreviated(k.name, name_columns), count_text(k.count)}, "", {}};
             });
  add_resources(report, run, detail);
  tables.add(text("{}{}: {}", counted(run.all_copies.count, "copy or memset", "copies and memsets"),
                  where, duration_text(run.all_copies.total)),
             {"", "calls", "total", "mean", "size", "speed"}, run.copies, copy_row);
  tables.add("Managed memory" + where, {}, run.migrations, migration_line);
  if (std::ranges::any_of(run.migrations, [](auto& m) { return m.count > many_migrations; }))
    tables.remark(
        text("These may be too low: the driver silently drops such records when they come fast, as "
             "over {} did.",
             count_text(many_migrations)));
  tables.add("NVTX ranges" + where + ", with the GPU work that was submitted inside them",
             {"", "count", "total", "mean", "min", "max", "GPU work"}, run.ranges, range_line);
  tables.add("CUDA calls" + where + ", with any start-up or waiting inside them",
             {"", "calls", "total", "mean", "min", "max"}, run.calls, call_line);
  if (detail.launches_of != nullptr) report.push_back(launch_listing(*detail.launches_of));
}

}  // namespace kerntime
