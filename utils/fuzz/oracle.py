"""Runs programs on devices, and says where a result differs from the debug device's."""

import re
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import kern
from stage import INTEGERS, PARAMETERS, Array, Stage
from tree import Node

PYTHON = "python"
FIRST_OUTPUT = PARAMETERS.split(", ").index("y0")

# The arrays that a launch leaves, or why it failed.
Outcome = dict[str, Array] | kern.Error


def outputs(arguments: list[Any]) -> dict[str, Array]:
    named = dict(zip(PARAMETERS.split(", ")[FIRST_OUTPUT:], arguments[FIRST_OUTPUT:], strict=True))
    records = named.pop("records")
    return named | {f"records.{field}": records[field] for field in records.dtype.names}


def launch(stage: Stage, kernel: Any, count: int, device: str) -> Outcome:
    """`device` may also be the name of a CPU target, whose code then runs on `cpu`."""
    arguments = stage.arguments(count)
    try:
        with kern.device("cpu" if device.startswith("x86") else device), warnings.catch_warnings():
            warnings.simplefilter("ignore", kern.PerformanceWarning)
            if device.startswith("x86"):
                shape = {"group_size": stage.shape} if stage.has_groups else {"rank": len(stage.shape)}
                with tempfile.TemporaryDirectory() as folder:
                    kernel.compile(*arguments, target=device, **shape).save(path := Path(folder, "run.kern"))
                    kernel = kern.load(path)
            stage.launcher(kernel)(*arguments)
    except kern.Error as error:
        return error
    return outputs(arguments)


class Saturating:
    """Stands for an integer type, since NumPy leaves open what a float outside one becomes."""

    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(getattr(kern, name))

    def __call__(self, x: Any) -> Any:
        info = np.iinfo(self.dtype)
        if isinstance(x, np.floating):
            x = int(max(info.min, min(info.max, float(x)))) if x == x else 0
        return np.array(x).astype(self.dtype)[()]


def interpret(stage: Stage, body: Node) -> Outcome:
    """What the program computes as plain Python on NumPy's scalars."""
    names = kern.source(stage.source([body]))
    names["program0"].__globals__.update({name: Saturating(name) for name in INTEGERS})
    arguments = stage.arguments(1)
    own = [array[0].view(np.recarray) if array.dtype.names else array[0] for array in arguments[FIRST_OUTPUT:]]
    with np.errstate(all="ignore"):
        for i in np.arange(stage.threads):
            names["program0"](i, np.int64(arguments[0]), *arguments[1:FIRST_OUTPUT], *own)
    return outputs(arguments)


def difference(got: Outcome, wanted: Outcome, part: int = 0) -> str | None:
    """Compares a part of `got` with the only one of `wanted`. All NaNs are the same, and so are all failures."""
    if isinstance(got, kern.Error) or isinstance(wanted, kern.Error):
        if isinstance(got, kern.KernelError) and isinstance(wanted, kern.KernelError):
            return None
        return f"{type(got).__name__}: {got}" if isinstance(got, kern.Error) else f"no failure, but debug says {wanted}"
    for name in got:
        x, y = got[name][part], wanted[name][0]
        same = (x == y) & (np.signbit(x) == np.signbit(y)) | (x != x) & (y != y) if x.dtype.kind == "f" else x == y
        if not same.all():
            place = tuple(np.argwhere(~same)[0].tolist())
            return f"wrong: {name}{list(place)} is {x[place]}, and on debug {y[place]}"
    return None


def applies(stage: Stage, body: Node, device: str) -> bool:
    if device == PYTHON:
        return not stage.has_groups and "kern.atomic" not in str(body)
    return device.startswith("x86") or not stage.wild or kern.device(device).supports("subnormals")


def examine(stage: Stage, bodies: Sequence[Node], devices: Sequence[str]) -> dict[tuple[int, str], str | None]:
    """For each program and each device that can run it, what went wrong there, or None.

    The drivers take long for each kernel, so they get the programs that do not fail in one.
    """
    kernels = [kern.source(stage.source([body]))["run"] for body in bodies]
    expected: dict[tuple[int, str], Outcome] = {}

    def wanted(k: int, device: str) -> Outcome:
        """Only warps differ between targets."""
        oracle = "debug"
        if stage.has_groups and re.search(r"kern\.warp", str(bodies[k])):
            oracle = f"debug:{device if device.startswith('x86') else kern.device(device).target}"
        if (k, oracle) not in expected:
            expected[k, oracle] = launch(stage, kernels[k], 1, oracle)
        return expected[k, oracle]

    findings: dict[tuple[int, str], str | None] = {}
    for device in devices:
        together = []
        for k in (k for k, body in enumerate(bodies) if applies(stage, body, device)):
            right = wanted(k, device)
            if isinstance(right, kern.Error):
                if not (isinstance(right, kern.KernelError) and re.search("out of bounds|assert", str(right))):
                    findings[k, "debug"] = f"{type(right).__name__}: {right}"
                elif device != PYTHON:
                    findings[k, device] = difference(launch(stage, kernels[k], 1, device), right)
            elif device == PYTHON:
                findings[k, device] = difference(interpret(stage, bodies[k]), right)
            elif device == "cpu" or device.startswith("x86"):
                findings[k, device] = difference(launch(stage, kernels[k], 1, device), right)
            else:
                together.append(k)
        if together:
            kernel = kern.source(stage.source([bodies[k] for k in together]))["run"]
            got = launch(stage, kernel, len(together), device)
            findings |= {(k, device): difference(got, wanted(k, device), part) for part, k in enumerate(together)}
    return findings
