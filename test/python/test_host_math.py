"""kern's numeric built-ins give the same answers in plain Python as in a kernel."""

import itertools
import math
import pickle

import numpy as np
import pytest

import kern
from kern import f16, f32, f64, i8, i32, i64, u8, u32, u64
from kern._translate.spellings import OPS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ON_INTEGERS = "and_ or_ xor not_ shl shr mul_hi popcount clz ctz".split()
ON_BOTH = "add sub mul div floordiv mod neg abs min max fmin fmax fmod".split()
EXACT = "fma sqrt floor ceil trunc rint copysign nextafter ieee_remainder isnan isinf isfinite signbit".split()
NEAR = (
    "pow sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p cbrt "
    "rsqrt hypot erf erfc gamma lgamma"
).split()


def edges(dtype):
    if dtype is bool:
        return np.array([False, True])
    if np.dtype(dtype).kind == "f":
        info = np.finfo(dtype)
        positive = np.array(
            [0, info.smallest_subnormal, 0.1, 0.5, 1, 1 + info.eps, 2.5, 3, 200.5, info.max, np.inf], dtype
        )
        return np.array([*positive, *-positive, np.nan], dtype)
    info = np.iinfo(dtype)
    return np.array([n for n in (0, 1, 2, 7, -1, -2, -7, info.bits, info.min, info.max) if n >= info.min], dtype)


def in_both(names, first, second):
    """For each name, the operands and the results of plain Python and of a kernel, whose types must agree."""
    x, y = map(np.array, zip(*itertools.product(edges(first), edges(second)), strict=True))
    calls = [f"kern.{name}({', '.join('xyx'[: OPS[f'kern.{name}']])})" for name in names]
    outs = [f"out{n}" for n in range(len(names))]
    module = kern.source(
        f"import kern\ndef results(x, y):\n    return {', '.join(calls)},\n"
        f"@kern.kernel\ndef run(i, x, y, {', '.join(outs)}):\n    r = results(x[i], y[i])\n"
        + "".join(
            f"    {out}[i] = r[{n}]; assert kern.typeof(r[{n}]) == {out}.dtype, '{names[n]}'\n"
            for n, out in enumerate(outs)
        )
    )
    host = [np.array(column) for column in zip(*map(module["results"], x, y), strict=True)]
    device = [np.zeros_like(column) for column in host]
    module["run"][len(x)](x, y, *device)
    return [(name, x, y, *results) for name, *results in zip(names, host, device, strict=True)]


def check(name, x, y, host, device, ulps=0):
    wrong = host != device
    if host.dtype.kind == "f":
        with np.errstate(all="ignore"):
            scale = np.maximum(abs(host), 1) if name == "lgamma" else abs(host)
            wrong &= ~(abs(host - device) <= ulps * np.spacing(scale))
        wrong = (wrong | (np.signbit(host) != np.signbit(device))) & ~(np.isnan(host) & np.isnan(device))
    assert not wrong.any(), f"{name}: {[*zip(x[wrong], y[wrong], host[wrong], device[wrong], strict=True)][:4]}"


@pytest.mark.parametrize("types", [(i8, i8), (u8, i8), (u32, u32), (i64, i64), (i32, u64), (bool, u8), (bool, bool)])
def test_integers(types):
    for result in in_both([*ON_INTEGERS, *ON_BOTH, "pow", "floor", "sqrt"], *types):
        check(*result)


@pytest.mark.parametrize("types", [(f16, f16), (f32, f32), (f64, f64), (f32, i64)])
def test_floats(types):
    for result in in_both([*ON_BOTH, *EXACT, *NEAR], *types):
        check(*result, ulps=5 * (result[0] in NEAR))


def test_every_op_is_compared_or_listed():
    assert {*ON_INTEGERS, *ON_BOTH, *EXACT, *NEAR, "frexp", "modf", "ldexp"} == {name[5:] for name in OPS}


@pytest.mark.parametrize(
    ("got", "want"),
    [
        (lambda: kern.frexp(f32(-12)), (f32(-0.75), i32(4))),
        (lambda: kern.modf(f16(2.5)), (f16(0.5), f16(2))),
        (lambda: kern.ldexp(f32(1.5), 2**40), f32(np.inf)),
        (lambda: kern.where(True, u8(200), i8(1)), np.int16(200)),
        (lambda: kern.where(0, (1, 2), (f32(3), 4)), (f32(3), 4)),
        (lambda: kern.bitcast(f32(2), u32), u32(0x40000000)),
        (lambda: kern.add(u8(250), 10), u8(4)),
        (lambda: kern.mul(i32(3), 0.5), f64(1.5)),
        (lambda: kern.sqrt(4), 2.0),
        (lambda: kern.log(-1.0), math.nan),
        (lambda: kern.clz(1), 63),
        # Rounding to f64 first would make a tie of this.
        (lambda: kern.fma(f32(1 + 2**-12), f32(1 + 2**-12), f32(2**-80)), f32(1 + 2**-11 + 2**-23)),
    ],
)
def test_values_and_types(got, want):
    assert repr(got()) == repr(want)


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda: kern.sin(np.zeros(3)), TypeError, "single numbers"),
        (lambda: kern.atan2(1.0), TypeError, "2 arguments"),
        (lambda: kern.popcount(f32(1)), TypeError, "takes integers"),
        (lambda: kern.add(u8(1), 300), OverflowError, "300 does not fit in u8"),
        (lambda: kern.bitcast(f32(1), i64), TypeError, "f32 and i64"),
        (lambda: kern.asm("", "", f32), kern.Error, "only inside a kernel"),
    ],
)
def test_what_a_kernel_refuses_is_refused(call, kind, text):
    with pytest.raises(kind, match=text):
        call()


def test_a_generic_helper_runs_on_the_host():
    def total(x):
        sums = kern.local(2, kern.typeof(x))
        for j in kern.unroll(range(2)):
            sums[j] += x >> j if isinstance(x, kern.Integer) else x
        return sums[0] + sums[1]

    assert [repr(total(x)) for x in (u8(6), f32(1.5), 6)] == [repr(x) for x in (u8(9), f32(3), i64(9))]
    assert pickle.loads(pickle.dumps(kern.sin)) is kern.sin


def test_the_constraints_are_classes():
    kinds = kern.Number, kern.Integer, kern.Float, kern.View
    table = [(1, "NI"), (u8(1), "NI"), (0.5, "NF"), (f16(1), "NF"), (True, ""), ("1", ""), (1j, ""), (np.ones(1), "V")]
    for value, letters in [*table, (kern.device("cpu").zeros(1, f32), "V")]:
        assert "".join(kind.__name__[0] for kind in kinds if isinstance(value, kind)) == letters
    assert issubclass(f32, kern.Float) and issubclass(kern.Float, kern.Number) and not issubclass(bool, kern.Number)
