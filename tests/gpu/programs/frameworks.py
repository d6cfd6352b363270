"""Frameworks and their own profilers, each printing results that never vary."""

import glob
import gzip
import sys
import tempfile


def torch_profiler() -> None:
    import torch

    values = torch.ones(512, 512, device="cuda")
    print("before", (values @ values).sum().item())
    for _ in range(2):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            for _ in range(25):
                values.cos()
            torch.cuda.synchronize()
        print("profiled", sum("cos_kernel" in event.name for event in profile.events()))


def cupy_then_torch() -> None:
    import cupy

    print("cupy", int(cupy.arange(10).sum()))
    torch_profiler()


def torch_graph() -> None:
    import torch

    torch.manual_seed(0)
    model = torch.nn.Linear(64, 64).cuda()
    inputs = torch.ones(8, 64, device="cuda")
    model(inputs).sum().backward()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        outputs = model(inputs).relu()
    for _ in range(5):
        graph.replay()
    batches = torch.utils.data.DataLoader(range(8), batch_size=2, num_workers=2, pin_memory=True)
    print(outputs.sum().item(), [batch.cuda().sum().item() for batch in batches])


def jax_product() -> None:
    import jax

    print("jax", jax.jit(lambda x: (x @ x).sum())(jax.numpy.ones((256, 256))))


def recurrent_gradient() -> tuple:
    """XLA runs the scan's body as a graph, and points its copies elsewhere before each launch."""
    import jax
    import jax.numpy as jnp

    size = 256

    def loss(w: list, tokens: jax.Array) -> jax.Array:
        def advance(state: jax.Array, row: jax.Array) -> tuple:
            gate = jax.nn.sigmoid(row @ w[0].T + state @ w[1].T)
            keep = jax.nn.sigmoid(row @ w[4].T + state @ w[5].T)
            state = (1 - keep) * state + keep * jnp.tanh(row @ w[2].T + (gate * state) @ w[3].T)
            return state, state

        states = jax.lax.scan(advance, jnp.zeros((size, size)), jax.nn.one_hot(tokens, size))[1]
        return -jax.nn.log_softmax(states @ w[6].T)[..., 0].mean()

    keys = jax.random.split(jax.random.key(0), 7)
    weights = [jax.random.normal(key, (size, size)) * 0.01 for key in keys]
    return jax.jit(jax.value_and_grad(loss)), weights, jnp.ones((size, size), jnp.int32)


def jax_scan() -> None:
    gradient, *arguments = recurrent_gradient()
    print("positive", sum(float(gradient(*arguments)[0]) > 0 for _ in range(5)))


def jax_profiler() -> None:
    import jax

    jax_product()
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder, create_perfetto_trace=True):
            jax_product()
        trace = glob.glob(f"{folder}/**/perfetto_trace.json.gz", recursive=True)[0]
        print("profiled the GPU", b"Stream #" in gzip.open(trace).read())


if __name__ == "__main__":
    globals()[sys.argv[1]]()
