#pragma once

#include <span>

#include "kerntime/results.hpp"
#include "render/pictures.hpp"

// Turns figures into the positions and labels of a picture.
namespace kerntime {

// About `count` ticks at round times, on an axis that runs between these two.
std::vector<doc::tick> time_ticks(duration from, duration to, int count);

class log_scale {
 public:
  // With a margin beyond each end. Both must be above zero.
  log_scale(double least, double most);

  double position(double value) const;
  std::vector<double> round_values() const;

 private:
  double low_, high_;
};

// The far tails are left out, and the caption says how many samples that is.
doc::histogram histogram_of(std::string title, std::span<const duration> samples);

}  // namespace kerntime
