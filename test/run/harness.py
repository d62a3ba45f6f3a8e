"""Translates kernels from Python syntax, runs them with `kern-run`, and compares arrays.

    module = dev.module('''
        @kern.kernel
        def double(i, out, x):
            out[i] = 2 * x[i]
    ''')
    module.run("double", len(x), out, x)                     # `out` changes in place
    sines, sums = dev.evaluate(["kern.sin(a)", "a + b"], f32, a=x, b=y)

What runs on `cpu` is also compiled for sm_90, and assembled where `ptxas` is installed.
"""

import functools
import inspect
import itertools
import shutil
import subprocess
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import kern
from kern._translate.files import translate_file

i8, i16, i32, i64 = SIGNED = [np.int8, np.int16, np.int32, np.int64]
u8, u16, u32, u64 = UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
f16, f32, f64 = FLOATS = [np.float16, np.float32, np.float64]
INTEGERS = SIGNED + UNSIGNED
NUMBERS = INTEGERS + FLOATS

IMPORTS = "import math, kern, numpy as np; from kern import i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64\n"
PTX_TARGET = "sm_90"
SECONDS_TO_HANG = 300
WORST_ESTIMATES = Path(__file__).with_name("worst_estimates.py")


class Output(NamedTuple):
    stdout: str
    stderr: str


class Refused(Exception):
    """`kern-run` reported an error, which is the message."""


def short_name(dtype):
    """As kernels and `kern-run` spell it."""
    dtype = np.dtype(dtype)
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def _ir_type(argument):
    if isinstance(argument, np.ndarray):
        return f"!kern.view<{'?x' * argument.ndim}{_ir_type(argument.dtype.type())}>"
    if type(argument) is float:
        return "!kern.weak"
    dtype = np.asarray(argument).dtype
    return {"b": "i1", "i": "si{}", "u": "ui{}", "f": "f{}"}[dtype.kind].format(8 * dtype.itemsize)


def _call(tool, *arguments):
    """A tool may fail, but never by a signal or by hanging."""
    if not shutil.which(tool):
        pytest.fail(f"{tool} is not on PATH; run the tests through utils/test or utils/run", pytrace=False)
    command = [tool, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=SECONDS_TO_HANG)
    assert done.returncode >= 0, f"signal {-done.returncode} ended {' '.join(command)}\n{done.stderr}"
    return done


@functools.cache
def _listed_devices():
    return _call("kern-run", "--list-devices").stdout


class Module:
    """One translated file."""

    def __init__(self, device, path):
        self.device = device
        self.path = path
        self.ir = path.with_suffix(".mlir")
        self.ir.write_text(translate_file(path), encoding="ascii")
        self._assembled = set()

    def place(self, tag):
        """`file:line:` of the one line that ends with the comment `# tag`."""
        lines = self.path.read_text(encoding="utf-8").splitlines()
        (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"# {tag}"))
        return f"{self.path.name}:{number}:"

    def run(self, kernel, extent, *arguments):
        """Arrays are changed in place, and one that is passed twice aliases itself. Raises `Refused` on an error."""
        extents = np.atleast_1d(extent)
        files, words = {}, []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                _, file = files.setdefault(id(argument), (argument, self.path.with_name(f"array{len(files)}.npy")))
                np.save(file, argument)
                words.append(f"{file}:{file}")
            elif isinstance(argument, np.generic):
                words.append(f"{short_name(argument.dtype)}={argument.item()!r}")
            else:
                words.append(repr(argument))
        options = ["--kernel", kernel, "--device", self.device.name, "--extent", ",".join(map(str, extents))]
        done = _call("kern-run", self.ir, *options, *words)
        if done.returncode:
            raise Refused(done.stderr)
        for array, file in files.values():
            array[...] = np.load(file)
        if self.device.kind == "cpu":
            self.assemble(kernel, len(extents), *arguments)
        return Output(done.stdout, done.stderr)

    def error(self, kernel, extent, *arguments):
        """The message of a run that must fail."""
        with pytest.raises(Refused) as caught:
            self.run(kernel, extent, *arguments)
        return str(caught.value)

    def instance(self, kernel, rank, *arguments):
        """Writes the file `instance.mlir`, in which `tested` is the kernel for arguments like these."""
        axes, types = ", ".join(["si64"] * rank), ", ".join(map(_ir_type, arguments))
        source = self.path.with_name("instance.mlir")
        source.write_text(f'{self.ir.read_text()}\nkern.instance @tested = @"{kernel}"[{axes}]({types})\n', "utf-8")
        return source

    def ptx(self, kernel, rank, *arguments, target=PTX_TARGET):
        """The PTX of the kernel for arguments like these. It is also left in the file `instance.ptx`."""
        source, result = self.instance(kernel, rank, *arguments), self.path.with_name("instance.ptx")
        done = _call("kern-translate", source, "--to-ptx", f"--target={target}", "-o", result)
        assert done.returncode == 0, f"{kernel} does not compile for {target}:\n{done.stderr}"
        return "".join(line for line in result.read_text().splitlines(True) if not line.lstrip().startswith(".file"))

    def assemble(self, kernel, rank, *arguments):
        key = kernel, rank, *map(_ir_type, arguments)
        if key in self._assembled:
            return
        self._assembled.add(key)
        self.ptx(kernel, rank, *arguments)
        if shutil.which("ptxas"):
            source = self.path.with_name("instance.ptx")
            done = _call("ptxas", f"-arch={PTX_TARGET}", "-O0", source, "-o", source.with_suffix(".cubin"))
            assert done.returncode == 0, f"ptxas refuses {source}:\n{done.stderr}"


class SavedModule(Module):
    """Runs a kernel from an artifact that was compiled for its device's `target`."""

    def run(self, kernel, extent, *arguments):
        source, artifact = self.ir, self.ir.with_suffix(".kern")
        instance = self.instance(kernel, 1, *arguments)
        done = _call("kern-translate", instance, "--to-artifact", f"--target={self.device.target}", "-o", artifact)
        assert done.returncode == 0, done.stderr
        self.ir = artifact
        try:
            return super().run("tested", extent, *arguments)
        finally:
            self.ir = source

    def assemble(self, *arguments):
        pass


class Device:
    def __init__(self, name, folder, target=None):
        """Kernels are compiled for the device's own target unless another is given."""
        self.name = name
        self.target = target
        self.kind, _, ordinal = name.partition(":")
        self.folder = folder
        self._numbers = itertools.count()
        if not any(line.startswith(f"{self.kind}:{ordinal or 0} (") for line in _listed_devices().splitlines()):
            pytest.fail(f"the device {name} is absent; kern-run lists:\n{_listed_devices()}", pytrace=False)

    def supports(self, feature):
        return kern.device(self.name).supports(feature)

    def plainer(self):
        """The same device with code that does without fma, and on OpenCL and Vulkan without exact division, or None."""
        if self.kind in ("opencl", "vulkan"):
            changes = "".join("-+"[self.supports(feature)] + feature for feature in ("subnormals", "float_controls"))
            return Device(self.name, self.folder, self.kind + changes)
        return Device(self.name, self.folder, "x86-64-v2") if self.kind == "cpu" else None

    def promises(self, result, *inputs):
        """Where the arrays, which are broadcast, hold only numbers that the device must handle as NumPy does."""
        kept = np.ones(result.shape, bool)
        if result.dtype in (f32, f64) and not self.supports("subnormals"):
            kept &= abs(result) != np.finfo(result.dtype).tiny  # It may be flushed before it is rounded up to that.
        for x in map(np.asarray, (result, *inputs)):
            # f16 is computed in f32, where all its values are normal.
            if x.dtype in (f32, f64) and not self.supports("subnormals"):
                kept &= ~((x != 0) & (abs(x) < np.finfo(x.dtype).tiny))
            if x.dtype.kind == "f" and not self.supports("float_controls"):
                kept &= np.isfinite(x) & (x != 0)
        return kept

    def same(self, got, want, note="", **inputs):
        """As `same`, where the device promises it. `got` may be stored in a wider type than `want`."""
        assert got.shape == want.shape, note
        kept, want = self.promises(want, *inputs.values()), want.astype(got.dtype)
        same(np.where(kept, got, want), want, note, **inputs)

    def module(self, *parts):
        """Each part is source text, or a function whose source is taken. The usual names are imported already."""
        texts = (textwrap.dedent(part if isinstance(part, str) else inspect.getsource(part)) for part in parts)
        path = self.folder / f"kernels{next(self._numbers)}.py"
        path.write_text(IMPORTS + "\n".join(texts), encoding="utf-8")
        return (SavedModule if self.target else Module)(self, path)

    def evaluate(self, expressions, dtype, *helpers, options="", **inputs):
        """Row j holds expression j, stored as `dtype`, for each element of the inputs, which it knows by keyword.

        The `helpers` are parts as for `module`; `options` is the text within the brackets of `kern.kernel()`.
        """
        (length,) = {len(values) for values in inputs.values()}
        lines = [f"@kern.kernel({options})", f"def rows(i, results, {', '.join(f'{name}_' for name in inputs)}):"]
        lines += [f"    {name} = {name}_[i]" for name in inputs]
        lines += [f"    results[{row}, i] = {expression}" for row, expression in enumerate(expressions)]
        results = np.zeros((len(expressions), length), dtype)
        self.module(*helpers, "\n".join(lines)).run("rows", length, results, *map(np.array, inputs.values()))
        return results


def mismatches(got, want):
    """Where two arrays of one type differ in their bits. All NaNs are alike."""
    if got.dtype.kind != "f":
        return got != want
    return ~((got == want) & (np.signbit(got) == np.signbit(want)) | np.isnan(got) & np.isnan(want))


def same(got, want, note="", **inputs):
    """Asserts equal shapes and bits. A failure shows the `inputs` at the first bad position of the last axis."""
    want = want if isinstance(want, np.ndarray) else np.array(want, got.dtype)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), note
    wrong = np.argwhere(mismatches(got, want))
    if len(wrong):
        at = tuple(wrong[0].tolist())
        given = "".join(f", {name} = {values[at[-1]]!r}" for name, values in inputs.items())
        pytest.fail(f"{note} at {at}{given}: got {got[at]!r}, want {want[at]!r}; {len(wrong)} of {got.size} differ")
