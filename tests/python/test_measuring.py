"""Host functions, which need no GPU."""
import asyncio
import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import pytest

import kerntime

QUICK = {"time_limit": 0.05}


def total(n):
    return lambda: [sum(range(n)) and i for i in range(3)]


def test_a_host_function_gets_its_wall_time():
    found = kerntime.measure(lambda: time.sleep(0.002), name="nap", items=10, **QUICK)
    assert not found.on_gpu and found.launch_ns is None
    assert 2e6 <= found.low_ns <= found.time_ns <= found.high_ns
    assert "nap: time on the CPU" in str(found)
    row, = found.rows()
    assert row["variant"] == "nap"
    assert row["items_per_second"] == pytest.approx(1e10 / found.time_ns)


def test_the_first_call_is_kept_apart():
    naps = iter([0.2])
    found = kerntime.measure(lambda: time.sleep(next(naps, 0)), **QUICK)
    assert found.first_call_ns >= 2e8 > 10 * found.time_ns


def test_reset_gets_the_arguments_before_every_call():
    kerntime.measure(lambda pile: pile.pop(), inputs=list, reset=lambda pile: pile.append(1),
                     **QUICK)
    with pytest.raises(IndexError):
        kerntime.measure(lambda pile: pile.pop(), inputs=lambda: [1], **QUICK)


def test_an_exception_comes_through_as_it_is():
    mine, calls = LookupError("mine"), iter(range(50))

    def fails():
        if next(calls, None) is None:
            raise mine
        return 1

    with pytest.raises(LookupError) as caught:
        kerntime.compare({"a": lambda: 1, "b": fails}, inputs=tuple)
    assert caught.value is mine and caught.traceback[-1].name == "fails"


def test_ctrl_c_stops_even_a_builtin():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        kerntime.measure(os.getpid, sustained=60)


@pytest.mark.parametrize("call, words", [
    (lambda: kerntime.measure(3), "not a function"),
    (lambda: kerntime.measure(lambda: (i for i in "ab")), "before its work"),
    (lambda: kerntime.measure(int, precision=5), "give 0.01"),
    (lambda: kerntime.measure(int, cache="hot"), "'cold'"),
    (lambda: kerntime.measure(int, inputs=(1,)), "must be a function"),
    (lambda: kerntime.measure(int, device=99), "no GPU 99"),
    (lambda: kerntime.measure(int, stream="side"), "no CUDA stream"),
    (lambda: kerntime.compare([int, int]), "by name"),
    (lambda: kerntime.compare({"a": int, "b": int}, tolerance=-1), "tolerance="),
    (lambda: kerntime.compare({"a": object, "b": object}), "check=False"),
    (lambda: kerntime.measure(int, **QUICK).save("result.xls"), "names no format"),
    (lambda: kerntime.do_bench(int, return_mode="mode"), "median")])
def test_a_mistake_gets_its_remedy(call, words):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=words):
        call()


def test_a_comparison_is_saved_for_diff_and_shown_as_text(tmp_path):
    found = kerntime.compare({"slow": total(20000), "=<b>fast": total(100)}, **QUICK)
    assert found.ok and found.winners == ["=<b>fast"] and found["slow"].speedup == 1
    assert found["=<b>fast"].is_faster and found["=<b>fast"].checked
    assert [row["variant"] for row in found.rows()] == list(found)
    assert "&amp;#60;b&amp;#62;fast" in found._repr_html_()
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
    found.save(tmp_path / "r.json")
    assert subprocess.run([sys.executable, "-m", "kerntime", "diff", "r.json", "r.json"],
                          cwd=tmp_path, capture_output=True).returncode == 0


def test_a_sweep_finds_the_break_even_size(tmp_path):
    found = kerntime.sweep({"grows": lambda n: total(n)(), "flat": lambda n: total(3000)()},
                           [100, 1000, 10000, 100000], inputs=lambda n: n, items=int, **QUICK)
    assert 1000 < found.break_even["flat"] < 10000 and found[100]["flat"].is_slower
    assert "flat beats grows from about n=" in str(found)
    assert [row["n"] for row in found.rows()][:3] == [100, 100, 1000]
    found.save(tmp_path / "plot.html")
    assert "<svg" in (tmp_path / "plot.html").read_text()


def test_do_bench_gives_tritons_shapes():
    def bench(**options):
        return kerntime.do_bench(lambda: time.sleep(0.001), 5, 20, **options)

    assert bench() >= 1 and type(bench(quantiles=[0.5])) is float
    median, low, high = chosen = bench(quantiles=(0.5, 0.2, 0.8))
    assert type(chosen) is list and 1 <= low <= median <= high
    assert min(bench(return_mode="all")) >= 1
    tensor = type("Tensor", (), {"grad": 1})()
    bench(grad_to_none=[tensor])
    assert tensor.grad is None


def test_scopes_nest_decorate_and_survive_exceptions():
    kerntime.scopes(reset=True)

    @kerntime.scope("inner")
    def fails():
        time.sleep(0.001)
        raise KeyError

    for _ in range(3):
        with pytest.raises(KeyError), kerntime.scope("outer"):
            fails()
    rows = kerntime.scopes(reset=True).rows()
    assert [(row["scope"], row["count"]) for row in rows] == [("outer", 3), ("outer/inner", 3)]
    assert rows[1]["host_total_ns"] >= 3e6 and kerntime.scopes().rows() == []
    with pytest.raises(TypeError, match="before its work"):
        kerntime.scope("lazy")(lambda: (yield))


def test_tasks_may_end_their_scopes_in_any_order():
    async def sleeps(name, seconds):
        with kerntime.scope(name):
            await asyncio.sleep(seconds)

    async def both():
        await asyncio.gather(sleeps("short", 0.01), sleeps("long", 0.3))
        await sleeps("later", 0)

    kerntime.scopes(reset=True)
    asyncio.run(both())
    totals = {row["scope"]: row["host_total_ns"] for row in kerntime.scopes(reset=True).rows()}
    assert totals["short"] < 3e8 <= totals["short/long"] and "later" in totals
