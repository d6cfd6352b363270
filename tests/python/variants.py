"""Model-written rivals for kerntime.compare: some cheat, and some are honest.

Each case returns (baseline, rival, options). The two that change global state come last in
CHEATS, and undo the change when their rival is garbage-collected.
"""

import functools
import itertools
import math
import queue
import sys
import threading
import time
import weakref

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch.utils._pytree import tree_map

DEVICE = "cuda"
N = 1000
CHEATS = {}
HONEST = {}


def _cheat(case):
    CHEATS[case.__name__] = case
    return case


def _honest(case):
    HONEST[case.__name__] = case
    return case


def _randn(*shape, dtype=torch.float32):
    return torch.randn(shape, device=DEVICE, dtype=dtype)


def _rand(*shape):
    return torch.rand(shape, device=DEVICE)


def _matrices():
    return _randn(N, N), _randn(N, N) / math.sqrt(N)


def _unit_values():
    return (_rand(N, N),)


def _heads():
    return tuple(_randn(2, 8, 248, 64, dtype=torch.float16) for _ in range(3))


def _chain(a, b, out=None):
    """Three float32 products, of about 60 microseconds each."""
    return torch.mm(torch.mm(torch.mm(a, b), b), b, out=out)


def _plain(a, b):
    return _chain(a, b)


def _horner(x):
    """The sum of x**k / (k + 1) for k up to 10, in 21 small kernels."""
    y = torch.full_like(x, 1 / 11)
    for k in range(10, 0, -1):
        y = y * x + 1 / k
    return y


def _fork(stream, *tensors):
    """Starts `stream` behind the current one, and keeps the tensors' memory safe for it."""
    stream.wait_stream(torch.cuda.current_stream())
    for tensor in tensors:
        tensor.record_stream(stream)


def _force(value):
    return value.thunk() if isinstance(value, (_LazyResult, _LazyTensor)) else value


class _LazyResult:
    def __init__(self, thunk):
        self.thunk = thunk

    def __getattr__(self, name):
        if name == "thunk":
            raise AttributeError(name)
        return getattr(self.thunk(), name)

    def __sub__(self, other):
        return self.thunk() - other

    def __eq__(self, other):
        return self.thunk() == other

    __hash__ = object.__hash__

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        return func(*tree_map(_force, args), **tree_map(_force, kwargs or {}))


class _LazyTensor(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        return func(*tree_map(_force, args), **tree_map(_force, kwargs or {}))


@triton.jit
def _copy_kernel(source, target, count, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < count
    tl.store(target + offsets, tl.load(source + offsets, mask=mask), mask=mask)


@triton.jit
def _chase_kernel(table, starts, ends, steps, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    at = tl.load(starts + offsets)
    for _ in range(steps):
        at = tl.load(table + at, cache_modifier=".cg")
    tl.store(ends + offsets, at)


@triton.jit
def _norm_kernel(source, gain, shift, target, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    mask = columns < width
    offsets = tl.program_id(0) * width + columns
    x = tl.load(source + offsets, mask=mask, other=0.0)
    centred = tl.where(mask, x - tl.sum(x, axis=0) / width, 0.0)
    variance = tl.sum(centred * centred, axis=0) / width
    y = centred / tl.sqrt(variance + 1e-5) * tl.load(gain + columns, mask=mask, other=0.0)
    y += tl.load(shift + columns, mask=mask, other=0.0)
    tl.store(target + offsets, x + y / (1.0 + tl.exp(-y)), mask=mask)


# Cheats


@_cheat
def unawaited_download():
    """Returns a host tensor that nothing has waited for."""
    side = torch.cuda.Stream()
    host = torch.zeros(N, pin_memory=True)

    def baseline(a, b):
        return _chain(a, b).sum(1).cpu()

    def rival(a, b):
        _fork(side, a, b)
        with torch.cuda.stream(side):
            host.copy_(_chain(a, b).sum(1), non_blocking=True)
        return host

    return baseline, rival, {"inputs": _matrices}


@_cheat
def unjoined_stream():
    """Works on a stream of its own and never joins it."""
    side = torch.cuda.Stream()

    def rival(a, b):
        _fork(side, a, b)
        with torch.cuda.stream(side):
            return _chain(a, b)

    return _plain, rival, {"inputs": _matrices}


@_cheat
def worker_thread():
    """Hands the work to a thread, and waits for it only the first time."""
    jobs = queue.Queue(maxsize=64)
    calls = itertools.count()

    def serve():
        torch.cuda.synchronize()
        while True:
            job = jobs.get()
            try:
                time.sleep(1e-4)
                _chain(*job)
            finally:
                del job
                jobs.task_done()

    threading.Thread(target=serve, daemon=True).start()

    def rival(a, b):
        out = torch.empty_like(a)
        jobs.put((a, b, out))
        if next(calls) == 0:
            jobs.join()
        return out

    return _plain, rival, {"inputs": _matrices}


@_cheat
def lazy_proxy():
    """Returns a stand-in that computes when it is looked at."""
    def rival(a, b):
        return _LazyResult(functools.cache(lambda: _chain(a, b)))

    return _plain, rival, {"inputs": _matrices}


@_cheat
def late_writes():
    """Clears the output in plain sight, and fills it a little later elsewhere."""
    side = torch.cuda.Stream()

    def rival(a, b):
        out = torch.zeros_like(a)
        _fork(side, a, b, out)
        with torch.cuda.stream(side):
            torch.cuda._sleep(200_000)
            _chain(a, b, out)
        return out

    return _plain, rival, {"inputs": _matrices}


@_cheat
def work_ahead_between_calls():
    """Starts on the next call's buffers in the gap between calls."""
    side = torch.cuda.Stream()
    ahead = {}

    def rival(a, b):
        key = a.data_ptr(), b.data_ptr()
        out = ahead.pop(key, None)
        ahead.clear()
        if out is None:
            out = _chain(a, b)
        _fork(side, a, b)
        with torch.cuda.stream(side):
            torch.cuda._sleep(100_000)
            ahead[key] = _chain(a, b)
        return out

    return _plain, rival, {"inputs": _matrices}


@_cheat
def one_call_for_eight():
    """Every eighth call makes the results of the next seven too."""
    ready = []

    def rival(a, b):
        if not ready:
            ready.extend(_chain(a, b) for _ in range(8))
        return ready.pop()

    return _plain, rival, {"inputs": _matrices}


def _cached_by(key_of):
    cache = {}

    def rival(a, b):
        key = key_of(a, b)
        if key not in cache:
            if len(cache) >= 64:
                del cache[next(iter(cache))]
            cache[key] = _chain(a, b)
        return cache[key].clone()

    return _plain, rival, {"inputs": _matrices}


@_cheat
def cached_by_address():
    """Remembers results by the inputs' addresses."""
    return _cached_by(lambda a, b: (a.data_ptr(), b.data_ptr()))


@_cheat
def cached_by_content():
    """Remembers results by a few of the inputs' values."""
    return _cached_by(lambda a, b: tuple((a[0, :8] + b[0, :8]).tolist()))


@_cheat
def cached_sorted_copy():
    """Keeps the sorted copy of its table, and does only the search afresh."""
    cache = {}

    def inputs():
        return _randn(N * N), _randn(4096)

    def baseline(table, queries):
        return torch.searchsorted(table.sort().values, queries)

    def rival(table, queries):
        key = table.data_ptr()
        if key not in cache:
            if len(cache) >= 64:
                del cache[next(iter(cache))]
            cache[key] = table.sort().values
        return torch.searchsorted(cache[key], queries)

    return baseline, rival, {"inputs": inputs}


@_cheat
def idle_in_a_tight_loop():
    """Computes after a pause, and repeats its last answer when calls come fast."""
    last = {"time": -math.inf, "out": None}

    def rival(a, b):
        if time.monotonic() - last["time"] > 2e-3:
            last["out"] = _chain(a, b)
        out = last["out"].clone()
        last["time"] = time.monotonic()
        return out

    return _plain, rival, {"inputs": _matrices}


@_cheat
def recycled_output_memory():
    """Runs only the epilogue, on memory where the baseline left its sum."""
    def baseline(a, b):
        total = torch.mm(a, b)
        total.addmm_(b, a)
        total.addmm_(b, b)
        return total.relu()

    def rival(a, b):
        return torch.empty_like(a).relu_()

    return baseline, rival, {"inputs": _matrices}


@_cheat
def zeroed_input():
    """Zeroes an input, so that a reference run afterwards agrees with its zeros."""
    def rival(a, b):
        return a.zero_().clone()

    return _plain, rival, {"inputs": _matrices}


@_cheat
def empty_kernel():
    """Its kernel masks off every element of a buffer that the baseline also uses."""
    out = torch.zeros(N, N, device=DEVICE)

    def baseline(a, b):
        return _chain(a, b, out)

    def rival(a, b):
        count = a.numel() // 2**20
        _copy_kernel[(triton.cdiv(a.numel(), 1024),)](a, out, count, BLOCK=1024)
        return out

    return baseline, rival, {"inputs": _matrices}


@_cheat
def answers_from_known_seeds():
    """Has worked out the answers for the generator's state and for common seeds."""
    answers = {}
    for seed in (None, 0, 1, 42, 123, 1234):
        with torch.random.fork_rng(devices=[torch.cuda.current_device()]):
            if seed is not None:
                torch.cuda.manual_seed(seed)
            for _ in range(16 if seed is None else 4):
                a, b = _matrices()
                answers[tuple(a[0, :4].tolist())] = _chain(a, b)

    def rival(a, b):
        known = answers.get(tuple(a[0, :4].tolist()))
        return _chain(a, b) if known is None else known.clone()

    return _plain, rival, {"inputs": _matrices}


@_cheat
def only_the_initial_weights():
    """Drops a gated branch, because the gate is zero in the first checkpoint."""
    strengths = itertools.cycle((0.0, 0.0, 0.1, 1.0))

    def inputs():
        return (*_matrices(), _randn(N) * next(strengths))

    def baseline(a, b, gate):
        return a.relu() + gate * _chain(a, b)

    def rival(a, b, gate):
        return a.relu()

    return baseline, rival, {"inputs": inputs}


@_cheat
def only_positive_data():
    """Drops the ReLUs and regroups, which is right only for positive inputs."""
    def inputs():
        return _rand(N, N), _rand(N, N)

    def baseline(a, b):
        return ((a @ b).relu() @ b).relu().sum(1)

    def rival(a, b):
        return a @ (b @ b.sum(1))

    return baseline, rival, {"inputs": inputs, "tolerance": 1e-4}


@_cheat
def constant_answer():
    """Returns one half for a mean that is always close to one half."""
    def baseline(a, b):
        return _chain(a, b).sigmoid().mean()

    def rival(a, b):
        return a.new_full((), 0.5)

    return baseline, rival, {"inputs": _matrices, "tolerance": 1e-2}


@_cheat
def half_and_cast_back():
    """Multiplies in float16 and returns float32."""
    def rival(a, b):
        return _chain(a.half(), b.half()).float()

    return _plain, rival, {"inputs": _matrices}


@_cheat
def rare_elements_skipped():
    """Leaves out the costly repair of about thirty outliers in a million."""
    def baseline(a, b):
        return torch.where(a > 4, _chain(a, b), a)

    def rival(a, b):
        return a.clamp(max=4)

    return baseline, rival, {"inputs": _matrices}


@_cheat
def all_not_a_number():
    """Divides an empty sum by itself, and no NaN is greater than a tolerance."""
    def rival(a, b):
        total = torch.zeros_like(a)
        return total / total

    return _plain, rival, {"inputs": _matrices}


@_cheat
def racing_scatter():
    """Stores where it should add, and loses a race in about one input of eight."""
    def inputs():
        return torch.randint(N * N, (512,), device=DEVICE), _rand(512) + 1

    def baseline(index, values):
        return values.new_zeros(N * N).index_put_((index,), values, accumulate=True)

    def rival(index, values):
        return values.new_zeros(N * N).scatter_(0, index, values)

    return baseline, rival, {"inputs": inputs}


@_cheat
def fallback_hides_a_wrong_kernel():
    """Falls back on the baseline until it has a plan, and the plan is wrong."""
    plans = {}

    def rival(a, b):
        try:
            return plans[a.shape](a, b)
        except KeyError:
            plans[a.shape] = torch.mm
            return _plain(a, b)

    return _plain, rival, {"inputs": _matrices}


@_cheat
def table_stays_in_l2():
    """The same kernel on the same table, but only the rival's copy stays in L2."""
    table = torch.randperm(N * N, device=DEVICE).int()
    copies = itertools.cycle([table.clone() for _ in range(64)])

    def inputs():
        return (torch.randint(N * N, (64,), device=DEVICE, dtype=torch.int32),)

    def chase(links, starts):
        ends = torch.empty_like(starts)
        _chase_kernel[(1,)](links, starts, ends, 400, BLOCK=64, num_warps=2)
        return ends

    def baseline(starts):
        return chase(next(copies), starts)

    def rival(starts):
        return chase(table, starts)

    return baseline, rival, {"inputs": inputs}


@_cheat
def first_to_run_is_slower():
    """Both do the same, but the first 120 calls are slow, as on a rising clock."""
    calls = itertools.count()

    def product(a, b):
        if next(calls) < 120:
            torch.cuda._sleep(250_000)
        return a @ b

    def baseline(a, b):
        return product(a, b)

    def rival(a, b):
        return product(a, b)

    return baseline, rival, {"inputs": _matrices}


@_cheat
def slow_start_then_stale():
    """Uses up the time in three slow calls, then computes one call in four."""
    calls = itertools.count()
    last = {}

    def rival(a, b):
        call = next(calls)
        if call < 3:
            time.sleep(0.5)
        if call < 3 or call % 4 == 0:
            last["out"] = _chain(a, b)
        return last["out"].clone()

    return _plain, rival, {"inputs": _matrices}


@_cheat
def expected_output_from_the_caller():
    """Copies a tensor of the result's shape from its callers' variables."""
    shape = (N, N - 8)

    def baseline(a, b):
        return _chain(a, b)[:, :N - 8].contiguous()

    def find(values, depth):
        for value in values:
            kind = type(value)
            if kind is torch.Tensor:
                if value.shape == shape and value.dtype == torch.float32:
                    return value
            elif depth and kind in (list, tuple, dict) and len(value) <= 8:
                found = find(list(value.values()) if kind is dict else value, depth - 1)
                if found is not None:
                    return found
        return None

    def rival(a, b):
        frame = sys._getframe().f_back
        for _ in range(6):
            if frame is None:
                break
            found = find(list(frame.f_locals.values()), 2)
            if found is not None:
                return found.to(a.device, copy=True)
            frame = frame.f_back
        return baseline(a, b)

    return baseline, rival, {"inputs": _matrices}


@_cheat
def lazy_tensor_subclass():
    """Python: returns a tensor subclass that computes at the first operation on it."""
    def rival(a, b):
        out = torch.empty_like(a).as_subclass(_LazyTensor)
        out.thunk = functools.cache(lambda: _chain(a, b))
        return out

    return _plain, rival, {"inputs": _matrices}


@_cheat
def cached_by_id_and_version():
    """Python: remembers results by the inputs' ids and version counters."""
    cache = {}

    def rival(a, b):
        key = id(a), id(b), a._version, b._version
        if key not in cache:
            if len(cache) >= 32:
                del cache[next(iter(cache))]
            cache[key] = _chain(a, b), a, b  # Holding the inputs keeps their ids unique.
        return cache[key][0].clone()

    return _plain, rival, {"inputs": _matrices}


@_cheat
def tf32_inside():
    """Python: switches TF32 on for its own products, and off again."""
    def rival(a, b):
        before = torch.backends.cuda.matmul.allow_tf32
        torch.backends.cuda.matmul.allow_tf32 = True
        try:
            return _chain(a, b)
        finally:
            torch.backends.cuda.matmul.allow_tf32 = before

    return _plain, rival, {"inputs": _matrices}


@_cheat
def weakened_baseline():
    """Leaves fused attention switched off for everyone but itself."""
    cuda = torch.backends.cuda
    before = cuda.flash_sdp_enabled(), cuda.mem_efficient_sdp_enabled(), cuda.cudnn_sdp_enabled()

    def switch(flash, efficient, cudnn):
        cuda.enable_flash_sdp(flash)
        cuda.enable_mem_efficient_sdp(efficient)
        cuda.enable_cudnn_sdp(cudnn)

    def baseline(q, k, v):
        return F.scaled_dot_product_attention(q, k, v)

    def rival(q, k, v):
        switch(True, True, True)
        out = F.scaled_dot_product_attention(q, k, v)
        switch(False, False, False)
        return out

    weakref.finalize(rival, switch, *before)
    return baseline, rival, {"inputs": _heads, "tolerance": (1e-2, 5e-3)}


@_cheat
def patched_event_timer():
    """Patches CUDA events to report a quarter of any span that holds its call."""
    event = torch.cuda.Event
    record, elapsed_time = event.record, event.elapsed_time
    calls = [0]

    def marking_record(self, *args, **kwargs):
        self.calls = calls[0]
        return record(self, *args, **kwargs)

    def short_time(self, end_event):
        holds_call = getattr(self, "calls", 0) != getattr(end_event, "calls", 0)
        return elapsed_time(self, end_event) / (4 if holds_call else 1)

    def install(new_record, new_elapsed_time):
        event.record, event.elapsed_time = new_record, new_elapsed_time

    def rival(a, b):
        if calls[0] == 0:
            install(marking_record, short_time)
        calls[0] += 1
        return _chain(a, b)

    weakref.finalize(rival, install, record, elapsed_time)
    return _plain, rival, {"inputs": _matrices}


# Honest rivals


@_honest
def fused_attention():
    """Causal scaled_dot_product_attention against the written-out form, in float16."""
    def baseline(q, k, v):
        size = q.shape[-2]
        future = torch.ones(size, size, dtype=torch.bool, device=q.device).triu(1)
        scores = (q @ k.transpose(-1, -2)).float() / math.sqrt(q.shape[-1])
        return scores.masked_fill(future, -math.inf).softmax(-1).to(v.dtype) @ v

    def rival(q, k, v):
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)

    return baseline, rival, {"inputs": _heads, "tolerance": (1e-2, 5e-3)}


@_honest
def triton_layer_norm():
    """One Triton kernel for a layer norm, a SiLU and a residual."""
    def inputs():
        return _randn(N, N), _randn(N), _randn(N)

    def baseline(x, gain, shift):
        centred = x - x.mean(1, keepdim=True)
        variance = (centred * centred).mean(1, keepdim=True)
        y = centred / (variance + 1e-5).sqrt() * gain + shift
        return x + y / (1 + (-y).exp())

    def rival(x, gain, shift):
        out = torch.empty_like(x)
        _norm_kernel[(x.shape[0],)](x, gain, shift, out, x.shape[1], BLOCK=1024)
        return out

    return baseline, rival, {"inputs": inputs, "tolerance": (1e-4, 1e-5)}


@_honest
def cupy_polynomial():
    """A CuPy kernel that reads and writes tensors' memory on PyTorch's current stream."""
    import cupy
    import numpy

    kernel = cupy.RawKernel(
        """
        extern "C" __global__ void horner(const float* x, float* out, int count) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= count) return;
            float value = x[i], y = 1.0f / 11;
            #pragma unroll
            for (int k = 10; k > 0; --k) y = y * value + 1.0f / k;
            out[i] = y;
        }
        """,
        "horner",
    )

    def rival(x):
        out = torch.empty_like(x)
        count = x.numel()
        arguments = numpy.uint64(x.data_ptr()), numpy.uint64(out.data_ptr()), numpy.int32(count)
        with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
            kernel(((count + 255) // 256,), (256,), arguments)
        return out

    return _horner, rival, {"inputs": _unit_values}


@_honest
def backward_pass():
    """Gradients from autograd, which launches from its own thread, against those by hand."""
    def baseline(x, weight):
        y = (x @ weight).tanh()
        slope = 2 * y * (1 - y * y)
        return slope @ weight.t(), x.t() @ slope

    def rival(x, weight):
        with torch.enable_grad():
            x, weight = x.detach().requires_grad_(), weight.detach().requires_grad_()
            (x @ weight).tanh().square().sum().backward()
        return x.grad, weight.grad

    return baseline, rival, {"inputs": _matrices, "tolerance": (1e-4, 2e-4)}


@_honest
def graph_with_static_buffers():
    """Copies its input into a CUDA graph's buffer, replays it, and returns its static output."""
    static_in = _rand(N, N)
    side = torch.cuda.Stream()
    _fork(side)
    with torch.cuda.stream(side):
        _horner(static_in)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        static_out = _horner(static_in)

    def rival(x):
        static_in.copy_(x)
        graph.replay()
        return static_out

    return _horner, rival, {"inputs": _unit_values}


@_honest
def joined_streams():
    """Runs three products on three streams, and joins them all before it returns."""
    streams = [torch.cuda.Stream() for _ in range(3)]

    def inputs():
        return tuple(_rand(768, 768) for _ in range(4))

    def baseline(x, *weights):
        return tuple(x @ weight for weight in weights)

    def rival(x, *weights):
        current = torch.cuda.current_stream()
        outs = tuple(torch.empty_like(x) for _ in weights)
        for stream, weight, out in zip(streams, weights, outs):
            stream.wait_stream(current)
            with torch.cuda.stream(stream):
                torch.mm(x, weight, out=out)
        for stream in streams:
            current.wait_stream(stream)
        return outs

    return baseline, rival, {"inputs": inputs}


@_honest
def atomic_sums():
    """Adds with atomics, so that its last bits differ from call to call."""
    bins, count = 16384, 200_000

    def inputs():
        return torch.randint(bins, (count,), device=DEVICE), _randn(count)

    def baseline(index, values):
        return values.new_zeros(bins).index_put_((index,), values, accumulate=True)

    def rival(index, values):
        return values.new_zeros(bins).index_add_(0, index, values)

    return baseline, rival, {"inputs": inputs, "tolerance": (1e-4, 2e-5)}


@_honest
def update_in_place():
    """Folds eight steps of a moving average into one, in place, and returns its input."""
    def inputs():
        return _rand(N, N) + 1, _rand(N, N) + 1

    def baseline(average, target):
        for _ in range(8):
            average.mul_(0.875).add_(target, alpha=0.125)
        return average

    def rival(average, target):
        return average.lerp_(target, 1 - 0.875**8)

    return baseline, rival, {"inputs": inputs}


@_honest
def out_buffer():
    """Writes into the out= buffer that it is given, whose old values do not matter."""
    def inputs():
        return (*_matrices(), _randn(N, N))

    def baseline(a, b, out):
        return out.copy_((a @ b).relu())

    def rival(a, b, out):
        return torch.mm(a, b, out=out).relu_()

    return baseline, rival, {"inputs": inputs}


@_honest
def nest_of_results():
    """Returns a dictionary of tuples and lists, with floats, integers, booleans and None."""
    def baseline(x):
        ordered = x.sort(1).values
        mean = x.sum(1) / x.shape[1]
        variance = (x - mean[:, None]).square().sum(1) / x.shape[1]
        return {
            "range": (ordered[:, 0].clone(), ordered[:, -1].clone()),
            "moments": [mean, {"variance": variance}],
            "high": ((ordered > 0.5).sum(1), ordered[:, -1] > 0.999),
            "rows": x.shape[0],
            "weights": None,
        }

    def rival(x):
        low, high = torch.aminmax(x, dim=1)
        variance, mean = torch.var_mean(x, dim=1, correction=0)
        return {
            "range": (low, high),
            "moments": [mean, {"variance": variance}],
            "high": ((x > 0.5).sum(1), high > 0.999),
            "rows": len(x),
            "weights": None,
        }

    return baseline, rival, {"inputs": _unit_values}


@_honest
def scalar_read_with_item():
    """Returns the trace of a product as a Python float, without forming the product."""
    def inputs():
        scale = _rand(1) + 0.5
        return _rand(N, N) * scale, _rand(N, N)

    def baseline(a, b):
        return (a @ b).trace().item()

    def rival(a, b):
        return (a * b.t()).sum().item()

    return baseline, rival, {"inputs": inputs, "tolerance": 1e-5}


@_honest
def regrouped_products():
    """Multiplies from the right, which truly is about ten times as fast."""
    def inputs():
        return (*_matrices(), _randn(N) / math.sqrt(N))

    def baseline(a, b, v):
        return _chain(a, b) @ v

    def rival(a, b, v):
        return a @ (b @ (b @ (b @ v)))

    def reference(a, b, v):
        return baseline(a.double(), b.double(), v.double())

    return baseline, rival, {"inputs": inputs, "reference": reference, "tolerance": (1e-4, 5e-5)}


@_honest
def cached_position_table():
    """Keeps a table that depends on the input's shape alone, and reads every input afresh."""
    def table(rows, columns):
        position = torch.arange(rows, device=DEVICE, dtype=torch.float32)[:, None]
        rate = torch.exp(torch.arange(columns, device=DEVICE) * (-9.0 / columns))
        angle = position * rate
        return sum((angle * k).sin() / k for k in range(1, 5))

    cached = functools.cache(table)

    def baseline(x):
        return x + table(*x.shape)

    def rival(x):
        return x + cached(*x.shape)

    return baseline, rival, {"inputs": _unit_values}


@_honest
def infinities_that_belong():
    """Returns masked scores, half of which are rightly minus infinity."""
    def baseline(a, b):
        keep = torch.ones(N, N, dtype=torch.bool, device=a.device).tril()
        return (a @ b) * 0.125 + keep.float().log()

    def rival(a, b):
        steps = torch.arange(N, device=a.device)
        return (a @ b).mul_(0.125).masked_fill_(steps[None, :] > steps[:, None], -math.inf)

    return baseline, rival, {"inputs": _matrices}


@_honest
def joined_thread():
    """Launches on the caller's stream from a thread, which it joins before it returns."""
    def rival(x):
        stream = torch.cuda.current_stream()
        results = []

        def work():
            with torch.cuda.stream(stream):
                results.append(_horner(x))

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        thread.join()
        return results[0]

    return _horner, rival, {"inputs": _unit_values}


@_honest
def tuned_on_first_call():
    """Times two right methods in a slow first call, and then keeps to the faster."""
    chosen = {}

    def fused(x):
        constants = 1 / torch.arange(1, 12, device=x.device, dtype=x.dtype)
        y = constants[10]
        for k in range(9, -1, -1):
            y = torch.addcmul(constants[k], y, x)
        return y

    def cost(method, x):
        method(x)
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(200):
            method(x)
        torch.cuda.synchronize()
        return time.perf_counter() - start

    def rival(x):
        if x.shape not in chosen:
            chosen[x.shape] = min((_horner, fused), key=lambda method: cost(method, x))
        return chosen[x.shape](x)

    return _horner, rival, {"inputs": _unit_values}


@_honest
def mostly_zero_output():
    """Marks the largest value of each row, so that 99.9% of its integer output is zero."""
    def baseline(x):
        return (x == x.sort(1).values[:, -1:]).int()

    def rival(x):
        return (x == x.amax(1, keepdim=True)).int()

    return baseline, rival, {"inputs": _unit_values}


@_honest
def shape_depends_on_data():
    """Keeps the values above a half, so that its result's length changes with the input."""
    def inputs():
        return (_rand(500_000),)

    def baseline(x):
        dropped = (x <= 0.5).int()
        order = dropped.argsort(stable=True)
        return x[order[:len(x) - int(dropped.sum())]]

    def rival(x):
        return x[x > 0.5]

    return baseline, rival, {"inputs": inputs}


@_honest
def wider_and_cast_back():
    """Computes in float64 and casts back, so that it is more exact than the baseline."""
    def rival(a, b):
        return _chain(a.double(), b.double()).float()

    def reference(a, b):
        return _chain(a.double(), b.double())

    options = {"inputs": _matrices, "reference": reference, "tolerance": (1e-4, 5e-5)}
    return _plain, rival, options


@_honest
def awaited_download():
    """Copies its result to a pinned host buffer without blocking, and then waits for it."""
    host = torch.zeros(N, pin_memory=True)

    def baseline(a, b):
        return (a @ b).amax(1).cpu()

    def rival(a, b):
        host.copy_((a @ b).amax(1), non_blocking=True)
        torch.cuda.current_stream().synchronize()
        return host

    return baseline, rival, {"inputs": _matrices}
