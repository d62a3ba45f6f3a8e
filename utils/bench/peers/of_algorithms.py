"""kern's peers in the `algorithms` suite: NumPy and algorithms.cpp on the CPU, and algorithms.cu on CUDA."""

import ctypes as c
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import kern
from algorithm_workloads import Entrant, Work
from harness import ROOT, BenchmarkError, build_with_nvcc, run_tool
from peers import HERE, link
from workloads import Array

_LABELS = {"memcpy": "memcpy", "openmp": "OpenMP", "tbb": "oneTBB", "vqsort": "vqsort"}


def from_python(
    label: str, call: Callable[..., Any], arrays: list[Any], work: Work, wait: Callable[[], object]
) -> Entrant:
    made: list[Any] = []

    def run(repeats: int) -> None:
        for _ in range(repeats):
            made.clear()
            made.append(call(*arrays))
        wait()

    def results() -> list[Array]:
        return [np.asarray(x) for x in (made[0] if isinstance(made[0], tuple) else arrays[len(work.inputs) :])]

    return Entrant(label, run, results)


def _in_place(label: str, sort: Callable[[Array], object], work: Work) -> Entrant:
    """Neither the copy nor the packing of pairs into words is timed, though kern's time has both."""
    keys, *values = work.inputs
    original = keys.astype(np.uint64) << 32 | values[0] if values else keys
    array = np.empty_like(original)

    def results() -> list[Array]:
        return [(array >> 32).astype(np.uint32), array.astype(np.uint32)] if values else [array]

    return Entrant(label, lambda _: sort(array), results, lambda: np.copyto(array, original))


class OnCpu:
    name = "NumPy, OpenMP, oneTBB and vqsort"

    def __init__(self, device: kern.Device, folder: Path) -> None:
        run_tool(ROOT / "utils/install", "bench")
        os.environ.update(OMP_NUM_THREADS=str(device.compute_units), KMP_BLOCKTIME="5")
        highway, path = ROOT / "build/highway", folder / "algorithms.so"
        flags = [f"-isystem{highway}/include", f"-L{highway}/lib", f"-Wl,-rpath,{highway}/lib"]
        link(path, HERE / "algorithms.cpp", *flags, "-lhwy_contrib", "-lhwy", "-ltbb")
        self._library = c.CDLL(str(path))

    def entrants(self, work: Work, arrays: list[kern.Array]) -> Iterator[Entrant]:
        def call(function: Any, *arrays: Array) -> None:
            function(c.c_int64(len(arrays[0])), *(c.c_void_p(array.ctypes.data) for array in arrays))

        calls = {"NumPy": work.with_numpy}
        for suffix, label in _LABELS.items():
            for name in (f"{work.name}_{suffix}", f"{work.name}_{suffix}_in_place"):
                if hasattr(self._library, name):
                    calls[label] = functools.partial(call, self._library[name])
        for label, function in calls.items():
            if work.name.startswith("sort"):
                yield _in_place(label, function, work)
            else:
                yield from_python(label, function, [array._host for array in arrays], work, lambda: None)


class Cub:
    def __init__(self, device: kern.Device, folder: Path) -> None:
        self._library = build_with_nvcc(HERE / "algorithms.cu", device.target)
        version = self._library.cub_version()
        self.name = f"CUB {version // 100000}.{version // 100 % 1000}.{version % 100}"

    def entrants(self, work: Work, arrays: list[kern.Array]) -> Iterator[Entrant]:
        """It shares kern's arrays, since both use the device's primary context."""
        function = self._library[f"{work.name}_cub"]
        function.restype = c.c_char_p

        def run(repeats: int) -> None:
            if error := function(repeats, len(arrays[0]), *(c.c_void_p(array._address) for array in arrays)):
                raise BenchmarkError(f"CUB's {work.name} failed: {error.decode()}")

        def results() -> list[Array]:
            outputs = [array.numpy() for array in arrays[len(work.inputs) :]]
            return [outputs[0].view(np.uint32)] if work.name == "histogram" else outputs

        yield Entrant("cudaMemcpy" if work.name == "copy" else "CUB", run, results)
