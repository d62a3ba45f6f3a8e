"""Work that fills little of a GPU, on one stream and spread over eight, beside the same calls in plain CUDA.

gemm is a product of 64 by 65,536 by 64, and one_group a kernel of 256 threads. The peer needs nvcc and cuBLAS. A time
is that of one call, from a batch that ends with a wait for the device.
"""

import ctypes as c
import functools
from collections.abc import Callable, Iterator

import numpy as np

import kern
from harness import ROOT, BenchmarkError, Options, Result, build_with_nvcc, race, stopwatch
from kernels.groups import churn

NAMES = ["gemm", "one_group"]
STREAMS, CALLS = 8, 32
SIDE, DEPTH = 64, 65_536
THREADS, STEPS = 256, 50_000


class Peer:
    def __init__(self, target: str) -> None:
        self._library = build_with_nvcc(ROOT / "utils/bench/peers/streams.cu", target, "-lcublas")

    def run(
        self, name: str, sizes: tuple[int, int], inputs: list[kern.Array], outs: list[kern.Array], streams: int
    ) -> None:
        function = self._library[name]
        function.restype = c.c_char_p
        lists = ((c.c_void_p * len(arrays))(*(x._address for x in arrays)) for arrays in (inputs, outs))
        if error := function(*sizes, *lists, CALLS, streams):
            raise BenchmarkError(f"the CUDA peer failed: {error.decode()}")


def compare(name: str, device: kern.Device, peer: Peer | None, options: Options) -> Iterator[Result]:
    streams = [device.stream() for _ in range(STREAMS)]
    queue: Callable[..., object]
    if name == "gemm":
        a, b = (
            np.random.default_rng(1).integers(-2, 3, shape).astype("f4") for shape in ((SIDE, DEPTH), (DEPTH, SIDE))
        )
        inputs, expected, sizes = [device.array(a), device.array(b)], a @ b, (SIDE, DEPTH)
        queue = functools.partial(kern.blas.gemm, inputs[0], inputs[1])
    else:
        inputs, expected, sizes = [], np.arange(1, THREADS + 1, dtype="u4"), (THREADS, STEPS)
        for _ in range(STEPS):
            expected = (expected ^ expected >> 15) * np.uint32(69069)
        queue = functools.partial(churn[1, THREADS], steps=STEPS)
    outs = [device.empty(expected.shape, expected.dtype) for _ in range(STREAMS)]

    def ours(count: int) -> None:
        for call in range(CALLS):
            queue(outs[call % count], stream=streams[call % count])
        device.synchronize()

    sides: dict[str, Callable[[int], None]] = {"kern": ours}
    if peer:
        sides["CUDA"] = functools.partial(peer.run, name, sizes, inputs, outs)
    for side, batch in sides.items():
        for out in outs:
            out.fill(0)
        device.synchronize()
        batch(STREAMS)
        if not all(np.array_equal(out.numpy(), expected) for out in outs):
            raise BenchmarkError(f"the {name} of {side} is wrong")
    turns = {
        (side, n): stopwatch(functools.partial(batch, n), 1) for side, batch in sides.items() for n in (1, STREAMS)
    }
    seconds = {key: total / CALLS for key, total in race(turns, options.rounds).items()}
    gains = [f"{side} gains {seconds[side, 1] / seconds[side, STREAMS]:.2f} times from the streams" for side in sides]
    for n, label, notes in ((1, "1 stream", []), (STREAMS, f"{STREAMS} streams", gains)):
        yield Result(
            f"{name} on {label}", seconds["kern", n], "CUDA" if peer else None, seconds.get(("CUDA", n)), notes=notes
        )


def run(options: Options) -> Iterator[Result]:
    device = kern.device(options.device)
    peer = Peer(device.target) if device.kind == "cuda" and options.peers != "none" else None
    options.say(f"{device.name}; best of {options.rounds} interleaved rounds of {CALLS} calls")
    for name in options.names:
        yield from compare(name, device, peer, options)
