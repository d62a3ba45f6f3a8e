"""How compile time grows: each kind of kernel beside one that is a tenth as long, from Python to the target's code."""

import functools
import gc
import itertools
import time
from collections.abc import Callable, Iterator

import numpy as np

import kern
from harness import Options, Result, race

TARGETS = ("host", "sm_90", "opencl", "vulkan")
HEAD = """
import kern

def step(v, k):
    return v * 0.5 + k if v > k else v + 1

@kern.{decorator}
def run({index}x, y, n):
    {position}
    v = x[i]
"""


def repeated(*lines: str) -> Callable[[int], list[str]]:
    return lambda count: [line.format(k=k) for k in range(count) for line in lines]


def variables(count: int) -> list[str]:
    """All are alive at once, and a branch changes one."""
    lines = repeated("v{k} = v * {k}")(count) + repeated("if v > {k}:", "    v{k} += 1")(count)
    return lines + repeated("v += v{k}")(count)


def inlined(count: int) -> list[str]:
    """A call becomes 900 ops, so 1,000 of them come close to the limit."""
    function = ["def polynomial(v):", *repeated("    v = v * 0.5 + {k}")(300), "    return v"]
    return [*function, f"for _ in kern.unroll(range({count})):", "    v = polynomial(v)"]


def nested(head: str) -> Callable[[int], list[str]]:
    return lambda depth: [" " * k + line.format(k=k) for k in range(depth) for line in (head, " v = v * 0.5 + x[i]")]


# Each gives the lines of a kernel with so many statements, and the most of them that are worth timing.
KINDS: dict[str, tuple[Callable[[int], list[str]], int]] = {
    "arithmetic": (repeated("v = v * 0.5 + {k}"), 10_000),
    "accesses": (repeated("v += x[i + {k}]", "y[i + {k} * n] = v"), 1000),
    "gathers": (repeated("v += x[int(v) + {k}]"), 1000),
    "branches": (repeated("if v > {k}:", "    v = v * 0.5 + x[i]", "    y[i] = v"), 1000),
    "returns": (repeated("v = v * 0.5 + 1", "if v == {k}:", "    return"), 1000),
    "loops": (repeated("while v > {k}:", "    v *= 0.5"), 1000),
    "calls": (repeated("v = step(v, {k})"), 1000),
    "choices": (repeated("v = v * 0.5 if v > {k} else v + 1"), 1000),
    "math": (repeated("v = kern.sin(v + {k})"), 1000),
    "variables": (variables, 1000),
    "unrolled": (lambda count: [f"for k in kern.unroll(range({count})):", "    v = v * 0.5 + k"], 20_000),
    "inlined": (inlined, 100),
    "cases": (lambda count: ["if v < 0: v = 1", *repeated("elif v < {k}: v = x[i + {k}]")(count)], 100),
    "nested_branches": (nested("if v > {k}:"), 90),
    "nested_loops": (nested("for k{k} in range(n):"), 20),
    "barriers": (repeated("y[i] = v", "kern.group.barrier()", "v += y[i ^ 1]", "kern.group.barrier()"), 1000),
}
NAMES = list(KINDS)
_salts = itertools.count()


def seconds_to_compile(name: str, count: int, target: str) -> float:
    has_groups = name == "barriers"
    head = HEAD.format(
        decorator="group_kernel" if has_groups else "kernel",
        index="" if has_groups else "i, ",
        position="i = kern.global_id()" if has_groups else "pass",
    )
    # The last line differs each time, so that no cache has the kernel.
    lines = [*KINDS[name][0](count), f"y[i] = v + {time.time_ns() % 10**6}.{next(_salts)}"]
    kernel, x = kern.source(head + "".join(f"    {line}\n" for line in lines))["run"], np.zeros(1, np.float32)
    gc.freeze()  # Python's collector would walk the trees of all earlier kernels.
    start = time.perf_counter()
    kernel.compile(x, x, 1, target=target, **({"group_size": 64} if has_groups else {}))
    return time.perf_counter() - start


def run(options: Options) -> Iterator[Result]:
    for target in TARGETS:
        seconds_to_compile("arithmetic", 1, target)
        for name in options.names:
            for count in [10**power for power in options.sizes] or [KINDS[name][1]]:
                turns = {
                    size: functools.partial(seconds_to_compile, name, size, target) for size in (count // 10, count)
                }
                seconds = race(turns, options.rounds)
                yield Result(f"{name} {count}", seconds[count], "a tenth of it", seconds[count // 10], target)
