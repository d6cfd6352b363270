#pragma once

#include "base/format.hpp"
#include "base/units.hpp"
#include "render/document.hpp"

// How a report shortens what would not fit, unless --all is given.
namespace kerntime {

inline constexpr std::size_t rows_shown = 8;
inline constexpr std::size_t name_columns = 74;         // for a name on a line of its own
inline constexpr std::size_t narrow_name_columns = 60;  // for one that shares its line

// A single row takes no more room than saying that it is hidden.
inline std::size_t shown_of(std::size_t rows, bool all_rows) {
  return all_rows || rows <= rows_shown + 1 ? rows : rows_shown;
}

inline void add_remainder(doc::section& section, std::size_t hidden) {
  if (hidden > 0)
    section.blocks.emplace_back(doc::paragraph{
        text("{} more; --all shows them.", count_text(hidden)), 1, doc::tone::quiet});
}

}  // namespace kerntime
