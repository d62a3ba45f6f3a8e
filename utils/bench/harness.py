"""What the suites share: their options and results, and a fair way to time contestants in one process."""

import ctypes
import math
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import kern

ROOT = Path(__file__).resolve().parents[2]
GPU_LAUNCHES = 20

Key = TypeVar("Key", bound=Hashable)


class BenchmarkError(Exception):
    """Ends the run with a message."""


@dataclass(frozen=True)
class Options:
    names: Sequence[str]
    rounds: int
    device: str | None
    peers: str | None
    verbose: bool
    quiet: bool
    sizes: Sequence[int] = ()  # As exponents.
    plot: Path | None = None

    def say(self, line: str) -> None:
        if not self.quiet:
            print(line, flush=True)

    def detail(self, line: str) -> None:
        if self.verbose:
            self.say(f"    {line}")


def format_seconds(seconds: float) -> str:
    return f"{seconds * 1e3:8.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:8.2f} us"


@dataclass(frozen=True)
class Result:
    name: str
    kern_seconds: float
    peer: str | None = None
    peer_seconds: float | None = None
    mode: str = "kern"
    notes: Sequence[str] = ()

    @property
    def ratio(self) -> float:
        return self.kern_seconds / self.peer_seconds if self.peer_seconds else math.nan

    def as_json(self) -> dict[str, str | float | None]:
        return {key: getattr(self, key) for key in ("name", "kern_seconds", "peer", "peer_seconds")}

    def __str__(self) -> str:
        line = f"{self.name:<26}{self.mode:<15}{format_seconds(self.kern_seconds)}"
        if self.peer_seconds:
            line += f"   {self.peer:<22}{format_seconds(self.peer_seconds)}   ratio {self.ratio:.3f}"
        return "\n".join([line, *(f"    note: {note}" for note in self.notes)])


def run_tool(*command: str | Path) -> str:
    """Returns what the command prints."""
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    except FileNotFoundError:
        raise BenchmarkError(f"{words[0]} is not installed") from None
    except subprocess.CalledProcessError as error:
        raise BenchmarkError(f"{shlex.join(words)} failed with status {error.returncode}") from None


def build_with_nvcc(source: Path, architecture: str, *flags: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{source.stem}.so")
        shared = "-shared", "-Xcompiler", "-fPIC"
        run_tool("nvcc", "-O3", "-std=c++17", f"-arch={architecture}", *shared, source, *flags, "-o", path)
        return ctypes.CDLL(str(path))


def wait_until_idle() -> None:
    """A thread pool spins for a while after its work, on the cores that the next contestant needs."""
    pause = 0.01
    for _ in range(100):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return
    raise BenchmarkError("a contestant's threads are still spinning a second after their work")


def stopwatch(work: Callable[[], object], calls: int = 3) -> Callable[[], float]:
    """One turn: the best of a few calls in a row, so that waking the threads does not count."""

    def turn() -> float:
        best = math.inf
        for _ in range(calls):
            start = time.perf_counter()
            work()
            best = min(best, time.perf_counter() - start)
        return best

    return turn


def device_turn(device: kern.Device, launch: Callable[[], object]) -> Callable[[], float]:
    """The seconds of one launch: on the CPU by the clock, and elsewhere by events round many, on a busy device."""

    def launch_and_wait() -> None:
        launch()
        device.synchronize()

    if device.kind == "cpu":
        return stopwatch(launch_and_wait, 2)
    stream = device.stream()

    def turn() -> float:
        with stream:
            launch()
            start = stream.record()
            for _ in range(GPU_LAUNCHES):
                launch()
            end = stream.record()
        stream.synchronize()
        return end.seconds_since(start) / GPU_LAUNCHES

    return turn


def race(turns: Mapping[Key, Callable[[], float]], rounds: int) -> dict[Key, float]:
    """The best time of each contestant. They alternate, so that a change in the machine's load meets them all."""
    best = dict.fromkeys(turns, math.inf)
    order = list(turns)
    for _ in range(rounds):
        for key in order:
            wait_until_idle()
            best[key] = min(best[key], turns[key]())
        order.reverse()
    return best
