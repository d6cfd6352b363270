#include "collect/sampling/script_stacks.hpp"

#include "collect/sampling/remote_memory.hpp"
#include "recording/modules.hpp"

namespace kerntime {
namespace {

constexpr u64 largest_line_table = 1 << 20;
constexpr std::size_t most_code_objects = 20'000;

// Up to 3.10, a table is pairs of steps in the bytecode and in the lines.
std::int64_t lines_in_pairs(std::string_view table, int offset, int minor) {
  constexpr int no_line = -128;
  std::int64_t lines = 0;
  int end = 0;
  for (std::size_t i = 0; i + 1 < table.size() && end <= offset; i += 2) {
    end += static_cast<u8>(table[i]);
    const int step = (static_cast<u8>(table[i + 1]) ^ 0x80) - 0x80;
    if (minor == 9 ? end <= offset : step != no_line) lines += step;
  }
  return lines;
}

// Later, each entry starts with a byte that has its top bit set, a code and a length.
std::int64_t lines_in_entries(std::string_view table, int offset) {
  std::int64_t lines = 0;
  int end = 0;
  for (std::size_t i = 0; i < table.size() && end <= offset; ++i) {
    const auto head = static_cast<u8>(table[i]);
    if (head < 0x80) continue;
    end += 2 * ((head & 7) + 1);
    const int code = head >> 3 & 15;
    if (code >= 10 && code <= 12) lines += code - 10;
    if (code != 13 && code != 14) continue;
    std::int64_t step = 0;
    for (std::size_t part = 0; part < 5 && i + 1 + part < table.size(); ++part) {
      const auto byte = static_cast<u8>(table[i + 1 + part]);
      step |= std::int64_t{byte & 63} << (6 * part);
      if ((byte & 64) == 0) break;
    }
    lines += (step & 1) != 0 ? -(step >> 1) : step >> 1;
  }
  return lines;
}

}  // namespace

sampled_stack script_stacks::stack_of(spool::address thread_state) {
  remote_memory memory(pid_);
  const spool::python_reader<remote_memory> objects{build_, memory};
  const spool::python_layout& layout = build_.layout;
  // The frames move on, so they are read before what they point to.
  std::vector<spool::python_frame> frames;
  objects.each_frame(thread_state, [&](spool::python_frame frame) { frames.push_back(frame); });
  if (codes_.size() > most_code_objects) codes_.clear();

  sampled_stack stack;
  // Of the frames below the user's innermost, only an import that a library makes is kept.
  bool calls_library = false, follows_user = false;
  std::string importer;
  for (; !frames.empty(); frames.pop_back()) {
    const auto [code, offset] = frames.back();
    const spool::address table = objects.field(code, layout.line_table);
    const auto [entry, is_new] =
        codes_.try_emplace({code, objects.file_of(code), objects.name_of(code), table});
    code_object& known = entry->second;
    if (is_new) {
      known.file = objects.text_in(objects.file_of(code)).view();
      known.is_users = !known.file.empty() && !is_python_library(known.file);
    }
    if (std::exchange(follows_user, known.is_users))
      calls_library = !is_python_importer(known.file);
    if (calls_library && is_python_importer(known.file)) importer = known.file;
    if (!known.is_users) continue;
    importer.clear();
    if (is_new) {
      known.name = objects.text_in(objects.name_of(code)).view();
      known.first_line = objects.field<int>(code, layout.first_line);
      known.line_table.resize(
          std::min(objects.field<u64>(table, spool::size_of_object), largest_line_table));
      memory.copy(table + spool::content_of_bytes, known.line_table.data(),
                  known.line_table.size());
    }
    const std::int64_t line =
        known.first_line + (layout.minor <= 10
                                ? lines_in_pairs(known.line_table, offset, layout.minor)
                                : lines_in_entries(known.line_table, offset));
    if (line > 0) stack.push_back({known.file, known.name, static_cast<u32>(line), 0, 0});
  }
  if (!importer.empty()) stack.push_back({importer, "import", 1, 0, 0});
  return stack;
}

}  // namespace kerntime
