"""The frameworks themselves. Each test needs a GPU."""
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import kerntime

SPIN = r"""
extern "C" __global__ void spin(unsigned long long ns) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < ns);
}"""


@pytest.fixture(scope="module")
def cupy(torch):
    return pytest.importorskip("cupy")


@pytest.fixture(scope="module")
def spin(cupy):
    kernel = cupy.RawKernel(SPIN, "spin")
    return lambda us: kernel((1,), (1,), (np.uint64(us * 1000),))


@pytest.fixture(scope="module")
def jax(torch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        yield pytest.importorskip("jax")


def agrees_with_its_trace(found):
    traced = sum(kernel["time_ns"] for kernel in found.kernels)
    return found.method == "gated-events" and found.time_ns == pytest.approx(traced, rel=0.25)


def test_pythons_time_is_not_the_kernels(spin):
    def slow_launch():
        until = time.perf_counter() + 100e-6
        while time.perf_counter() < until:
            pass
        spin(5)

    found = kerntime.measure(slow_launch)
    assert found.time_ns == pytest.approx(5600, abs=500) and found.launch_ns > 100e3
    assert [kernel["name"] for kernel in found.kernels] == ["spin"]
    assert kerntime.do_bench(slow_launch) == pytest.approx(0.0056, abs=0.0005)


def test_each_stream_reads_the_same(torch, cupy, spin):
    side = cupy.cuda.Stream(non_blocking=True)

    def on_side():
        with side:
            spin(5)

    usual = kerntime.measure(lambda: spin(5)).time_ns
    with side:
        current = kerntime.measure(lambda: spin(5))
    for found in (current, kerntime.measure(on_side), kerntime.measure(on_side, stream=side)):
        assert found.time_ns == pytest.approx(usual, abs=200)


def test_host_code_and_waits_beside_a_gpu(torch, spin):
    assert not kerntime.measure(lambda: sum(range(100)), time_limit=0.05).on_gpu
    found = kerntime.measure(lambda: (spin(200), torch.cuda.synchronize()), time_limit=0.1)
    assert found.method == "open-events" and 200e3 < found.time_ns < 260e3


def test_a_backward_pass(torch):
    layer, x = torch.nn.Linear(2048, 2048).cuda(), torch.randn(2048, 2048, device="cuda")
    found = kerntime.measure(lambda: layer(x).square().mean().backward(), reset=layer.zero_grad)
    assert agrees_with_its_trace(found), found


def test_a_compiled_function(torch):
    def plain(x):
        return x.sin().cos() * 2 + x

    found = kerntime.compare({"eager": plain, "compiled": torch.compile(plain)},
                             inputs=lambda: torch.randn(1 << 22, device="cuda"))
    assert found["compiled"].is_faster and found["compiled"].checked, found
    assert found["compiled"].first_call_ns > 1e7 and agrees_with_its_trace(found["compiled"])


def test_jax_on_its_own_stream(jax):
    product = jax.jit(lambda x: x @ x.T)
    keys = iter(jax.random.split(jax.random.key(0), 20))
    found = kerntime.compare({"jit": product, "wrong": lambda x: x @ x, "eager": lambda x: x @ x.T},
                             inputs=lambda: jax.random.normal(next(keys), (2048, 2048)),
                             tolerance=1e-2)
    assert found["eager"].checked and not found["wrong"].ok, found
    assert agrees_with_its_trace(found["jit"]), found


def test_jax_changes_the_copies_in_a_graph(jax):
    programs = Path(__file__).parents[1] / "gpu/programs"
    gradient, *arguments = runpy.run_path(str(programs / "frameworks.py"))["recurrent_gradient"]()
    found = kerntime.measure(lambda: gradient(*arguments))
    assert found.ok and found.kernels, found
    assert float(gradient(*arguments)[0]) > 0


def test_numba(torch):
    np.row_stack = np.vstack  # numba-cuda needs this name, which NumPy 2.5 dropped
    cuda = pytest.importorskip("numba.cuda")

    @cuda.jit
    def square(x, out):
        i = cuda.grid(1)
        out[i] = x[i] * x[i]

    def launch(blocks, stream=0):
        return lambda x, out: (square[blocks, 256, stream](x, out), out)[1]

    found = kerntime.compare(
        {"whole": launch(4096), "own stream": launch(4096, cuda.stream()), "short": launch(2048)},
        inputs=lambda: tuple(cuda.to_device(np.random.rand(1 << 20)) for _ in range(2)))
    assert found["own stream"].speedup == pytest.approx(1, abs=0.05), found
    assert not found["short"].ok


def test_a_process_of_its_own_survives_a_fault(torch, cupy):
    def faults(x):
        cupy.RawKernel('extern "C" __global__ void k(int* p) { *p = 1; }', "k")((1,), (1,), (0,))
        return x + 1

    found = kerntime.compare({"adds": lambda x: x + 1, "faults": faults}, isolate=True,
                             inputs=lambda: cupy.arange(9999.0) * np.random.rand())
    assert found["adds"].on_gpu and "llegal" in found["faults"].problem, found


def test_a_scope_never_waits(torch, spin):
    kerntime.scopes(reset=True)
    with kerntime.scope("long"):
        spin(50_000)
    assert kerntime.scopes(wait=False).rows()[0]["gpu_count"] == 0
    row, = kerntime.scopes(reset=True).rows()
    assert row["gpu_total_ns"] == pytest.approx(50e6, rel=0.01) and row["host_total_ns"] < 5e6


def test_counters_say_what_limits_a_function(torch):
    wide = torch.randn(8192, 4096, device="cuda")
    square = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    doubled = kerntime.measure(lambda: wide * 2, counters=True, bytes=2 * wide.nbytes)
    assert doubled.limit["bound"] == "memory"
    assert doubled.roofline["traffic_ratio"] == pytest.approx(1, abs=0.15)
    product = kerntime.measure(lambda: square @ square, counters=True, flops=2 * 4096**3)
    assert (product.limit["unit"], product.roofline["math"]) == ("tensor", "tensor-fp16")
    assert kerntime.measure(lambda: wide[0] * 2, counters=True).limit["bound"] == "too-small"
    plain = kerntime.measure(lambda: wide * 2).limit
    assert plain["bound"] is None and plain["occupancy"] > 0 and plain["local_bytes"] == 0


@pytest.mark.parametrize("light", [False, True])
def test_a_graph_still_replays_after_it_was_recorded(torch, light):
    graph, count = torch.cuda.CUDAGraph(), torch.zeros(8, device="cuda")
    with torch.cuda.graph(graph):
        for _ in range(500):
            count += 1
    with kerntime.record(light=light) as run:
        for _ in range(200):
            graph.replay()
    graph.replay()
    assert count[0].item() == 201 * 500
    assert run.to_dict()["kernels"][0]["calls"] == 200 * 500


@pytest.mark.usefixtures("torch")
def test_graphs_that_go_on_survive_the_end_of_tracing():
    """Each case has a process of its own, in which CUPTI may stay for good."""
    script = Path(__file__).with_name("graphs_going_on.py")
    stays = {"record": True, "measure": True, "seldom": True, "running": True, "helper": False}
    children = {case: subprocess.Popen([sys.executable, script, case], text=True,
                                       stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                for case in stays}
    said = {case: child.communicate(timeout=90)[0] for case, child in children.items()}
    assert said == {case: f"right True, stays {stays[case]}\n" for case in stays}


def test_recording_again_and_again_and_then_profiling(torch, spin):
    x, side = torch.randn(1024, 1024, device="cuda"), torch.cuda.Stream()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.neg_().neg_()
    for steps in (30, 40, 50):
        with kerntime.record() as run:
            for _ in range(steps):
                spin(300)
                graph.replay()
                side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(side):
                    x.sum().item()
        report = run.to_dict()
        calls = {kernel["name"]: kernel["calls"] for kernel in report["kernels"]}
        assert report["complete"] and report["steps"]["count"] == steps, run
        assert calls["spin"] == steps and sum(calls.values()) == 4 * steps, run
        assert "x.sum().item()" in run.report()
        assert kerntime.measure(lambda: spin(1)).kernels
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        with pytest.warns(RuntimeWarning, match="torch.profiler"), kerntime.record():
            spin(10)
        torch.cuda.synchronize()
    assert [event.count for event in profile.key_averages() if event.key == "spin"] == [1]
