#pragma once

#include "audit/intent/subject.hpp"

namespace kerntime {

enum class cause : u8 {
  missed_work,
  earlier_work,
  one_time_cost,  // or migration
  too_short,
  other_work,  // allocation, host code and copies
  broken       // a failed call, or a wrong clock or unit
};

// Whether a cause makes a timer with that subject wrong, once it is large enough to matter.
constexpr bool misleads(subject timed, cause found, bool exceeds_reading) {
  enum cell : u8 { note, wrong, wrong_if_over_reading };
  constexpr std::array<std::array<cell, 6>, 4> table{{
      // missed, earlier, one-time, too short, other work, broken
      {wrong, wrong, wrong, wrong, wrong, wrong},              // the GPU's work
      {note, wrong, wrong, note, note, wrong},                 // launching
      {wrong, note, wrong, note, note, wrong},                 // waiting
      {wrong_if_over_reading, note, note, note, note, wrong},  // set-up
  }};
  const cell verdict = table[static_cast<u8>(timed)][static_cast<u8>(found)];
  return verdict == wrong || (verdict == wrong_if_over_reading && exceeds_reading);
}

}  // namespace kerntime
