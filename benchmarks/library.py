"""Measures <kerntime/bench.hpp> against its targets, and beside its peers where they can be had."""

import json
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import has_gpu, interleaved, new_parser, run, show

HERE = Path(__file__).resolve().parent
SPINS = (1, 10, 100, 1000)


def compile_time() -> None:
    nvcc = ["nvcc", "-O2", "-std=c++17", "-arch=sm_90", f"-I{HERE.parent}/include", "-c",
            HERE / "one_benchmark.cu", "-o", "/dev/null"]
    runs = interleaved({"plain": [*nvcc, "-DPLAIN"], "kerntime": nvcc}, 5)
    plain, with_it = (statistics.median(one.seconds for one in runs[name]) for name in runs)
    show("compiling one benchmark", f"{with_it:.2f} s against {plain:.2f} s",
         f"{with_it / plain:.2f}×, at most 1.5", with_it <= 1.5 * plain)


def accuracy(build: Path, trials: int) -> None:
    figure = run([build / "benchmarks/accuracy", trials]).figure
    show("empty kernel; the events' overhead",
         f"{figure('empty'):.0f} ns; {figure('overhead'):.0f} ns")
    for length in SPINS:
        over = figure(f"spin{length}") - 1000 * length
        net = over - figure("empty")
        show(f"spin of {length} µs: reading minus its length",
             f"{over:.0f} ns; less the empty kernel {net:.0f} ns", "0 to 800; within 200",
             0 <= over <= 800 and abs(net) <= 200)
    error = figure("large") / figure("large_gated") - 1
    show("1,048,576 × 256 threads",
         f"{figure('large') / 1e3:.1f} µs; gated events {figure('large_gated') / 1e3:.1f} µs",
         f"{error:+.2%}, within 1%", abs(error) <= 0.01)
    runs = [run([build / "benchmarks/accuracy", 0]).figure for _ in range(10)]
    seconds = sorted(one("six_seconds") for one in runs)
    precise = min(one("six_precise") for one in runs)
    show("six kernels, ten runs", f"{seconds[0]:.2f} to {seconds[-1]:.2f} s; {precise:.0f} precise",
         "at most 0.3 s", seconds[-1] <= 0.3 and precise == 6)
    show("identical variants called different", f"{figure('identical_called'):.0f} of {trials}",
         "at most 2%", figure("identical_called") <= 0.02 * trials)
    show(f"a difference of {figure('different_ratio') - 1:.2%} found",
         f"{figure('different_called'):.0f} of {trials}", "at least 95%",
         figure("different_called") >= 0.95 * trials)


def tuning(build: Path, trials: int) -> None:
    ran = run([build / "benchmarks/tuning", trials])
    figure = ran.figure
    streams = [float(ns) for ns in re.findall(r"stream_\w+ (\S+)", ran.output)]
    show(f"one kernel on {len(streams)} kinds of stream",
         f"{min(streams):.0f} to {max(streams):.0f} ns", "within 200",
         max(streams) - min(streams) <= 200)
    show("a memset of 4 bytes", f"{figure('memset'):.0f} ns")
    for kind in ("short", "memory", "compute"):
        show(f"intervals that hold the median: {kind}, {figure(f'{kind}_ns') / 1e3:.1f} µs",
             f"{figure(f'{kind}_held'):.0f} of {trials}; ±{figure(f'{kind}_half_width'):.0f} ns, "
             f"where the readings scatter by ±{figure(f'{kind}_scatter'):.0f}",
             "at least 92%", figure(f"{kind}_held") >= 0.92 * trials)
    show("at a precision of 0.2%, identical variants called different",
         f"{figure('fine_identical_called'):.0f} of {trials}", "at most 1%",
         figure("fine_identical_called") <= 0.01 * trials)
    show(f"a difference of {figure('fine_different_ratio') - 1:.2%} found",
         f"{figure('fine_different_called'):.0f} of {trials}", "at least 90%",
         figure("fine_different_called") >= 0.9 * trials)
    quick, each = figure("sweep_seconds"), figure("sweep_each_seconds")
    show("the best of 32 variants; with --keep-losers; measuring each",
         f"{quick:.2f} s; {figure('sweep_full_seconds'):.2f} s; {each:.2f} s",
         "3 times as soon", each >= 3 * quick)
    show("the same, checking an output of 64 MB", f"{figure('sweep_checked_seconds'):.2f} s",
         "none refused", figure("sweep_checked_ok") == 1)
    show("its pick, against the best", f"{figure('sweep_pick') - 1:+.2%}", "within 1%",
         figure("sweep_pick") <= 1.01)


def convolution(build: Path) -> None:
    saved = json.loads(run([build / "examples/convolution", "--json", "-"]).output)
    parts = saved["results"][1]["parts"]
    share = abs(parts["unexplained_ns"]) / parts["whole"]["median_ns"]
    show("convolution: the whole left unexplained", f"{share:.1%}", "at most 5%", share <= 0.05)
    show("GPU", saved["gpus"][0]["name"])


def launches_afterwards(build: Path) -> None:
    program = [build / "tests/programs/libraries", "launch_cost", "measure", "launch_cost"]
    runs = [re.findall(r"launch_us (\S+)", run(program).output) for _ in range(3)]
    before, after = (statistics.median(float(one[side]) for one in runs) for side in (0, 1))
    show("a launch before a measurement; after it", f"{before:.2f} µs; {after:.2f} µs",
         "within 5%", after <= 1.05 * before)


def do_bench() -> None:
    peer = run([sys.executable, HERE / "do_bench.py"])
    if "six_seconds" not in peer.output:
        return show("do_bench", "not available: it needs CuPy, PyTorch and Triton")
    overs = ", ".join(f"{peer.figure(f'spin{n}') - 1000 * n:.0f}" for n in SPINS)
    show("do_bench: reading minus length; six kernels",
         f"{overs} ns; {peer.figure('six_seconds'):.2f} s")


def nvbench(program: str) -> None:
    with tempfile.NamedTemporaryFile(suffix=".json") as saved:
        peer = run([program, "--json", saved.name])
        benchmarks = json.loads(Path(saved.name).read_text())["benchmarks"]
    overs, sampling = [], 0.0
    for benchmark in benchmarks:
        for state in benchmark["states"]:
            seconds = {summary["tag"]: float(summary["data"][0]["value"])
                       for summary in state["summaries"] if summary["hint"] == "duration"}
            sampling += seconds["nv/cold/walltime"] + seconds.get("nv/batch/walltime", 0)
            if benchmark["name"] == "spin":
                length = 1000 * int(state["axis_values"][0]["value"])
                overs.append(f"{1e9 * seconds['nv/cold/time/gpu/mean'] - length:.0f}")
    show("nvbench: reading minus length; six kernels",
         f"{', '.join(overs)} ns; {sampling:.1f} s of sampling, {peer.seconds:.1f} s in all")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--nvbench", help="an nvbench program of the same six kernels; its "
                        "benchmark `spin` has one axis, the length in µs")
    parser.add_argument("--trials", type=int, default=200)
    options = parser.parse_args()
    if shutil.which("nvcc"):
        compile_time()
    if not has_gpu(options.build):
        return
    accuracy(options.build, options.trials)
    tuning(options.build, options.trials)
    convolution(options.build)
    launches_afterwards(options.build)
    do_bench()
    if options.nvbench:
        nvbench(options.nvbench)


if __name__ == "__main__":
    main()
