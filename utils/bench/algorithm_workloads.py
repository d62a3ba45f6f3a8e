"""The work of the `algorithms` suite: inputs, right answers, and how kern and NumPy are called."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import kern
from workloads import Array

HALF = 2**31


def _random(dtype: Any, n: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).integers(0, np.iinfo(dtype).max, n, dtype, endpoint=True)


KEYS: dict[str, Callable[[Any, int], Array]] = {
    "uniform": _random,
    "small": lambda dtype, n: _random(dtype, n) & dtype(0xFFFF),
    "sparse": lambda dtype, n: functools.reduce(np.bitwise_and, (_random(dtype, n, seed) for seed in range(4))),
    "few": lambda dtype, n: _random(dtype, n) & dtype(0x01010101),
    "sorted": lambda dtype, n: np.sort(_random(dtype, n)),
}


@dataclass(frozen=True)
class Work:
    """A contestant's arrays are the inputs, then one for each expected result. A result may fill only its start."""

    name: str
    inputs: list[Array]
    expected: list[Array]
    with_kern: Callable[..., Any]  # Returns the results, if it makes its own arrays.
    with_numpy: Callable[..., Any]
    moved_bytes: int | None = None

    def outputs(self) -> list[Array]:
        return [
            np.zeros_like(self.inputs[0] if self.name == "select" and k == 0 else x)
            for k, x in enumerate(self.expected)
        ]

    def is_right(self, results: list[Array]) -> bool:
        if self.name == "reduce":
            return bool(np.allclose(results[0], self.expected[0], rtol=1e-3))
        return all(np.array_equal(got[: len(want)], want) for got, want in zip(results, self.expected, strict=True))


def _copy(n: int, _: str) -> Work:
    x = _random(np.uint32, n)
    return Work("copy", [x], [x], lambda x, y: kern.transform(_same, x, out=y), lambda x, y: np.copyto(y, x), 8 * n)


def _same(v: Any) -> Any:
    return v


def _reduce(n: int, _: str) -> Work:
    x = np.random.default_rng(0).random(n, np.float32)
    total = np.array([x.sum(dtype=np.float64)], np.float32)
    return Work(
        "reduce", [x], [total], lambda x, y: kern.reduce(x, out=y), lambda x, y: x.sum(keepdims=True, out=y), 4 * n
    )


def _scan(n: int, _: str) -> Work:
    x = _random(np.uint32, n)
    sums = np.cumsum(x, dtype=np.uint32)
    return Work(
        "scan", [x], [sums], lambda x, y: kern.scan(x, out=y), lambda x, y: np.cumsum(x, dtype=x.dtype, out=y), 8 * n
    )


def _is_low(v: Any) -> Any:
    return v < HALF


def _select(n: int, _: str) -> Work:
    x = _random(np.uint32, n)
    kept = x[x < HALF]

    def counted(select: Callable[[Any], Any]) -> Callable[..., Any]:
        return lambda x, *_: (result := select(x), np.array([len(result)]))

    ours, theirs = counted(lambda x: kern.select(x, _is_low)), counted(lambda x: np.compress(x < HALF, x))
    return Work("select", [x], [kept, np.array([len(kept)])], ours, theirs, x.nbytes + kept.nbytes)


def _histogram(n: int, keys: str) -> Work:
    x = KEYS[keys](np.uint32, n).astype(np.uint8)
    return Work(
        "histogram",
        [x],
        [np.bincount(x, minlength=256)],
        lambda x, y: kern.histogram(x, 256, (0, 256), out=y),
        lambda x, _: (np.bincount(x, minlength=256),),
    )


def _sort(name: str, dtype: Any, n: int, keys: str) -> Work:
    x = KEYS[keys](dtype, n)
    return Work(name, [x], [np.sort(x)], lambda x, y: kern.sort(x, out=y), np.ndarray.sort)


def _sort_pairs(n: int, keys: str) -> Work:
    """The values ascend, so a sort of whole pairs gives the stable order too."""
    x, values = KEYS[keys](np.uint32, n), np.arange(n, dtype=np.uint32)
    pairs = np.sort(x.astype(np.uint64) << 32 | values)
    expected = [(pairs >> 32).astype(np.uint32), pairs.astype(np.uint32)]
    return Work("sort_pairs", [x, values], expected, lambda x, v, *out: kern.sort_pairs(x, v, out=out), np.ndarray.sort)


WORK: dict[str, Callable[[int, str], Work]] = {
    "copy": _copy,
    "reduce": _reduce,
    "scan": _scan,
    "select": _select,
    "histogram": _histogram,
    "sort_u32": functools.partial(_sort, "sort_u32", np.uint32),
    "sort_u64": functools.partial(_sort, "sort_u64", np.uint64),
    "sort_pairs": _sort_pairs,
}


@dataclass(frozen=True, eq=False)
class Entrant:
    label: str
    run: Callable[[int], object]  # Does the work that many times, and waits.
    results: Callable[[], list[Array]]
    prepare: Callable[[], object] = lambda: None  # Restores what a sort in place has changed. It is not timed.
