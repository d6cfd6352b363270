"""Measures <kerntime/timers.hpp> against its targets."""

from measuring import has_gpu, new_parser, run, show


def main() -> None:
    build = new_parser(__doc__).parse_args().build
    figure = run([build / "benchmarks/scopes"]).figure
    show("a host scope", f"{figure('host'):.0f} ns", "at most 80 ns", figure("host") <= 80)
    show("a disabled scope", f"{figure('disabled'):.1f} ns", "at most 3 ns",
         figure("disabled") <= 3)
    early, late = figure("peak_kb_after_1") / 1000, figure("peak_kb_after_10") / 1000
    show("10 million scopes from 8 threads",
         f"{figure('counted'):,.0f} counted; {early:.0f} MB after 1 million, {late:.0f} MB after",
         "all counted, flat", figure("counted") == 10**7 and late < early + 5)
    if not has_gpu(build):
        return
    show("  of the million GPU scopes among them",
         f"{figure('gpu_counted'):,.0f} counted, {figure('many_dropped'):,.0f} dropped",
         "none lost", figure("gpu_counted") + figure("many_dropped") == 10**6)
    ratio = figure("gpu") / figure("bare")
    show("a GPU scope, collection included",
         f"{figure('gpu'):.0f} ns; two bare records {figure('bare'):.0f} ns; "
         f"{figure('gpu_dropped'):.0f} dropped", f"{ratio:.2f}×, at most 1.25", ratio <= 1.25)
    show("a scope around a 100 ms kernel returns in", f"{figure('returns') / 1000:.1f} µs",
         "under 20 µs", figure("returns") < 20_000)
    show("  and reads", f"{figure('long') / 1e6:.3f} ms", "within 1%",
         abs(figure("long") / 1e8 - 1) <= 0.01)


if __name__ == "__main__":
    main()
