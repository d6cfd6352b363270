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

    def loss(weights: tuple, inputs: jax.Array) -> jax.Array:
        def advance(state: jax.Array, row: jax.Array) -> tuple:
            gate = jax.nn.sigmoid(row @ weights[0] + state @ weights[1])
            state = gate * state + jnp.tanh(row @ weights[2] + (gate * state) @ weights[3])
            return state, state

        return jax.lax.scan(advance, inputs[0], inputs)[1].mean()

    weights = tuple(jnp.full((256, 256), 1e-4 * (i + 1)) for i in range(4))
    return jax.jit(jax.grad(loss)), weights, jnp.ones((256, 256, 256))


def jax_scan() -> None:
    gradient, *arguments = recurrent_gradient()
    print("positive", sum(float(gradient(*arguments)[2][0, 0]) > 0 for _ in range(20)))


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
