"""Measures the reports that must stay quick at scale: many ranks, and HTML of many launches."""

import shutil
import statistics
import tempfile
from pathlib import Path

from measuring import has_gpu, interleaved, new_parser, run, show

RANKS = 1000


def many_ranks(build: Path, scratch: Path) -> None:
    kerntime = build / "bin/kerntime"
    program = build / "tests/programs/one_timer"
    for rank in range(RANKS):
        run(["env", f"PMI_RANK={rank}", f"PMI_SIZE={RANKS}", kerntime, "run", "-o",
             scratch / "%r.kerntime", program])
    report = run([kerntime, "report", *scratch.glob("*.kerntime")])
    show(f"report on {RANKS:,} ranks of {program.name}",
         f"{report.seconds:.2f} s, {report.peak_mb:.0f} MB", "under 5 s",
         report.seconds < 5 and f"on {RANKS:,} ranks" in report.output)


def large_page(build: Path, scratch: Path, recording: Path) -> None:
    page, empty = scratch / "report.html", scratch / "empty.html"
    written = run([build / "bin/kerntime", "report", "--format", "html", "-o", page, recording])
    size = page.stat().st_size / 1e6
    show("HTML of a million launches", f"{size:.2f} MB, written in {written.seconds:.2f} s",
         "under 5 MB", size < 5)
    if not shutil.which("chromium"):
        return show("opening it", "not measured: there is no chromium")
    empty.write_text("<!doctype html>")
    browser = ["chromium", "--headless", "--no-sandbox", "--window-size=1100,2000",
               f"--screenshot={scratch}/page.png"]
    runs = interleaved({one.name: [*browser, one.as_uri()] for one in (page, empty)}, 5)
    full, bare = (statistics.median(one.seconds for one in each) for each in runs.values())
    show("opening it in Chromium, beyond an empty page", f"{full - bare:.2f} s")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--recording", type=Path, help="one of a million launches, made elsewhere")
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        many_ranks(build, scratch)
        recording = options.recording
        if not recording and has_gpu(build):
            recording = scratch / "launches"
            run([build / "bin/kerntime", "run", "-o", recording, build / "benchmarks/launches",
                 10**6])
        if recording:
            large_page(build, scratch, recording)


if __name__ == "__main__":
    main()
