"""Python's less common forms, and the less common functions of `math` and NumPy, against plain Python."""

import functools
import math
import operator

import numpy as np
import pytest

import kern
from kern import f32, i8, i64, u8

NUMBERS = np.array([3, 0, 7, 12])


@kern.kernel
def call(i, out, fn, a, b):
    for j, value in enumerate(fn(a[i], b[i])):
        out[i, j] = value


def walrus(a, b):
    total = 0
    while (a := a - 1) > 0:
        total += (c := a * b) + c
    return total, a


def total_of(first, *rest, scale=1):
    return (first + sum(rest)) * scale


def stars(a, b):
    pair = (a, b)
    head, *middle, last = (*pair, 5, *reversed(pair))
    spread = total_of(*pair, *middle, scale=2), total_of(a), max(*pair, 2), total_of(*(v * v for v in pair))
    return sum(range(*pair)), head, len(middle), middle[1], last, *spread


def generators(a, b):
    x, y = (v + a for v in (1, 2))
    squares = tuple(j * j + b for j in range(4))
    nested = sum(j * k for j in range(a) if j % 2 for k in range(b) if k != 1)
    extremes = max(NUMBERS[j] - a for j in range(4) if j != b), min([v * w for v, w in zip(NUMBERS, (a, b))])
    return x, y, squares[a % 4], nested, *extremes, math.prod(v + 1 for v in (a, b)), max(map(abs, (a, -b)))


def any_and_all_stop_early(a, b):
    return any(NUMBERS[j] > a for j in range(99)), all(NUMBERS[j + k] for j in range(50) for k in range(b + 1))


def comprehensions_have_their_own_names(a, b):
    return sum(a for a in range(b)), a, sum((lambda: j * a)() for j in (1, 2))


def zips(a, b):
    total = 0
    for v, fn, j in zip(NUMBERS, (abs, lambda x: x + a, operator.neg), range(b)):
        total = total * 10 + fn(v) + j
    for v, w in zip((a, b), (1, 2), strict=True):
        total += v * w
    return (total,)


def matching(a, b):
    for _ in range(2):
        match a, b:
            case 0, 0:
                kind = 1
            case (1 | 2) as small, other if other > small:
                kind = 10 * small + other
                break
            case _, np.int64():
                kind = 3
    else:
        kind += 100
    match "wrap":
        case None | "clamp":
            kind = undefined  # noqa: F821
    return (kind,)


def late_binding(a, b):
    get = lambda: a + later  # noqa: E731
    later = 1
    first = get()
    for _ in range(b):
        a += 2
    return first, get()


def nonlocals(a, b):
    count = 0

    def bump(by=1):
        nonlocal count
        count += by

    for j in range(a):
        bump()
        if j == b:
            bump(by=10)
    return (count,)


def logged(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs) + 1

    return wrapper


@logged
@functools.cache
def product(x, y=2):
    return x * y


TRIPLE = functools.partial(total_of, 1, scale=3)


def decorators_and_partials(a, b):
    @(lambda fn: lambda x: 2 * fn(x))
    def inner(x):
        return x + b

    return product(a), product(a, b), TRIPLE(a), TRIPLE(a, b, scale=5), inner(a)


def integer_math(a, b):
    a, b = int(a), int(b)
    combinatorics = math.comb(a + 55, b + 25) % 1000003, math.comb(a, b), math.perm(a, b), math.factorial(a)
    return math.gcd(6 * a, -4 * b), math.lcm(a, b, 4), math.isqrt(a * 10**17 + b) % 1000003, *combinatorics


def float_math(a, b):
    x, y = a / 8, b / 8
    lengths = math.hypot(3 * x, 4 * x, 12 * x), math.dist((x, 0), (4 * x, 4 * x))
    close = math.isclose(x, y, abs_tol=0.2), np.isclose(x, y)
    steps = math.ulp(x), math.ulp(np.finfo(float).max), np.spacing(-x), np.nan_to_num(x if a else -math.inf)
    smooth = np.logaddexp(x, y), np.logaddexp2(x, y), np.sinc(x)
    return *lengths, *close, *steps, *smooth, round(x, 1), np.round(x * 100, -1), np.heaviside(x - y, 0.5)


def limits(a, b):
    whole = np.iinfo(i8).min, np.iinfo(u8).max, np.iinfo(NUMBERS.dtype).bits, NUMBERS.dtype.type(2.5)
    return *whole, np.finfo(f32).eps, np.finfo(f32(a).dtype).max, np.finfo(np.float16).tiny, np.finfo(float).min


def membership(a, b):
    kinds = isinstance(None, int | None), isinstance(True, int), callable(abs), callable(a)
    return a in {1, 3}, a in [b, 2], a not in range(2, 4), type(a) is i64, +a, *kinds


def early_defaults(a, b):
    total = 0
    for j in range(a):
        scale = lambda x, j=j, *, b=b + 1: x * j + b  # noqa: E731
        j += 100
        total += scale(2) + (lambda: (lambda k=b: k)())() + scale(1, 5, b=0)
    return (total,)


def array_methods(a, b):
    m = kern.local((2, 3), f32)
    m.fill(a)
    m[1, 1:] = b
    row = NUMBERS[b:]
    reductions = m.sum(), m.min(), np.max(m), row.sum(), m.any(), m.all(), m[0].dot(m[1]), np.dot((a, b), (2, 3))
    others = m.ravel()[4], m.transpose()[2, 0], m[0, 0].astype(u8), b.item(), np.issubdtype(m.dtype, np.floating)
    return *reductions, *others, max(float("-inf"), a), f32("inf")


FUNCTIONS = [
    *(walrus, stars, generators, any_and_all_stop_early, comprehensions_have_their_own_names, zips, matching),
    *(late_binding, nonlocals, decorators_and_partials, integer_math, float_math, limits, membership),
    *(early_defaults, array_methods),
]


@pytest.mark.parametrize("fn", FUNCTIONS)
def test_agrees_with_plain_python(fn):
    a, b = np.divmod(np.arange(30), 5)
    want = np.array([fn(x, y) for x, y in zip(a, b)], float)
    out = np.zeros_like(want)
    call[len(a)](out, fn, a, b)
    np.testing.assert_allclose(out, want, rtol=1e-15 if fn is float_math else 0)


def test_an_assert_in_a_file_that_pytest_rewrites():
    @kern.kernel
    def check(i, a):
        assert a[i] < 10, f"{a[i]} is too large"

    with pytest.raises(kern.KernelError, match="12 is too large"):
        check[4](NUMBERS)


COUNT = 0


def assigns_a_global(i):
    global COUNT
    COUNT += 1


def forgets_global(i):
    COUNT += i  # noqa: F823, F841


def returns_a_value(i):
    return i


def catches(i):
    try:
        NUMBERS[i] = 3
    except IndexError:
        pass


def launches(i):
    call[1]()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (assigns_a_global, "cannot assign `COUNT`"),
        (returns_a_value, "cannot return a value"),
        (catches, "`try`"),
        (launches, "only the host can launch"),
        (lambda i: np.zeros(3), "numpy.zeros"),
        (lambda i: np.random.rand(), "`rand` has no Python source"),
        (lambda i: kern.device().zeros(3, f32), "only on the host"),
        (lambda i: math.sine(i), "`math` has no attribute `sine`; did you mean `sin"),
        (lambda i: kern.float32(i), "use kern.f32"),
        (lambda i: NUMBERS.dtype == "int64", "compared with a string"),
        (lambda i: NUMBERS[1:].fill(NUMBERS[:-1]), "may overlap"),
        (forgets_global, "`COUNT` is read before it has a value"),
        (lambda i: np.iinfo(f32).max, "integer types"),
    ],
)
def test_what_is_refused_is_named(body, cause):
    with pytest.raises(kern.CompileError, match=cause) as caught:
        kern.parallel_for(1, body)
    assert caught.value.file == __file__
