// Lengths across a picture are percentages, so that CSS alone can resize and zoom it.

#include <algorithm>
#include <array>
#include <utility>

#include "base/format.hpp"
#include "render/html_parts.hpp"

namespace kerntime::html {
namespace {

constexpr double axis_height = 20, lane_pitch = 26, lane_height = 20;  // as in the style sheet
constexpr double narrowest_labelled = 0.05;
constexpr std::size_t curve_colours = 6;

std::string upright(double at, std::string_view kind) {
  return text(R"(<line class="{1}" x1="{0}" x2="{0}" y1="0" y2="100%"/>)", percent(at), kind);
}

std::string mark_at(const doc::timeline::mark& mark, double top, int most_zoom, bool is_alone) {
  const std::string across =
      text(R"(x="{}" width="{}")", percent(mark.from), percent(mark.to - mark.from));
  // GPU work that is too narrow to see gets an outline, unless neighbours would make that a smear.
  const bool thin = mark.to - mark.from < 0.002 && is_alone;
  std::string svg =
      text("<g{}><title>{}</title>", thin ? " class=\"thin\"" : "", escaped(mark.tip));
  double bottom = top + lane_height;
  for (const auto& [colour, share] : mark.fill) {
    const double height = std::max(share * lane_height, 1.0);
    bottom = std::max(bottom - height, top);
    svg += text(R"(<rect class="{}" {} y="{:.4g}" height="{:.3g}"/>)", class_of(colour), across,
                bottom, height);
  }
  if (!mark.label.empty() && (mark.to - mark.from) * most_zoom >= narrowest_labelled) {
    svg += text(R"(<svg {} y="{}" height="{}"{}><text x="4" y="14">{}</text></svg>)", across, top,
                lane_height, mark.to - mark.from < narrowest_labelled ? " class=\"close\"" : "",
                escaped(mark.label));
  }
  return svg + "</g>\n";
}

std::string zoom_buttons(const doc::timeline& picture, int number) {
  std::string buttons;
  for (const doc::timeline::zoom& zoom : picture.zooms) {
    buttons += text(R"(<input type="radio" name="zoom{0}" id="zoom{0}-{1}" value="{1}"{2}>)"
                    R"(<label for="zoom{0}-{1}">{1}×</label>)",
                    number, zoom.times, zoom.times == 1 ? " checked" : "");
  }
  return picture.zooms.size() > 1 ? buttons : "";
}

std::string labels_below(const std::vector<doc::tick>& ticks) {
  std::string svg;
  for (const doc::tick& tick : ticks) {
    svg +=
        upright(tick.at, "grid") + text(R"(<text class="below" x="{}" y="100%" dy="15">{}</text>)",
                                        percent(tick.at), escaped(tick.label));
  }
  return svg;
}

}  // namespace

std::string percent(double position) {
  return text("{:.6g}%", 100 * std::clamp(position, 0.0, 1.0));
}

std::string class_of(doc::ink colour) {
  static constexpr std::array names{"host",      "startup", "loading", "allocation", "launch",
                                    "wait",      "copy",    "other",   "recorder",   "exit",
                                    "mpi",       "unknown", "kernel",  "covered",    "missed",
                                    "unrelated", "timer"};
  return names[static_cast<std::size_t>(colour)];
}

std::string drawn(const doc::timeline& picture, int number) {
  std::string html = "<figure class=\"timeline\">" + zoom_buttons(picture, number) +
                     R"(<div class="chart"><div class="names">)";
  for (const doc::timeline::lane& lane : picture.lanes)
    html += text(R"(<div title="{0}">{0}</div>)", escaped(lane.name));
  const double bottom = axis_height + lane_pitch * static_cast<double>(picture.lanes.size());
  html += text(R"(</div><div class="scroll"><svg role="img" aria-label="timeline" height="{}">)",
               bottom + (picture.band ? axis_height : 0));
  for (const doc::timeline::zoom& zoom : picture.zooms) {
    html += text("<g class=\"at{}\">", zoom.times);
    for (const doc::tick& tick : zoom.ticks) {
      if ((1 - tick.at) * zoom.times < narrowest_labelled) continue;
      html += upright(tick.at, "grid") + text(R"(<text x="{}" dx="4" y="12">{}</text>)",
                                              percent(tick.at), escaped(tick.label));
    }
    html += "</g>\n";
  }
  double top = axis_height;
  for (const doc::timeline::lane& lane : picture.lanes) {
    double last_end = -1;
    for (const doc::timeline::mark& mark : lane.marks)
      html += mark_at(mark, top, picture.zooms.back().times,
                      mark.from - std::exchange(last_end, mark.to) > 0.001);
    top += lane_pitch;
  }
  if (const auto& band = picture.band) {
    html += text(R"(<rect class="band" x="{0}" width="{1}" y="16" height="{2}"/>)"
                 R"(<text class="band" x="{0}" y="{3}">{4}</text>)",
                 percent(band->from), percent(std::max(band->to - band->from, 1e-4)), bottom - 17,
                 bottom + 14, escaped(band->label));
  }
  html += "</svg></div></div><figcaption>";
  for (const auto& [colour, words] : picture.key)
    html += text(R"(<span><b class="swatch {}"></b>{}</span> )", class_of(colour), escaped(words));
  return html + "</figcaption></figure>\n";
}

std::string drawn(const doc::histogram& picture) {
  std::string html = text(R"(<figure><p>{}</p><svg role="img" aria-label="histogram">{})",
                          escaped(picture.title), labels_below(picture.ticks));
  const double width = 1 / static_cast<double>(picture.heights.size());
  double left = 0;
  for (const double height : picture.heights) {
    const double shown = std::max(height, 0.02);
    if (height > 0)
      html += text(R"(<rect class="kernel" x="{}" width="{}" y="{}" height="{}"/>)", percent(left),
                   percent(0.9 * width), percent(1 - shown), percent(shown));
    left += width;
  }
  return html + upright(picture.median, "marker") +
         text("</svg><figcaption>{}</figcaption></figure>\n", escaped(picture.caption));
}

std::string drawn(const doc::curves& picture) {
  std::string html =
      text(R"(<figure class="curves"><p>{}</p><svg role="img" aria-label="chart">{})",
           escaped(picture.title), labels_below(picture.across));
  for (const doc::tick& tick : picture.up) {
    html += text(R"(<line class="grid" x1="0" x2="100%" y1="{0}" y2="{0}"/>)"
                 R"(<text class="beside" x="-6" y="{0}" dy="4">{1}</text>)",
                 percent(1 - tick.at), escaped(tick.label));
  }
  int depth = 0;
  for (const doc::tick& marker : picture.markers) {
    const bool on_right = marker.at > 0.5;
    html += upright(marker.at, "marker") +
            text(R"(<text class="marker" x="{}" dx="{}" y="{}" text-anchor="{}">{}</text>)",
                 percent(marker.at), on_right ? -5 : 5, depth += 16, on_right ? "end" : "start",
                 escaped(marker.label));
  }
  std::string key;
  for (std::size_t c = 0; c < picture.each.size(); ++c) {
    const auto& points = picture.each[c].points;
    html += text("<g class=\"curve c{}\">", c % curve_colours);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto& from = points[i > 0 ? i - 1 : 0];
      html +=
          text(R"(<line x1="{0}" y1="{1}" x2="{2}" y2="{3}"/>)"
               R"(<circle cx="{2}" cy="{3}" r="{5}"><title>{4}</title></circle>)",
               percent(from.x), percent(1 - from.y), percent(points[i].x), percent(1 - points[i].y),
               escaped(points[i].tip), picture.each[c].is_bare ? 1 : 4);
    }
    html += "</g>\n";
    key += text(R"(<span><b class="swatch c{}"></b>{}</span> )", c % curve_colours,
                escaped(picture.each[c].name));
  }
  return html + text("</svg><figcaption>{}</figcaption></figure>\n", key);
}

}  // namespace kerntime::html
