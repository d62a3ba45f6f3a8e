"""kern on the CPU, with bounds checks on, beside ISPC, OpenMP and Numba.

A peer that fuses, or whose math is past 4 ulp, meets kern with fast_math; one that is off by more than 1e-4 is dropped.
Each line gives the worse of the two comparisons, for the slower of the kernel in Python and in .mlir.
"""

import functools
from collections.abc import Iterator
from dataclasses import replace

import kern
import peers
from comparison import Call, compare
from harness import Options, Result
from workloads import LANGUAGES, WORKLOADS, Workload

NAMES = ["saxpy", "wave", "mandelbrot", "black_scholes", "stencil"]


def forms(workload: Workload, fast_math: bool) -> dict[str, Call]:
    return {
        f"{form}.{language}": workload.bind_kern(form, language, fast_math=fast_math)
        for form in workload.forms
        for language in LANGUAGES
    }


def run(options: Options) -> Iterator[Result]:
    device = kern.device("cpu")
    rivals = peers.build(options.peers, device.compute_units)
    options.say(f"{device.name}, {device.compute_units} threads; best of {options.rounds} interleaved rounds")
    for name in options.names:
        workload = WORKLOADS[name]()
        worst, *_ = compare(workload, functools.partial(forms, workload), rivals, options)
        yield replace(worst, name=name, notes=[f"that is {worst.name}", *worst.notes])
