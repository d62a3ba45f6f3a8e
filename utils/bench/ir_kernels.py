"""Kernels from .mlir files, compiled and launched by the package's native module just as those in Python are."""

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np

import kern
from harness import ROOT, BenchmarkError, run_tool
from kern import _native


def compile_file(source: Path, instance: str, target: str, **options: str | bool) -> bytes:
    """The options are those of kern_compile, with `_` for `-`."""
    return _compile(source, kernel=instance, target=target, **options)


def compile_program(source: Path, program: str, target: str) -> bytes:
    return _compile(source, program=program, target=target)


def link_with_runtime(source: Path, folder: Path) -> ctypes.CDLL:
    """Builds C code against the runtime that this process has loaded."""
    runtime, path = Path(_native.__file__).with_name("lib") / "libkern-runtime.so", folder / f"{source.stem}.so"
    run_tool(os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", "-I", ROOT / "include", source, runtime, "-o", path)
    return ctypes.CDLL(str(path))


def check_launch(error: bytes | None) -> None:
    """Takes what a function of that C code returns."""
    if error:
        raise BenchmarkError(f"the launch from C failed: {error.decode()}")


def _compile(source: Path, **options: str | bool) -> bytes:
    pairs = [
        (name.replace("_", "-"), value if isinstance(value, str) else str(value).lower())
        for name, value in options.items()
    ]
    output, diagnostics = _native.compile(source.read_bytes(), str(source), pairs)
    if output is None:
        raise BenchmarkError("\n".join(f"{each.file}:{each.line}: {each.message}" for each in diagnostics))
    return output


class IrKernel(_native.Launcher):
    """An instance whose parameters are numbers and views, loaded on a device."""

    def __init__(self, device: kern.Device, source: Path, instance: str, **options: str | bool) -> None:
        super().__init__(instance)
        self.module = _native.Module(device, compile_file(source, instance, device.target, **options))

    def _bind(self, args: tuple[Any, ...], *_: object) -> _native.Binding:
        binding = _native.Binding(len(args), ())
        for position, argument in enumerate(args):
            if isinstance(argument, np.ndarray | kern.Array):
                binding.view(binding.argument(position), argument)
            else:
                binding.number(binding.argument(position))
        binding.finish(self.module)
        return binding
