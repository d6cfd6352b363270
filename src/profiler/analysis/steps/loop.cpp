#include "analysis/steps/loop.hpp"

#include "base/strings.hpp"

namespace kerntime {

u32 mark_reader::range_name(string_id name) const {
  u32 hash = 0;
  for (const char c : run_.string(name)) {
    if (!is_digit(c)) hash = (hash ^ static_cast<u8>(c)) * 16777619;
  }
  return hash;
}

std::vector<nanos> step_starts::in(const slice& rows) {
  std::vector<nanos> starts;
  if (!loop_.mark) return starts;
  const thread_rows& thread = rows.threads[loop_.thread];
  marks_.read(
      thread, rows.span,
      [&](std::size_t call, const step_mark& mark, bool starts_run) {
        if (mark == loop_.mark || (starts_run && mark.as_first_of_run() == loop_.mark))
          starts.push_back(thread.calls[call].start);
      },
      [&](const range_row& range, const step_mark& mark) {
        if (mark == loop_.mark) starts.push_back(range.start);
      });
  return starts;
}

}  // namespace kerntime
