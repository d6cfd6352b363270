#include "analysis/run_tables.hpp"

namespace kerntime {
namespace {

tally sum_of(const auto& rows) {
  tally sum;
  for (const tally& row : rows) sum.add(row.total, row.count);
  return sum;
}

}  // namespace

std::vector<slice_visitor> tabulator::visitors() {
  return {[this](const slice_index& part) {
            books_.add(part);
            work_.add(part.rows);
          },
          [this](const slice_index& part) {
            kernels_.add(part);
            totals_.add(part.rows);
          }};
}

run_tables tabulator::finish() && {
  run_tables result{
      std::move(work_).finish(), std::move(books_).finish(), std::move(kernels_).finish(), {}, {}};
  result.untraced_kernels = totals_.scale_up(result.kernels);
  result.all_kernels = sum_of(result.kernels);
  result.all_copies = sum_of(result.copies);
  return result;
}

}  // namespace kerntime
