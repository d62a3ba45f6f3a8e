"""Prints the worst error of each math function in ulp, as the table of docs/math.md. Fails if one is above 4.

    utils/run python utils/accuracy/measure.py --device cpu --device x86-64-v2 --device vulkan

A CPU target may stand for a device. Every function gets the samples of samples.py, against `long double`. In f32, those
of one argument also get every number on `cpu`, and every 101st elsewhere: SLEEF's f64 screens the results, and the
worst are judged as the samples are.
"""

import argparse
import ctypes
import functools
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import kern
from samples import FAMILIES, Array, Float, pairs_with_powers, reference, ulp_errors, whole_range

HERE = Path(__file__).resolve().parent
UNARY = " ".join(FAMILIES.values()).split()
BINARY = ["pow", "atan2", "hypot"]
FLOATS: list[Float] = [np.float16, np.float32, np.float64]
CHUNK = 2**18
Evaluate = Callable[..., Array]


def evaluator(name: str, device: str, dtype: Float, folder: str) -> Evaluate:
    names = ["x", "y"] if name in BINARY else ["x"]
    text = f"def run(i, out, {', '.join(names)}):\n    out[i] = kern.{name}({', '.join(f'{x}[i]' for x in names)})"
    kernel: Any = kern.source(f"import kern\n@kern.kernel\n{text}")["run"]
    if device.startswith("x86"):
        kernel.compile(*[np.zeros(1, dtype)] * (1 + len(names)), target=device).save(path := Path(folder, "run.kern"))
        kernel = kern.load(path)

    def evaluate(*arguments: Array) -> Array:
        with kern.device("cpu" if device.startswith("x86") else device):
            kernel[len(arguments[0])](out := np.empty_like(arguments[0]), *arguments)
        return out

    return evaluate


@functools.cache
def screen(name: str, folder: str) -> Any:
    function = {"rsqrt": "rsqrt", "gamma": "SLEEF(tgamma, u10)", "erfc": "SLEEF(erfc, u15)"}.get(name)
    macros = [
        f"-DFUNCTION={function or f'SLEEF({name}, u10)'}",
        f"-DLEAST_BELOW_ZERO={1 if name == 'lgamma' else 'FLT_MIN'}",
    ]
    command = ["clang++-22", "-O2", "-march=native", "-shared", "-fPIC", *macros, str(HERE / "screen.cpp"), "-lsleef"]
    subprocess.run([*command, "-o", library := f"{folder}/{name}.so"], check=True)
    call = ctypes.CDLL(library).screen
    call.argtypes = [*[np.ctypeslib.ndpointer(np.float32)] * 3, ctypes.c_int64]
    return call


def is_subnormal(x: Array) -> Array:
    return (x != 0) & (abs(x) <= np.finfo(np.float32 if x.dtype == np.float16 else x.dtype).tiny)  # type: ignore[no-any-return]


def suspects(name: str, evaluate: Evaluate, step: int, flushes: bool, folder: str) -> Iterator[Array]:
    """Of each chunk of f32 numbers, the one with the greatest error, and all that seem to be past the bound."""
    offsets, errors = np.arange(CHUNK, dtype=np.uint32) * np.uint32(step), np.empty(CHUNK, np.float32)
    for first in range(0, 2**32, CHUNK * step):
        x = (offsets + np.uint32(first)).view(np.float32)
        got = evaluate(x)
        screen(name, folder)(x, got, errors, CHUNK)
        if flushes:
            errors[is_subnormal(x) | (abs(got) <= np.finfo(np.float32).tiny)] = 0
        if errors[at := errors.argmax()] > 4:
            yield x[errors > 4]
            errors[errors > 4] = 0
            at = errors.argmax()
        yield x[[at]]


@functools.lru_cache(len(FLOATS))
def samples(name: str, letter: str, count: int) -> tuple[tuple[Array, ...], Array]:
    dtype = np.dtype(letter).type
    arguments = pairs_with_powers(dtype, count // 5) if name in BINARY else (whole_range(dtype, count),)
    return arguments, reference(name, *arguments)


def worst_error(name: str, device: str, dtype: Float, options: argparse.Namespace, folder: str) -> float:
    flushes = not device.startswith("x86") and not kern.device(device).supports("subnormals")
    evaluate, trials = evaluator(name, device, dtype, folder), [samples(name, np.dtype(dtype).char, options.samples)]
    if dtype is np.float32 and name in UNARY:
        step = options.step or (1 if device == "cpu" else 101)
        x = np.concatenate([*suspects(name, evaluate, step, flushes, folder)])
        trials.append(((x,), reference(name, x)))
    worst = 0.0
    for arguments, exact in trials:
        got = evaluate(*arguments)
        errors = ulp_errors(name, got, exact, arguments[0])
        for x in (*arguments, exact.astype(dtype)) if flushes else ():
            errors[is_subnormal(x)] = 0
        if errors[at := errors.argmax()] > 4:
            given = ", ".join(repr(x[at]) for x in arguments)
            print(f"{name}({given}) on {device} is {got[at]!r}, and should be {exact[at]}", file=sys.stderr)
        worst = max(worst, float(errors[at]))
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="FUNCTION", help="(default: all that are not exact)")
    parser.add_argument("--device", action="append", help="repeatable (default: one of each kind present)")
    parser.add_argument("--samples", type=int, default=20_000, help="from each part of the range (default: 20,000)")
    parser.add_argument("--step", type=int, metavar="N", help="take every Nth f32 on each device")
    options = parser.parse_args()
    for name in set(options.names) - {*UNARY, *BINARY}:
        parser.error(f"'{name}' is none of {', '.join(UNARY + BINARY)}")
    devices = options.device or [*dict.fromkeys(d.kind for d in kern.devices())]
    subprocess.run([HERE.parent / "install", "test"], check=True)

    print(f"| `f16`, `f32`, `f64` | {' | '.join(devices)} |\n{'|---' * (len(devices) + 1)}|")
    is_within = True
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        for name in options.names or UNARY + BINARY:
            cells = [[worst_error(name, device, dtype, options, folder) for dtype in FLOATS] for device in devices]
            texts = (", ".join(f"{math.ceil(x * 10) / 10 if x < 1e9 else x:.1f}" for x in cell) for cell in cells)
            print(f"| `{name}` | {' | '.join(texts)} |", flush=True)
            is_within &= max(map(max, cells)) <= 4
    return 0 if is_within else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except kern.Error as error:
        sys.exit(f"error: {error}")
