#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The parts of a document that only HTML shows. Positions run from 0 to 1, left to right and bottom
// to top.
namespace kerntime::doc {

// What a colour stands for.
enum class ink : std::uint8_t {
  host,
  startup,
  loading,
  allocation,
  launch,
  wait,
  copy,
  other_cuda,
  recorder,
  exit,
  mpi,
  unknown,
  kernel,
  covered,
  missed,
  unrelated,
  timer,
};

struct tick {
  double at;
  std::string label;
};

struct timeline {
  struct mark {
    double from, to;
    std::string label;  // drawn where it fits
    std::string tip;
    std::vector<std::pair<ink, double>> fill;  // shares of the lane's height, from the bottom
  };
  struct lane {
    std::string name;
    std::vector<mark> marks;
  };
  struct zoom {
    int times;
    std::vector<tick> ticks;
  };

  std::vector<zoom> zooms;  // the first is 1
  std::vector<lane> lanes;
  std::optional<mark> band;  // drawn over all lanes
  std::vector<std::pair<ink, std::string>> key;
};

struct histogram {
  std::string title;
  std::string caption;
  std::vector<double> heights;
  std::vector<tick> ticks;
  double median = 0;
};

struct histograms {
  std::vector<histogram> each;
};

struct curves {
  struct point {
    double x, y;
    std::string tip;
  };
  struct curve {
    std::string name;
    std::vector<point> points;
    bool is_bare = false;  // its points are not marked
  };

  std::string title;
  std::vector<tick> across, up;
  std::vector<curve> each;
  std::vector<tick> markers;  // upright lines
};

struct excerpt {
  struct line {
    unsigned number;
    std::string text;
    bool marked;
    std::vector<std::string> margin = {};
  };
  std::vector<line> lines;
  std::vector<std::string> margin_titles = {};
};

}  // namespace kerntime::doc
