"""The work of the group kernels. The inputs are small whole numbers, so every order of adding gives the same bits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from workloads import Array

Shape = tuple[int, ...]

SQUARES = [(side, side) for side in (8, 16, 32, 64)]
ROWS = [(size,) for size in (8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)]
SUM_ITEMS, HISTOGRAM_ITEMS = 16, 64  # For each thread, as in the kernels.


@dataclass(frozen=True)
class GroupWorkload:
    name: str
    inputs: list[Array]
    shapes: list[Shape]  # The groups to try, with the fastest axis last.
    groups: Callable[[Shape], Shape]  # How many groups of a shape cover the work.
    expected: Callable[[Shape], Array]  # What one launch makes of an output of zeros.


@dataclass(frozen=True)
class Entrant:
    """One side's kernel at one group shape."""

    label: str
    shape: Shape
    result: Callable[[], Array]  # Zeroes the output, launches once, and reads the output.
    turn: Callable[[], float]  # The seconds that a launch takes.


def label(side: str, shape: Shape) -> str:
    return f"{side} {'x'.join(map(str, shape))}"


def numbers(seed: int, shape: Shape, dtype: DTypeLike = np.float32, below: int = 16) -> Array:
    return np.random.default_rng(seed).integers(0, below, shape, np.uint8).astype(dtype)


def tiles(n: int) -> Callable[[Shape], Shape]:
    return lambda shape: (n // shape[1], n // shape[1])


def matmul(gpu: bool) -> GroupWorkload:
    n = 4096 if gpu else 1024
    a, b = numbers(1, (n, n)), numbers(2, (n, n))
    product = a @ b
    return GroupWorkload("matmul", [a, b], [*SQUARES], tiles(n), lambda shape: product)


def transpose(gpu: bool) -> GroupWorkload:
    n = 16384 if gpu else 4096
    a = numbers(1, (n, n), below=256)
    turned = a.T.copy()
    shapes: list[Shape] = [*SQUARES, (4, 16), (4, 32), (8, 32), (16, 32), (4, 64), (8, 64), (16, 64)]
    return GroupWorkload("transpose", [a], shapes, tiles(n), lambda shape: turned)


def sums(name: str, gpu: bool) -> GroupWorkload:
    a = numbers(1, (2**28 if gpu else 2**24,))

    def groups(shape: Shape) -> Shape:
        return (a.size // (shape[0] * SUM_ITEMS),)

    return GroupWorkload(name, [a], [*ROWS], groups, lambda shape: a.reshape(*groups(shape), -1).sum(axis=1))


def histogram(gpu: bool) -> GroupWorkload:
    a = numbers(1, (2**28 if gpu else 2**24,), np.uint8, below=256)
    counts = np.bincount(a, minlength=256).astype(np.uint32)
    return GroupWorkload(
        "histogram", [a], [*ROWS], lambda shape: (a.size // (shape[0] * HISTOGRAM_ITEMS),), lambda shape: counts
    )


# Each takes whether the work is for a GPU, which gets more.
GROUP_WORKLOADS: dict[str, Callable[[bool], GroupWorkload]] = {
    "matmul": matmul,
    "transpose": transpose,
    "tree_sum": lambda gpu: sums("tree_sum", gpu),
    "group_sum": lambda gpu: sums("group_sum", gpu),
    "histogram": histogram,
}
