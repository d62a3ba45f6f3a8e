"""The work of the OpenCL and Vulkan benchmarks, and the ways in which a peer may cut it up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import workloads
from group_workloads import numbers
from workloads import Argument, Array


@dataclass(frozen=True)
class Cut:
    """The shape of a group, and the elements that each of its threads takes along a row."""

    rows: int
    columns: int
    items: int = 1

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}" + (f" of {self.items}" if self.items > 1 else "")


@dataclass(frozen=True)
class PortableWorkload:
    name: str
    arguments: list[Argument]  # The numbers, then the arrays. The last is the output, with an element for each index.
    is_exact: Callable[[Array], bool]
    cuts: list[Cut]

    @property
    def numbers(self) -> list[Argument]:
        return [argument for argument in self.arguments if not isinstance(argument, np.ndarray)]

    @property
    def arrays(self) -> list[Array]:
        return [argument for argument in self.arguments if isinstance(argument, np.ndarray)]

    def groups(self, cut: Cut) -> tuple[int, int]:
        *_, rows, columns = 1, *self.arrays[-1].shape
        return rows // cut.rows, columns // (cut.columns * cut.items)

    def definitions(self, cut: Cut, fuses: bool) -> list[str]:
        values = {"ROWS": cut.rows, "COLUMNS": cut.columns, "ITEMS": cut.items, "FUSES": int(fuses)}
        return [f"-DWANT_{self.name}", *(f"-D{name}={value}" for name, value in values.items())]


@dataclass(frozen=True)
class Contestant:
    label: str
    launch: Callable[[int], object]  # Launches so many times, and waits.
    result: Callable[[], Array]  # What one launch makes of the workload's own output.


def as_on_the_cpu(workload: workloads.Workload, cuts: list[Cut]) -> PortableWorkload:
    return PortableWorkload(workload.name, workload.arguments, lambda result: workload.judge(result).exact, cuts)


def saxpy() -> PortableWorkload:
    """Fewer threads would need more groups than Vulkan promises on one axis."""
    return as_on_the_cpu(
        workloads.saxpy(), [Cut(1, 512), Cut(1, 1024), Cut(1, 128, 4), Cut(1, 256, 4), Cut(1, 1024, 4)]
    )


def mandelbrot() -> PortableWorkload:
    return as_on_the_cpu(workloads.mandelbrot(), [Cut(8, 8), Cut(16, 16), Cut(1, 128), Cut(4, 256)])


def matmul() -> PortableWorkload:
    n = 512
    a, b = numbers(1, (n, n)), numbers(2, (n, n))
    cuts = [Cut(side, side) for side in (8, 16, 32)]
    return PortableWorkload("matmul", [a, b, np.zeros_like(a)], workloads.equal_to(a @ b), cuts)


PORTABLE_WORKLOADS = {make.__name__: make for make in (saxpy, mandelbrot, matmul)}
