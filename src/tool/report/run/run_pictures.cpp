#include <map>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"
#include "render/scale.hpp"
#include "report/long_tables.hpp"
#include "report/run/run_document.hpp"

namespace kerntime {
namespace {

constexpr double least_share_drawn = 0.03;

doc::ink ink_of(activity what) {
  static_assert(static_cast<int>(activity::timer) == static_cast<int>(doc::ink::timer));
  return what == activity::transfer ? doc::ink::copy : static_cast<doc::ink>(what);
}

std::string words_for(activity what) {
  static constexpr std::array later{
      "kernels",         "covered by the timer", "missed: not waited for",
      "not the timer's", "a timer running",      "copies and memsets"};
  const auto index = static_cast<std::size_t>(what);
  return std::string(index < categories.size() ? categories[index].words
                                               : later[index - categories.size()]);
}

class timeline_drawer {
 public:
  timeline_drawer(const timeline_view& view, nanos origin) : view_(view), origin_(origin) {}

  doc::timeline draw(std::initializer_list<int> zooms) {
    doc::timeline picture;
    for (const int times : zooms) {
      picture.zooms.push_back(
          {times, time_ticks(view_.window.start - origin_, view_.window.end - origin_, 8 * times)});
    }
    for (const lane_view& lane : view_.lanes) {
      picture.lanes.push_back({lane.name, {}});
      for (const stretch& one : lane.stretches)
        picture.lanes.back().marks.push_back(mark_of(one, lane.on_host));
    }
    picture.key.assign(key_.begin(), key_.end());
    return picture;
  }

  double position(nanos moment) const {
    return ratio(moment - view_.window.start, view_.window.length());
  }

 private:
  doc::timeline::mark mark_of(const stretch& one, bool on_host) {
    doc::timeline::mark mark{position(one.when.start), position(one.when.end), "", "", {}};
    const nanos most = std::ranges::max(one.held);
    std::vector<std::string> shares;
    for (std::size_t a = 0; a < activity_count; ++a) {
      const auto what = static_cast<activity>(a);
      const double share = std::min(ratio(one.held[a], one.when.length()), 1.0);
      // However little was missed, it is the point of the picture.
      if (share == 0 ||
          (share < least_share_drawn && one.held[a] < most && what != activity::missed))
        continue;
      mark.fill.emplace_back(ink_of(what), share);
      key_.try_emplace(ink_of(what), words_for(what));
      shares.push_back(one.count == 1 ? words_for(what)
                                      : text("{} {}", words_for(what), percent_text(share)));
    }
    const std::string name = abbreviated(one.name, narrow_name_columns);
    const std::string length = duration_text(one.when.length());
    if (one.count == 1) {
      mark.label = on_host || name.empty() ? joined(shares, "") : name;
      mark.tip = text("{}{}{} ({})", name, name.empty() ? "" : ": ", length, joined(shares, ""));
    } else {
      mark.tip = text("{}: {}", length, joined(shares, ", "));
      if (!on_host) mark.tip += text("; {} in all, the longest {}", count_text(one.count), name);
    }
    return mark;
  }

  const timeline_view& view_;
  nanos origin_;
  std::map<doc::ink, std::string> key_;
};

void add_overview(doc::section& section, const timeline_view& view) {
  section.blocks.emplace_back(timeline_drawer(view, 0ns).draw({1, 5, 25}));
  if (view.lanes_left_out > 0)
    section.blocks.emplace_back(doc::paragraph{
        text("{} not drawn.", counted(view.lanes_left_out, "quieter thread or stream is",
                                      "quieter threads and streams are")),
        1, doc::tone::quiet});
}

}  // namespace

doc::timeline close_up_of(const timer& t, const timeline_view& view) {
  const interval span = t.example.measured;
  timeline_drawer drawer(view, span.start);
  doc::timeline picture = drawer.draw({1});
  picture.band = {drawer.position(span.start),
                  drawer.position(span.end),
                  text("the timer: {}{}{}", duration_text(span.length()),
                       t.count > 1 ? text(", in one of its {} runs", count_text(t.count)) : "",
                       t.clock == "cuda-events" ? " (its place is estimated)" : ""),
                  "",
                  {}};
  return picture;
}

doc::timeline timeline_from_its_start(const timeline_view& view) {
  return timeline_drawer(view, view.window.start).draw({1, 5, 25});
}

doc::section timeline_section(const run_pictures& pictures) {
  doc::section section{"Timeline", doc::tone::strong, {}};
  add_overview(section, pictures.whole);
  if (pictures.gpu_part) {
    section.blocks.emplace_back(doc::paragraph{"From the GPU's first work to its last:", 1});
    add_overview(section, *pictures.gpu_part);
  }
  section.blocks.emplace_back(doc::paragraph{
      "Where things are too many to draw apart, height shows their share of the time. "
      "--format perfetto keeps every one.",
      1, doc::tone::quiet});
  return section;
}

doc::histograms distributions_of(const run_pictures& pictures) {
  doc::histograms all;
  for (const kernel_durations& kernel : pictures.kernels) {
    const std::vector<duration> samples(kernel.durations.begin(), kernel.durations.end());
    all.each.push_back(histogram_of(abbreviated(kernel.name, narrow_name_columns), samples));
    if (kernel.one_in > 1)
      all.each.back().caption +=
          text("; about one launch in {} is sampled", count_text(kernel.one_in));
  }
  return all;
}

}  // namespace kerntime
