#pragma once

#include "render/document.hpp"

namespace kerntime {

// Writes rows under a header. A row may stop short; the rest of its cells are empty.
class csv_writer {
 public:
  csv_writer(const text_sink& write, std::string_view header);

  // Quoted, and never a formula to a spreadsheet.
  csv_writer& words(std::string_view raw);
  // Empty for what is not known.
  csv_writer& number(std::optional<double> value);
  csv_writer& count(std::uint64_t value) { return cell(std::to_string(value)); }
  csv_writer& skip(std::size_t cells);
  void end_row();

 private:
  csv_writer& cell(const std::string& written);

  const text_sink& write_;
  std::size_t columns_;
  std::size_t filled_ = 0;
};

}  // namespace kerntime
