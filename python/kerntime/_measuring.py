"""measure, compare and sweep."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any, Callable

from ._job import Function, Job, Settings
from ._results import Comparison, Measurement, Sweep


def measure(function: Function, *, inputs: Callable[[], Any] | None = None,
            name: str | None = None, reset: Function | None = None, cache: str = "cold",
            precision: float = 0.01, time_limit: float = 0.5, sustained: float = 0.0,
            bytes: float = 0, items: float = 0, flops: float = 0, stream: Any = None,
            device: int | None = None, math: str | None = None,
            counters: bool = False) -> Measurement:
    """Times a function: its kernels if it uses a GPU, and otherwise its wall time.

    inputs      makes its arguments, as a tuple.
    reset       is given the arguments before each call, untimed, as for work done in place.
    cache       is the state of the GPU's L2 before each call, "cold" or "warm".
    precision   ends sampling once the 95% interval is this narrow; 0.01 is 1%.
    time_limit  ends it after this many seconds.
    sustained   also gives its time once it has run for this many seconds.
    bytes, items and flops are the work of one call, for rates and the roofline.
    math        is what the FLOPs are done in: "fp64", "fp32", "fp16", "tensor-fp64",
                "tensor-tf32", "tensor-fp16" (bfloat16 too) or "tensor-8bit".
    counters    says what limits its kernels, from a separate pass under hardware counters.
    stream and device are needed only if its work is not on the current ones.
    """
    name = name or getattr(function, "__name__", "").replace("<lambda>", "") or "function"
    settings = Settings(inputs=inputs, reset=reset, cache=cache, precision=precision,
                        time_limit=time_limit, sustained=sustained, bytes=bytes, items=items,
                        flops=flops, stream=stream, device=device, math=math,
                        counters=bool(counters))
    results = Job({name: function}, settings).run()
    found = Measurement(results, json.loads(results.render("json"))["results"][0], 0)
    if not found.ok:
        raise RuntimeError(f"{name} could not be measured: {found.problem}")
    return found


def compare(variants: Mapping[str, Function], *, inputs: Callable[[], Any] | None = None,
            reference: Function | None = None,
            tolerance: float | tuple[float, float] | None = None, check: bool = True,
            strict: bool = False, isolate: bool = False, timeout: float = 120.0,
            keep_losers: bool = False, reset: Function | None = None, cache: str = "cold",
            precision: float = 0.01, time_limit: float = 0.5, sustained: float = 0.0,
            bytes: float = 0, items: float = 0, flops: float = 0, stream: Any = None,
            device: int | None = None, math: str | None = None,
            counters: bool = False) -> Comparison:
    """Checks that the variants return the same, and times them in turn. The first is the baseline.

    inputs      makes the arguments, with other values each time. Without it, a variant that
                remembers its answer may pass.
    reference   gives the right result, perhaps in a wider type. It is not timed.
    tolerance   is relative, or (relative, absolute). The default suits the results' type.
    check       can turn the checks off.
    strict      checks more, and refuses on any doubt.
    isolate     gives each variant a process of its own, for at most `timeout` seconds.
    keep_losers measures every variant fully. Of five or more, clear losers are otherwise dropped.

    The rest are as for measure.
    """
    if not isinstance(variants, Mapping) or not variants:
        raise TypeError("compare needs the variants by name, as in {'old': f, 'new': g}.")
    named = {str(name): function for name, function in variants.items()}
    settings = Settings(inputs=inputs, reset=reset, reference=reference, tolerance=tolerance,
                        check=bool(check), strict=bool(strict), keep_losers=bool(keep_losers),
                        cache=cache, precision=precision, time_limit=time_limit,
                        sustained=sustained, bytes=bytes, items=items, flops=flops, stream=stream,
                        device=device, math=math, counters=bool(counters))
    if not isolate:
        return Comparison(Job(named, settings).run())
    from ._isolation import compare_apart
    return Comparison(compare_apart(named, settings, timeout))


def sweep(variants: Mapping[str, Function], sizes: Iterable[Any], *,
          inputs: Callable[[Any], Any], axis: str = "n", **options: Any) -> Sweep:
    """Compares the variants at each size, and finds where one overtakes the baseline.

    `inputs` is given the size. The options are compare's, and bytes, items and flops may be
    functions of the size.
    """
    by_size = {}
    for size in sizes:
        work = {name: options[name](size) for name in ("bytes", "items", "flops")
                if callable(options.get(name))}
        results = compare(variants, inputs=functools.partial(inputs, size),
                          **{**options, **work})._results
        results.rename("sweep", [(axis, str(size))])
        by_size[size] = Comparison(results)
    if not by_size:
        raise ValueError("sweep needs at least one size.")
    return Sweep(axis, by_size)
