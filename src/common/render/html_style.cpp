#include "render/html_parts.hpp"

namespace kerntime::html {

// Every ink is light enough to carry dark text, in both themes.
const char* const style_sheet = R"css(
:root { color-scheme: light dark; --page: #fff; --text: #1c2128; --quiet: #5b6570; --rule: #dde2e7;
  --panel: #f4f6f8; --alarm: #c21f30; --good: #17753a; --timer: #2258d6; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161b; --text: #e4e8ec; --quiet: #9aa5b1; --rule: #303842; --panel: #1b2129;
    --alarm: #ff8087; --good: #6fd68f; --timer: #8db2ff; }
}
body { background: var(--page); color: var(--text); font: 15px/1.45 system-ui, sans-serif;
  max-width: 1040px; margin: 0 auto; padding: 12px 24px 48px; overflow-wrap: anywhere; }
h1 { font-size: 24px; margin: 14px 0 8px; }
h2 { font-size: 17px; margin: 28px 0 8px; padding-top: 12px; border-top: 1px solid var(--rule); }
p { margin: 5px 0; white-space: pre-wrap; }
p.spaced { margin-top: 20px; }
p.bullet { display: list-item; margin-left: 20px; }
p.strong { font-weight: 600; }
.alarm { color: var(--alarm); }
.good { color: var(--good); }
.quiet, th, small, figcaption { color: var(--quiet); }
p.quiet, figcaption { font-size: 13px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; margin: 6px 0; font-variant-numeric: tabular-nums; }
td, th { padding: 3px 0 3px 22px; text-align: right; vertical-align: top; white-space: nowrap;
  border-bottom: 1px solid var(--rule); font-weight: normal; }
td:first-child, th:first-child { padding-left: 0; text-align: left; white-space: pre-wrap;
  min-width: 12em; }
small { display: block; font-size: 12px; }
pre { background: var(--panel); border-radius: 6px; padding: 8px 0; margin: 8px 0; overflow-x: auto;
  font: 13px/1.5 ui-monospace, monospace; }
pre span { display: block; border-left: 3px solid transparent; }
pre .marked { border-left-color: var(--timer); font-weight: bold; }
pre .after-gap { border-top: 1px dashed var(--quiet); }
pre b { display: inline-block; width: 10ch; text-align: right; font-weight: inherit; user-select: none; }
pre i { display: inline-block; width: 5ch; margin-right: 2ch; text-align: right; font-style: normal;
  color: var(--quiet); user-select: none; }

.host { --ink: #b9c2cc; } .startup { --ink: #c9a7ee; } .loading { --ink: #eda9d2; }
.allocation { --ink: #d9b48f; } .launch { --ink: #f2cf5b; } .wait { --ink: #8fc4f5; }
.copy { --ink: #f7a35c; } .other { --ink: #a9d9d2; } .recorder { --ink: #dcd9bd; }
.exit { --ink: #a5a9d9; } .mpi { --ink: #c5d96b; } .unknown { --ink: #8f969e; }
.kernel { --ink: #4fbf9f; } .covered { --ink: #4fbf9f; } .missed { --ink: #f4595f; }
.unrelated { --ink: #9aa3ad; } .timer { --ink: #7fa3f5; }
.c0 { --ink: #e8833a; } .c1 { --ink: #2fa583; } .c2 { --ink: #4c86e8; }
.c3 { --ink: #b671dd; } .c4 { --ink: #d9566b; } .c5 { --ink: #a39a2c; }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px;
  background: var(--ink); }
.stack { display: flex; height: 30px; margin: 8px 0; border-radius: 5px; overflow: hidden; }
.stack span { background: var(--ink); color: #14181d; font-size: 13px; line-height: 30px;
  text-indent: 8px; white-space: nowrap; overflow: hidden; }

figure { margin: 10px 0; }
figure > p { font-size: 13px; }
figcaption span { margin-right: 12px; white-space: nowrap; }
figure > svg, .scroll > svg { display: block; width: 100%; font-size: 11px; }
rect, circle { fill: var(--ink); }
text { fill: var(--quiet); }
text.below { text-anchor: middle; }
text.beside { text-anchor: end; }
text.marker { fill: var(--text); font-size: 12px; }
line.grid { stroke: var(--rule); }
line.marker { stroke: var(--text); stroke-dasharray: 4 3; }
.curve line { stroke: var(--ink); stroke-width: 2; }
.curves svg { height: 300px; width: calc(100% - 90px); margin: 0 0 26px 70px; overflow: visible; }
.histograms { display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr));
  gap: 0 40px; }
.histograms svg { height: 70px; margin-bottom: 22px; overflow: visible; }

.chart { display: flex; margin: 4px 0; }
.chart .scroll { flex: 1; }
.names { width: 190px; padding-top: 17px; font-size: 12px; line-height: 26px; }
.names div { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.timeline svg svg text { fill: #14181d; }
.timeline rect { shape-rendering: crispEdges; }
.thin :is(.kernel, .copy, .timer, .unrelated) { stroke: var(--ink); }
.thin :is(.missed, .covered) { stroke: var(--ink); stroke-width: 3; }
rect.band { fill: var(--timer); fill-opacity: 0.1; stroke: var(--timer); stroke-width: 1.5;
  pointer-events: none; }
text.band { fill: var(--timer); font-size: 12px; font-weight: 600; }
.timeline input { position: absolute; opacity: 0; }
.timeline label { padding: 2px 10px; font-size: 13px; border: 1px solid var(--rule);
  cursor: pointer; }
.timeline :checked + label { background: var(--text); color: var(--page); }
.timeline :focus-visible + label { outline: 2px solid var(--timer); }
.at5, .at25, svg.close { display: none; }
[value="5"]:checked ~ .chart .scroll > svg { width: 500%; }
[value="25"]:checked ~ .chart .scroll > svg { width: 2500%; }
input:not([value="1"]):checked ~ .chart .at1 { display: none; }
[value="5"]:checked ~ .chart .at5, [value="25"]:checked ~ .chart .at25,
[value="25"]:checked ~ .chart svg.close { display: inline; }
)css";

}  // namespace kerntime::html
