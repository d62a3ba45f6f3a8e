"""The work that is timed: its sizes, its data, and how a result is judged."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import kern
from harness import ROOT, BenchmarkError
from ir_kernels import IrKernel
from kernels import indexed

Array = NDArray[Any]
Argument = Array | np.float32 | np.int32

EXAMPLES = ROOT / "docs/examples"
KERNELS = ROOT / "utils/bench/kernels"
MAX_ULP = 4
MAX_ERROR = 1e-4
LANGUAGES = ("py", "mlir")


def python_kernel(name: str, **options: bool) -> kern.Kernel:
    kernel: kern.Kernel = getattr(indexed, name)
    return kernel.options(**options)


@dataclass(frozen=True)
class Verdict:
    error: str  # How far the result is from the float64 reference.
    acceptable: bool  # Close enough for `fast_math`.
    exact: bool  # What kern promises without `fast_math`.


@dataclass
class Task:
    """Every contestant gets the same `arguments`, and writes the last one."""

    name: str
    extents: tuple[int, ...]
    arguments: list[Argument]
    judge: Callable[[Array], Verdict]
    # Whether rounding in the formula hides fusing and the errors of `exp` and `log` from the judge.
    hides_math: bool = False
    calls_per_turn: int = 3

    def __post_init__(self) -> None:
        self.output = np.asarray(self.arguments[-1])
        self.initial = self.output.copy()

    def check(self, work: Callable[[], object]) -> Verdict:
        self.output[...] = self.initial
        work()
        return self.judge(self.output)

    def check_kern(self, work: Callable[[], object], fast_math: bool) -> Verdict:
        verdict = self.check(work)
        if not (verdict.acceptable and (fast_math or verdict.exact)):
            mode = "with" if fast_math else "without"
            raise BenchmarkError(f"kern's {self.name} is wrong {mode} fast_math: {verdict.error}")
        return verdict


@dataclass(kw_only=True)
class Workload(Task):
    """A task of one kernel, which is written both in Python and in `source`."""

    source: Path
    # Other kernels of the source that do the same work, with their extents.
    other_forms: dict[str, tuple[int, ...]] = field(default_factory=dict)

    @property
    def forms(self) -> dict[str, tuple[int, ...]]:
        return {self.name: self.extents, **self.other_forms}

    def bind_kern(self, form: str, language: str, **options: bool) -> Callable[[], None]:
        """A launch on the CPU, which has finished when it returns, since the arrays are NumPy's."""
        device = kern.device("cpu")
        in_python = language == "py"
        kernel = (
            python_kernel(form, **options) if in_python else IrKernel(device, self.source, f"{form}_f32", **options)
        )

        def call() -> None:
            with device:
                kernel[self.forms[form]](*self.arguments)

        return call


def aligned(values: Array, dtype: DTypeLike = np.float32) -> Array:
    """A copy that starts on a cache line; NumPy's own large arrays do not."""
    size = values.size * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    array = memory[start : start + size].view(dtype).reshape(values.shape)
    array[...] = values
    return array


def uniform(seed: int, low: float, high: float, shape: int | tuple[int, ...]) -> Array:
    return aligned(np.random.default_rng(seed).uniform(low, high, shape))


def ulp_error(result: Array, reference: Array) -> float:
    return float(np.max(np.abs(result - reference) / np.spacing(np.abs(reference).astype(np.float32))))


def judge_floats(reference: Array, is_exact: Callable[[Array], bool]) -> Callable[[Array], Verdict]:
    def judge(result: Array) -> Verdict:
        error = float(np.max(np.abs(result - reference)))
        return Verdict(f"off by {error:.2g}", error <= MAX_ERROR, is_exact(result))

    return judge


def equal_to(expected: Array) -> Callable[[Array], bool]:
    return lambda result: np.array_equal(result, expected)


def saxpy() -> Workload:
    n = 2**24
    a, x, y = np.float32(2.7), uniform(1, -1, 1, n), uniform(2, -1, 1, n)
    judge = judge_floats(a * x.astype(np.float64) + y, equal_to(a * x + y))
    return Workload("saxpy", (n,), [a, x, y], judge, source=EXAMPLES / "saxpy.mlir")


def wave() -> Workload:
    n = 2**24
    reference = np.sin((np.float32(0.1) * np.arange(n, dtype=np.float32)).astype(np.float64))
    judge = judge_floats(reference, lambda result: ulp_error(result, reference) <= MAX_ULP)
    return Workload("wave", (n,), [aligned(np.full(n, np.nan))], judge, source=EXAMPLES / "wave.mlir")


def escape_times(re: Array, im: Array, limit: int) -> Array:
    counts = np.full(re.size, limit)
    live, re, im = np.arange(re.size), re.ravel(), im.ravel()
    x, y = np.zeros_like(re), np.zeros_like(im)
    for step in range(limit):
        inside = x * x + y * y <= 4
        counts[live[~inside]] = step
        live, re, im, x, y = live[inside], re[inside], im[inside], x[inside], y[inside]
        x, y = x * x - y * y + re, (x + x) * y + im
    return counts


def mandelbrot() -> Workload:
    height, width, limit = 1024, 1536, 256
    left, top, pitch = np.float32(-2), np.float32(1), np.float32(3 / width)
    rows, columns = np.indices((height, width), np.float32)
    re, im = left + columns * pitch, top - rows * pitch
    exact = escape_times(re, im, limit)
    reference = escape_times(re.astype(np.float64), im.astype(np.float64), limit)

    def judge(result: Array) -> Verdict:
        # Near the edge of the set any rounding changes the count, as it does for 0.2% of the pixels in plain f32.
        wrong = float(np.mean(result.ravel() != reference))
        return Verdict(f"{wrong:.2%} of the pixels differ", wrong <= 0.005, np.array_equal(result.ravel(), exact))

    arguments: list[Argument] = [left, top, pitch, np.int32(limit), aligned(np.full((height, width), -1), np.int32)]
    return Workload("mandelbrot", (height, width), arguments, judge, source=EXAMPLES / "mandelbrot.mlir")


def black_scholes() -> Workload:
    n = 2**22
    rate, volatility = np.float32(0.02), np.float32(0.3)
    inputs = [uniform(1, 5, 30, n), uniform(2, 1, 100, n), uniform(3, 0.25, 10, n)]

    def normal_cdf(d: Array) -> Array:
        t = 1 / (1 + 0.2316419 * np.abs(d))
        series = np.polyval([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530, 0], t)
        tail: Array = np.exp(-d * d / 2) / math.sqrt(2 * math.pi) * series
        return np.where(d > 0, 1 - tail, tail)

    spot, strike, years = (array.astype(np.float64) for array in inputs)
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (float(rate) + float(volatility) ** 2 / 2) * years) / spread
    reference = spot * normal_cdf(d1) - strike * np.exp(-rate * years) * normal_cdf(d1 - spread)
    arguments: list[Argument] = [rate, volatility, *inputs, aligned(np.full(n, np.nan))]
    judge = judge_floats(reference, lambda result: True)
    return Workload("black_scholes", (n,), arguments, judge, hides_math=True, source=KERNELS / "black_scholes.mlir")


def stencil() -> Workload:
    n = 4096
    grid = uniform(1, -1, 1, (n, n))

    def means(g: Array) -> Array:
        return np.pad(0.2 * (g[1:-1, 1:-1] + g[:-2, 1:-1] + g[2:, 1:-1] + g[1:-1, :-2] + g[1:-1, 2:]), 1)

    judge = judge_floats(means(grid.astype(np.float64)), equal_to(means(grid)))
    arguments: list[Argument] = [grid, aligned(np.zeros((n, n)))]
    return Workload(
        "stencil",
        (n, n),
        arguments,
        judge,
        other_forms={"stencil_interior": (n - 2, n - 2)},
        source=KERNELS / "stencil.mlir",
    )


def gather() -> Workload:
    """The table is 64 KiB and all the data 2 MiB, so that memory does not hide what a check costs."""
    n = 2**18
    x = uniform(1, -1, 1, 2**14)
    indices = aligned(np.random.default_rng(2).integers(0, x.size, n), np.int32)
    judge = judge_floats(x[indices].astype(np.float64), equal_to(x[indices]))
    arguments: list[Argument] = [x, indices, aligned(np.full(n, np.nan))]
    return Workload("gather", (n,), arguments, judge, calls_per_turn=200, source=KERNELS / "gather.mlir")


WORKLOADS = {make.__name__: make for make in (saxpy, wave, mandelbrot, black_scholes, stencil, gather)}
