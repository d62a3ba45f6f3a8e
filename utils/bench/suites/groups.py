"""Group kernels, with bounds checks on, beside the same algorithms in OpenCL C on PoCL, or on a GPU under nvcc.

Both sides try a range of group shapes, and each counts its best. tree_sum halves in shared memory; group_sum uses
kern.group.reduce, work_group_reduce_add or CUB's BlockReduce.
"""

import math
from collections.abc import Iterator

import numpy as np

import kern
from group_workloads import GROUP_WORKLOADS, Entrant, GroupWorkload, Shape, label
from harness import BenchmarkError, Options, Result, device_turn, format_seconds, race
from peers.with_nvcc import Nvcc
from peers.with_pocl import Pocl
from workloads import Array

NAMES = list(GROUP_WORKLOADS)
FINALISTS = 3


def kern_entrants(workload: GroupWorkload, device: kern.Device) -> Iterator[Entrant]:
    from kernels import groups

    kernel, inputs = getattr(groups, workload.name), [device.array(array) for array in workload.inputs]

    def entrant(shape: Shape) -> Entrant:
        launch, output = kernel[workload.groups(shape), shape], device.array(workload.expected(shape))

        def result() -> Array:
            output.fill(0)
            launch(*inputs, output)
            return output.numpy()

        return Entrant(label("kern", shape), shape, result, device_turn(device, lambda: launch(*inputs, output)))

    return (entrant(shape) for shape in workload.shapes if math.prod(shape) <= device.max_group_size)


def finalists(entrants: list[Entrant], options: Options) -> list[Entrant]:
    """A few rounds find the shapes that are worth timing with care."""
    seconds = race({entrant: entrant.turn for entrant in entrants}, min(options.rounds, 2))
    ranked = sorted(entrants, key=seconds.__getitem__)
    for entrant in ranked:
        options.detail(f"{entrant.label:<34}{format_seconds(seconds[entrant])}")
    return ranked[:FINALISTS]


def compare(workload: GroupWorkload, sides: list[list[Entrant]], options: Options) -> Result:
    for entrant in (entrant for side in sides for entrant in side):
        if not np.array_equal(entrant.result(), workload.expected(entrant.shape)):
            raise BenchmarkError(f"the {workload.name} of {entrant.label} is wrong")
    sides = [finalists(side, options) for side in sides]
    seconds = race({entrant: entrant.turn for side in sides for entrant in side}, options.rounds)
    ours, *others = (min(side, key=seconds.__getitem__) for side in sides)
    if not others:
        return Result(workload.name, seconds[ours], mode=ours.label)
    return Result(workload.name, seconds[ours], others[0].label, seconds[others[0]], ours.label)


def run(options: Options) -> Iterator[Result]:
    device = kern.device(options.device)
    gpu = device.kind == "cuda"
    peers: list[Nvcc | Pocl] = [] if options.peers == "none" else [Nvcc() if gpu else Pocl(device.compute_units)]
    options.say(f"{' beside '.join([device.name, *(peer.name for peer in peers)])}; best of {options.rounds} rounds")
    for name in options.names:
        workload = GROUP_WORKLOADS[name](gpu)
        sides = [list(kern_entrants(workload, device)), *(list(peer.entrants(workload)) for peer in peers)]
        yield compare(workload, sides, options)
