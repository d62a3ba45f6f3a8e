"""Math functions: accuracy over the whole range, special values, exact functions, and fast_math.

Most tests also run compiled for a target without fma, which takes the library's other paths.
"""

import math
import subprocess

import numpy as np
import pytest

import kern
from harness import FLOATS, INTEGERS, WORST_ESTIMATES, f32, f64, i64, same, short_name
from kern._translate.files import bundle_library
from samples import FAMILIES, operand_pairs, pairs_with_powers, reference, ulp_errors, whole_range


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def within_4_ulp(got, exact, name, **inputs):
    errors = ulp_errors(name, got, exact, inputs["x"])
    at = errors.argmax()
    given = ", ".join(repr(x[at]) for x in inputs.values())
    assert errors[at] <= 4, f"{name}({given}) is {got[at]!r}, {errors[at]:.1f} ulp from {exact[at]!r}"


def check(devices, names, dtype, **inputs):
    exact = [reference(name, *inputs.values()) for name in names]
    for device in devices:
        rows = device.evaluate([f"kern.{name}({', '.join(inputs)})" for name in names], dtype, **inputs)
        for name, got, want in zip(names, rows, exact):
            kept = device.promises(want.astype(dtype), *inputs.values())
            within_4_ulp(got[kept], want[kept], name, **{key: x[kept] for key, x in inputs.items()})


each_float = pytest.mark.parametrize("dtype", FLOATS, ids=short_name)


@each_float
@pytest.mark.parametrize("family", FAMILIES)
def test_functions_of_one_argument(devices, family, dtype):
    """A family shares a kernel, since starting the tools takes most of the time."""
    check(devices, FAMILIES[family].split(), dtype, x=whole_range(dtype))


@pytest.mark.parametrize("dtype", [f32, f64], ids=short_name)
def test_functions_from_the_worst_estimates(devices, dtype, tmp_path, monkeypatch):
    if devices[0].kind not in ("opencl", "vulkan"):
        pytest.skip("its division is exact")
    (tmp_path / "estimates.py").write_text(WORST_ESTIMATES.read_text())
    for name, text in bundle_library([tmp_path / "estimates.py"]).items():
        (tmp_path / f"{name}.mlir").write_text(text)
    monkeypatch.setenv("KERN_LIBRARY_DIR", str(tmp_path))
    x = whole_range(dtype)
    check(devices, "sinh cosh asinh acosh atanh log log1p erfc lgamma".split(), dtype, x=x)
    check(devices, ["pow"], dtype, x=abs(x), y=(math.log(np.finfo(dtype).max) / np.log(abs(x)) * 0.99).astype(dtype))


@each_float
def test_functions_of_two_arguments(devices, dtype):
    x, y = pairs_with_powers(dtype)
    check(devices, ["pow", "atan2", "hypot"], dtype, x=x, y=y)


@pytest.mark.parametrize("dtype", [f32, f64], ids=short_name)
def test_sine_and_cosine_stay_within_one(devices, dtype):
    x = (np.arange(40)[:, None] * (np.pi / 2) + np.linspace(-1e-3, 1e-3, 5001)).ravel().astype(dtype)
    for device in devices:
        assert abs(device.evaluate(["kern.sin(x)", "kern.cos(x)"], dtype, x=x)).max() == 1


@pytest.mark.parametrize("dtype", [f32, f64], ids=short_name)
def test_whole_results_are_exact(devices, dtype):
    """4 ulp would allow 10 ** 2 to be 99.99999, which `int` then makes 99."""
    n = np.arange(11)
    inputs = {"n": n, "two": 2**n, "ten": 10**n, "cube": (23 * n) ** 3}
    want = {"kern.pow(10, n)": 10**n, "kern.pow(3, n)": 3**n, "kern.pow(two, 1)": 2**n, "kern.exp2(n)": 2**n}
    want |= {"kern.log2(two)": n, "kern.log10(ten)": n, "kern.gamma(n + 1)": [*map(math.factorial, n)]}
    want |= {"kern.cos(0 * n)": n**0, "kern.exp(0 * n)": n**0, "kern.cbrt(cube)": 23 * n}
    for device in devices:
        got = device.evaluate([*want], dtype, **{name: x.astype(dtype) for name, x in inputs.items()})
        same(got, np.array([*want.values()], dtype), n=n)


@each_float
def test_remainders_are_exact(devices, dtype):
    x, y = operand_pairs(dtype)
    want = np.array([x // y, x % y, np.fmod(x, y), reference("ieee_remainder", x, y).astype(dtype)])
    for device in devices:
        got = device.evaluate(["x // y", "x % y", "kern.fmod(x, y)", "kern.ieee_remainder(x, y)"], dtype, x=x, y=y)
        device.same(got, want, x=x, y=y)


@each_float
def test_neighbours_and_extremes(dev, dtype):
    x, y = operand_pairs(dtype)
    zeros = (x == 0) & (y == 0)  # NumPy leaves their order open.
    want = [
        np.where(x == y, y, np.nextafter(x, y)),
        np.where(zeros, -(-x - y), np.fmin(x, y)),
        np.where(zeros, x + y, np.fmax(x, y)),
    ]
    got = dev.evaluate(["kern.nextafter(x, y)", "kern.fmin(x, y)", "kern.fmax(x, y)"], dtype, x=x, y=y)
    dev.same(got, np.array(want), x=x, y=y)


@each_float
def test_taking_floats_apart(dev, dtype):
    x = whole_range(dtype, 200)
    reach = 3 * np.finfo(dtype).maxexp
    n = np.random.default_rng(3).integers(-reach, reach, len(x))
    n[::7], n[1::7] = np.iinfo(i64).min, np.iinfo(i64).max
    want = {
        "kern.isnan(x)": np.isnan(x),
        "kern.isinf(x)": np.isinf(x),
        "kern.isfinite(x)": np.isfinite(x),
        "kern.signbit(x)": np.signbit(x),
        "kern.frexp(x)[0]": np.frexp(x)[0],
        "kern.frexp(x)[1]": np.where(np.isfinite(x), np.frexp(x)[1], 0),
        "kern.modf(x)[0]": np.modf(x)[0],
        "kern.modf(x)[1]": np.modf(x)[1],
        "kern.ldexp(x, n)": np.ldexp(x.astype(np.longdouble), n.clip(-9999, 9999)),
    }
    for got, (text, values) in zip(dev.evaluate([*want], dtype, x=x, n=n), want.items()):
        dev.same(got, values.astype(dtype), text, x=x, n=n)


@pytest.mark.parametrize("dtype", INTEGERS, ids=short_name)
def test_integer_powers_and_extremes(dev, dtype):
    info = np.iinfo(dtype)
    values = [v for v in (info.min, -3, -2, -1, 0, 1, 2, 3, 7, 10, 63, info.max - 1, info.max) if v >= info.min]
    pairs = [(x, y) for x in values for y in values]
    powers = [pow(x, y, 2**info.bits) if y >= 0 else x ** (y % 2) % 2**info.bits * (abs(x) == 1) for x, y in pairs]
    x, y = np.array(pairs, dtype).T
    want = np.array([np.array(powers, np.uint64).astype(dtype), np.minimum(x, y), np.maximum(x, y)])
    same(dev.evaluate(["x ** y", "kern.fmin(x, y)", "kern.fmax(x, y)"], dtype, x=x, y=y), want, x=x, y=y)


def test_fast_math_stays_close(devices):
    rng = np.random.default_rng(4)
    x, p = rng.uniform(-10, 10, 4000).astype(f32), (2.0 ** rng.uniform(-8, 8, 4000)).astype(f32)
    calls = {f"kern.{name}(x)": (name, x) for name in ("sin", "cos", "tanh", "exp", "exp2")}
    calls |= {f"kern.{name}(p)": (name, p) for name in ("log", "log2", "log10", "sqrt", "rsqrt")}
    calls |= {"kern.tan(x / 8)": ("tan", x / 8), "p ** (x / 2)": ("pow", p, x / 2), "x / p": ("divide", x, p)}
    for device in devices:
        rows = device.evaluate([*calls], f32, options="fast_math=True", x=x, p=p)
        for (text, call), got in zip(calls.items(), rows):
            # NVIDIA's sine and logarithm bound their absolute error, and its tanh has 11 bits.
            absolute = 1e-5 if call[0] in ("sin", "cos", "tan") or "log" in call[0] else 0
            relative = 1e-3 if (device.kind, call[0]) == ("cuda", "tanh") else 2e-5
            np.testing.assert_allclose(got, reference(*call).astype(f64), relative, absolute, err_msg=text)


def test_fast_math_keeps_the_limits(devices):
    x = np.array([-np.inf, -1e30, -200, 200, 1e30, np.inf], f32)
    p = np.array([0, np.inf, -1, 0, np.inf, -1], f32)
    want = {"kern.exp(x)": np.exp(x), "kern.exp2(x)": np.exp2(x), "kern.tanh(x)": np.sign(x), "kern.log(p)": np.log(p)}
    want |= {"kern.pow(2, x)": np.exp2(x), "kern.pow(p, 0 * p + 3) < 0": p < 0}
    for device in devices:
        got = device.evaluate([*want], f32, options="fast_math=True", x=x, p=p)
        device.same(got, np.array([*want.values()], f32), x=x, p=p)


def ptx(dev, expression, options="", target="sm_90"):
    module = dev.module(f"@kern.kernel({options})\ndef k(i, a):\n    x = a[i]\n    a[i] = {expression}")
    return module.ptx("k", 1, np.zeros(1, f32), target=target)


def test_hardware_tanh_needs_fast_math_and_sm_75(dev):
    assert "tanh.approx" in ptx(dev, "kern.tanh(x)", "fast_math=True", "sm_75")
    assert "tanh.approx" not in ptx(dev, "kern.tanh(x)", "fast_math=True", "sm_70")
    assert "tanh.approx" not in ptx(dev, "kern.tanh(x)")


def test_fast_math_picks_hardware_instructions(dev):
    expression = "kern.sin(x) + kern.cos(x) / kern.exp(x) + kern.log(x) * kern.rsqrt(x) + kern.sqrt(x)"
    text = ptx(dev, expression, "fast_math=True")
    assert [name for name in "sin cos div ex2 lg2 rsqrt sqrt".split() if f"\t{name}.approx" not in text] == []


def test_f32_functions_use_no_f64(dev):
    calls = [f"kern.{name}(x)" for family in FAMILIES.values() for name in family.split()]
    calls += [f"kern.{name}(x, a[0])" for name in "pow atan2 hypot fmod ieee_remainder floordiv nextafter".split()]
    assert ".f64" not in ptx(dev, " + ".join(calls))
    command = ["kern-translate", dev.folder / "instance.mlir", "--to-llvm", "--target=x86-64-v3"]
    assert "double" not in subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_a_folder_replaces_entries_of_the_library(dev, tmp_path, monkeypatch):
    if dev.kind == "debug":
        pytest.skip("the debug device uses the host's libm")
    (tmp_path / "gamma_functions.gamma.mlir").write_text("kern.func @gamma_functions.gamma(%x) { kern.return %x }")
    monkeypatch.setenv("KERN_LIBRARY_DIR", str(tmp_path))
    same(dev.evaluate(["kern.gamma(x)", "kern.exp2(x)"], f32, x=np.array([5], f32)), [[5], [32]])


@pytest.mark.parametrize("call", ["kern.exp(x[i])", "kern.ldexp(x[i], i - 5)"])
def test_scaling_is_one_instruction_where_there_is_one(call):
    run = kern.source(f"import kern\n@kern.kernel\ndef run(i, x):\n    x[i] = {call}")["run"]
    for target, has_it in [("x86-64-v4", True), ("x86-64-v3", False)]:
        code = run.compile(np.zeros(1, f32), target=target).code
        assert ("vscalefps" in code) == has_it and "ldexpf" not in code
