#pragma once

#include <functional>

#include "render/pictures.hpp"

namespace kerntime {

// Arithmetic done in a second, against arithmetic done for each byte, in any units that agree.
struct roofline_figures {
  struct dot {
    std::string name;
    double intensity, rate;
  };

  std::string title;
  double memory_peak = 0;
  std::vector<std::pair<std::string, double>> compute_peaks;
  std::vector<dot> dots;
  std::function<std::string(double)> rate_text;
};

// Nothing unless there are roofs and a dot to draw.
std::optional<doc::curves> roofline_chart(roofline_figures figures);

}  // namespace kerntime
