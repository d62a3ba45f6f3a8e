"""Runs random kernels on each device, and compares the results with the debug device's, bit for bit.

    utils/run python utils/fuzz/differential.py --programs 20000 --device cpu --device vulkan

`python` is plain Python on NumPy's scalars, for the programs without groups and atomics. On `cpu`, some programs are
compiled for the older instruction sets. A program that differs, or that crashes or hangs, is shrunk and printed.
"""

import argparse
import contextlib
import multiprocessing
import os
import queue
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

import kern
from generator import Generator
from oracle import PYTHON, examine
from stage import Stage
from tree import Node, shrink

BATCH = 8  # Programs on one stage.
SECONDS = 120  # A batch that takes longer hangs.
REQUESTS = 100  # For one process, since the drivers keep what they compile.
Findings = dict[tuple[int, str], str | None]


def serve(connection: Connection) -> None:
    with contextlib.suppress(EOFError):
        while True:
            connection.send(examine(*connection.recv()))


class Worker:
    """A process that may crash or hang, and is then replaced."""

    def __init__(self) -> None:
        self.requests = 0

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=[theirs], daemon=True)
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.requests = 0

    def examine(self, stage: Stage, bodies: Sequence[Node], devices: Sequence[str]) -> Findings:
        if self.requests == REQUESTS:
            self.stop()
        if self.requests == 0:
            self.start()
        self.requests += 1
        self.connection.send((stage, bodies, devices))
        trouble = f"hang: no result after {SECONDS} s"
        try:
            if self.connection.poll(SECONDS):
                findings: Findings = self.connection.recv()
                return findings
        except EOFError:
            self.process.join()
            trouble = f"crash: the process ended with status {self.process.exitcode}"
        self.stop()
        if len(devices) == 1:
            return {(k, devices[0]): trouble for k in range(len(bodies))}
        return {key: text for device in devices for key, text in self.examine(stage, bodies, [device]).items()}


def report(worker: Worker, stage: Stage, bodies: list[Node], device: str, devices: list[str], shrinks: bool) -> str:
    """Drops the programs that the fault does not need, and shrinks the others."""

    def fault(programs: list[Node]) -> str:
        findings = worker.examine(stage, programs, devices if device == "debug" else [device])
        return next((text for (_, where), text in findings.items() if text and where == device), "")

    kind = fault(bodies).partition(":")[0]
    if not kind:
        return "It did not happen again.\n" + stage.source(bodies)
    bodies = next(([body] for body in bodies if fault([body]).startswith(kind)), bodies)
    for k in range(len(bodies) if shrinks and kind != "hang" else 0):

        def still_fails(body: Node, k: int = k) -> bool:
            try:
                compile(stage.source([body]), "", "exec")
            except SyntaxError:  # A `break` has lost its loop.
                return False
            return fault([*bodies[:k], body, *bodies[k + 1 :]]).startswith(kind)

        bodies[k] = shrink(bodies[k], still_fails)
    source = stage.source(bodies)
    return f"{fault(bodies)}\n{stage}\n{source[source.index('def program0') :]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=200, help="how many (default: 200)")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first (default: 0)")
    parser.add_argument("--device", action="append", help="repeatable (default: python, and one of each kind present)")
    parser.add_argument("--shrink", type=int, default=5, metavar="N", help="shrink the first N faults (default: 5)")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="(default: one for each core)")
    options = parser.parse_args()
    devices = options.device or [PYTHON, *dict.fromkeys(d.kind for d in kern.devices() if d.kind != "debug")]
    for device in set(devices) - {PYTHON}:
        kern.device(device)
    host = kern.device("cpu").target
    older = [target for target in ("x86-64-v2", "x86-64-v3") if target < host]

    workers: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for _ in range(options.jobs):
        workers.put(Worker())
    faults: list[int] = []

    def run_batch(number: int) -> list[str]:
        stage, end = Stage.drawn(number), options.first + options.programs
        seeds = range(max(number * BATCH, options.first), min(number * BATCH + BATCH, end))
        bodies = [Generator(stage, seed).program() for seed in seeds]
        cpu = ["cpu", *older[-1:], "cpu", *older[:1], "cpu", "cpu"]
        own = [cpu[number % len(cpu)] if device == "cpu" else device for device in devices]
        worker = workers.get()
        findings = worker.examine(stage, bodies, own)
        for device, k in {device: k for (k, device), text in reversed(findings.items()) if text}.items():
            faults.append(seeds[k])
            text = report(worker, stage, bodies, device, own, len(faults) <= options.shrink)
            print(f"== Program {seeds[k]} on {device}: {text}", flush=True)
        workers.put(worker)
        return [device for _, device in findings]

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        # No program comes twice, so caches would only fill the disk.
        os.environ.update(KERN_CACHE_DIR=folder, POCL_CACHE_DIR=folder, MESA_SHADER_CACHE_DISABLE="true")
        os.environ.update(POCL_KERNEL_CACHE="0", KERN_NUM_THREADS="1")
        batches = range(options.first // BATCH, (options.first + options.programs - 1) // BATCH + 1)
        counts = Counter(device for devices in pool.map(run_batch, batches) for device in devices)
    print(f"{options.programs} programs, {len(faults)} faults; " + ", ".join(f"{n} on {d}" for d, n in counts.items()))
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except kern.Error as error:
        sys.exit(f"error: {error}")
