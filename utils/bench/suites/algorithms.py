"""Reduce, scan, select, histogram and sort, beside a plain copy and the fastest peer.

On the CPU kern is called from Python, beside NumPy, OpenMP, oneTBB and Highway's vqsort. On any other device it is
launched from C, and on CUDA the peer is CUB.
"""

import ctypes as c
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import kern
from algorithm_workloads import KEYS, WORK, Entrant, Work
from harness import BenchmarkError, Options, Result, format_seconds, race
from ir_kernels import check_launch, compile_program, link_with_runtime
from peers.of_algorithms import Cub, OnCpu, from_python
from workloads import KERNELS

NAMES = list(WORK)
# The powers of two that suit each kind of device.
SIZES = {"cpu": (20, 24, 26), "cuda": (20, 24, 28), "debug": (12,)}
OTHER_SIZES = (20, 24)
# A peer that takes this many times as long as the fastest at its first turn gets no more.
HOPELESS = 2.5
GPU_REPEATS = 20
SCALARS = {"i8": 4, "u1": 5, "u4": 7, "u8": 8, "f4": 10}


class FromC:
    def __init__(self, device: kern.Device, folder: Path) -> None:
        self._device, self._library = device, link_with_runtime(KERNELS / "programs.c", folder)
        self._library.load.restype = self._library.repeat.restype = c.c_char_p

    def entrant(self, work: Work, arrays: list[kern.Array]) -> Entrant:
        stream, module, entry, count = c.c_void_p(), c.c_void_p(), c.c_size_t(), len(arrays)
        code = compile_program(KERNELS / "algorithms.mlir", work.name, self._device.target)
        results = map(c.byref, (stream, module, entry))
        device = self._device.id.encode()
        check_launch(self._library.load(device, code, c.c_size_t(len(code)), work.name.encode(), *results))
        described = (
            entry,
            c.c_size_t(count),
            (c.c_void_p * count)(*(array._address for array in arrays)),
            (c.c_int64 * count)(*map(len, arrays)),
            (c.c_int * count)(*(SCALARS[array.dtype.str[1:]] for array in arrays)),
        )
        return Entrant(
            "kern from C",
            lambda repeats: check_launch(self._library.repeat(stream, module, *described, repeats)),
            lambda: [array.numpy() for array in arrays[len(work.inputs) :]],
        )


def turn_of(entrant: Entrant, device: kern.Device) -> Callable[[], float]:
    """The best of a few calls, so that waking threads does not count. On a GPU each call is a queue of many."""
    repeats = GPU_REPEATS if device.kind == "cuda" else 1

    def turn() -> float:
        best, spent = math.inf, 0.0
        for _ in range(20):
            entrant.prepare()
            start = time.perf_counter()
            entrant.run(repeats)
            seconds = time.perf_counter() - start
            best, spent = min(best, seconds / repeats), spent + seconds
            if spent > 0.04:
                break
        return best

    return turn


def arrays_for(work: Work, device: kern.Device) -> list[kern.Array]:
    return [device.array(array) for array in (*work.inputs, *work.outputs())]


def verify(entrant: Entrant, work: Work, arrays: list[kern.Array]) -> None:
    for output in arrays[len(work.inputs) :]:
        output.fill(0)
    arrays[0].device.synchronize()
    entrant.prepare()
    entrant.run(1)
    if not work.is_right(entrant.results()):
        raise BenchmarkError(f"the {work.name} of {entrant.label} is wrong")


class Arena:
    def __init__(self, options: Options, folder: Path) -> None:
        self.options, self.device = options, kern.device(options.device)
        makers: dict[str, Callable[[kern.Device, Path], OnCpu | Cub]]
        makers = {} if options.peers == "none" else {"cpu": OnCpu, "cuda": Cub}
        self.peers = makers[self.device.kind](self.device, folder) if self.device.kind in makers else None
        self._from_c = None if self.device.kind == "cpu" else FromC(self.device, folder)

    def entrants(self, work: Work) -> list[Entrant]:
        """kern's is the first. All are checked."""
        arrays = arrays_for(work, self.device)
        if self._from_c:
            ours = self._from_c.entrant(work, arrays)
        else:
            ours = from_python("kern", work.with_kern, arrays, work, self.device.synchronize)
        entrants = [ours, *(self.peers.entrants(work, arrays) if self.peers else ())]
        for entrant in entrants:
            verify(entrant, work, arrays)
        return entrants

    def compare(self, label: str, work: Work, copies: list[Entrant]) -> Result:
        """`copies` move 8 bytes for each element, in the same race."""
        ours, *peers = self.entrants(work)
        first = race({peer: turn_of(peer, self.device) for peer in peers}, 1)
        peers = [peer for peer in peers if first[peer] <= HOPELESS * min(first.values())]
        copies = copies if work.moved_bytes and work.name != "copy" else []
        seconds = race({each: turn_of(each, self.device) for each in (ours, *peers, *copies)}, self.options.rounds)
        for entrant, taken in (first | seconds).items():
            self.options.detail(f"{'copy by ' * (entrant in copies) + entrant.label:<24}{format_seconds(taken)}")
        notes = []
        if copies and work.moved_bytes:
            rate, copy_rate = work.moved_bytes / seconds[ours], 8 * len(work.inputs[0]) / min(map(seconds.get, copies))  # type: ignore[type-var, operator]
            notes.append(f"{rate / 1e9:.1f} GB/s, which is {rate / copy_rate:.0%} of the fastest copy's rate")
        best = min(peers, key=seconds.__getitem__, default=None)
        return Result(
            label, seconds[ours], best.label if best else None, seconds[best] if best else None, ours.label, notes
        )


def run(options: Options) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        arena = Arena(options, Path(folder))
        title = " beside ".join([arena.device.name, *([arena.peers.name] if arena.peers else [])])
        options.say(f"{title}; best of {options.rounds} rounds")
        sizes, results = options.sizes or SIZES.get(arena.device.kind, OTHER_SIZES), []
        for power in sizes:
            copies = arena.entrants(WORK["copy"](2**power, "uniform"))
            for name in options.names:
                results.append(arena.compare(f"{name} 2^{power}", WORK[name](2**power, "uniform"), copies))
                yield results[-1]
        power = sizes[-1] if arena.device.kind == "cuda" else sizes[len(sizes) // 2]
        for name in (name for name in options.names if name.startswith("sort")):
            for keys in [*KEYS][1:]:
                yield arena.compare(f"{name} 2^{power} {keys}", WORK[name](2**power, keys), [])
    if options.plot:
        from plots import draw_speedups

        draw_speedups(results, title, options.plot)
