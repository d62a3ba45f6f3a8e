"""kern on OpenCL and Vulkan, with bounds checks on, beside OpenCL C and GLSL on the same driver.

Without --device it installs PoCL 3.1, PoCL 7.1 and lavapipe, and times each in a process of its own. The peers try
several group shapes and count their best; kern does so only for the matrix product, whose shape is its tile. Neither
side contracts, and both use fma in the product if the device has it. Every result must be exact.
"""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import kern
from harness import ROOT, BenchmarkError, Options, Result, format_seconds, race, run_tool, stopwatch
from kernels import groups
from peers.with_opencl import OpenCL
from peers.with_vulkan import Vulkan
from portable_workloads import PORTABLE_WORKLOADS, Contestant, Cut, PortableWorkload
from workloads import Array, python_kernel

NAMES = list(PORTABLE_WORKLOADS)
# Each with its device, and the function of utils/drivers.sh that chooses it.
DRIVERS = {"pocl3": ("opencl", []), "pocl7": ("opencl", ["with_pocl7"]), "lavapipe": ("vulkan", [])}
FINALISTS = 2
TURN_SECONDS = 0.02


def kern_contestants(workload: PortableWorkload, cuts: list[Cut], device: kern.Device) -> list[Contestant]:
    arrays = [device.array(array) for array in workload.arrays]
    arguments = [*workload.numbers, *arrays]

    def contestant(label: str, kernel: Any) -> Contestant:
        def launch(count: int) -> None:
            for _ in range(count):
                kernel(*arguments)
            device.synchronize()

        def result() -> Array:
            arrays[-1].copy_from(workload.arrays[-1])
            launch(1)
            return arrays[-1].numpy()

        return Contestant(label, launch, result)

    if workload.name != "matmul":
        return [contestant("kern", python_kernel(workload.name)[arrays[-1].shape])]
    kernel: Any = groups.matmul
    if not device.supports("fma"):
        kernel = kernel.options(remap={kern.fma: groups.multiply_then_add})
    return [contestant(f"kern {cut}", kernel[workload.groups(cut), (cut.rows, cut.columns)]) for cut in cuts]


def turn_of(contestant: Contestant) -> Callable[[], float]:
    """The seconds of one launch. A fast device gets many before it is waited for."""
    count = math.ceil(TURN_SECONDS / stopwatch(lambda: contestant.launch(1), 1)())
    turn = stopwatch(lambda: contestant.launch(count), 1)
    return lambda: turn() / count


def compare(workload: PortableWorkload, sides: list[list[Contestant]], options: Options) -> Result:
    turns = {}
    for contestant in (contestant for side in sides for contestant in side):
        if not workload.is_exact(contestant.result()):
            raise BenchmarkError(f"the {workload.name} of {contestant.label} is wrong")
        turns[contestant] = turn_of(contestant)
    seconds = race(turns, min(options.rounds, 2))
    for contestant in sorted(seconds, key=seconds.__getitem__):
        options.detail(f"{contestant.label:<34}{format_seconds(seconds[contestant])}")
    sides = [sorted(side, key=seconds.__getitem__)[:FINALISTS] for side in sides]
    seconds = race({contestant: turns[contestant] for side in sides for contestant in side}, options.rounds)
    ours, theirs = (min(side, key=seconds.__getitem__) for side in sides)
    return Result(workload.name, seconds[ours], theirs.label, seconds[theirs], ours.label)


def run_on(device: kern.Device, options: Options) -> Iterator[Result]:
    if device.kind not in ("opencl", "vulkan"):
        raise BenchmarkError(f"this suite is for OpenCL and Vulkan devices, and not for {device.id}")
    peer = OpenCL(device) if device.kind == "opencl" else Vulkan(device)
    options.say(f"{device.name} ({device.target}); best of {options.rounds} interleaved rounds")
    for name in options.names:
        workload = PORTABLE_WORKLOADS[name]()
        cuts = [cut for cut in workload.cuts if cut.rows * cut.columns <= device.max_group_size]
        sides = [kern_contestants(workload, cuts, device), list(peer.contestants(workload, cuts))]
        yield compare(workload, sides, options)


def run(options: Options) -> Iterator[Result]:
    if options.device:
        yield from run_on(kern.device(options.device), options)
        return
    run_tool(ROOT / "utils/install", "drivers")
    flags = [f"--rounds={options.rounds}", *["--verbose"] * options.verbose, *["--json"] * options.quiet]
    for driver, (device, chooser) in DRIVERS.items():
        shell = ["bash", "-c", '. "$1" && "${@:2}"', "bash", str(ROOT / "utils/drivers.sh"), *chooser]
        command = [sys.executable, str(ROOT / "utils/bench/run.py"), "portable", *options.names, f"--device={device}"]
        done = subprocess.run([*shell, *command, *flags], stdout=subprocess.PIPE if options.quiet else None)
        if done.returncode != 0:
            raise BenchmarkError(f"the run on {driver} failed")
        for row in json.loads(done.stdout or "[]"):
            yield Result(**row | {"name": f"{driver}_{row['name']}"})
