"""Prints lib/Library/coefficients.py. It is no part of the build: run it after changing a fit here.

    utils/run python utils/library/fit.py > lib/Library/coefficients.py

Each polynomial is a weighted minimax fit, by Remez's exchange on a grid. Its lowest coefficients carry most of the
rounding error. Where the range starts at 0, they are rounded one by one, and the others are fitted again each time.
"""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from mpmath import mp

Real = Any
Function = Callable[[Real], Real]

mp.dps = 60
PRECISION = {"F32": 24, "F64": 53}
GRID_POINTS = 400
ROUNDED_FIRST = 3


def rounded(x: Real, suffix: str) -> Real:
    with mp.workprec(PRECISION[suffix]):
        return +x


def remez(xs: list[Real], ys: list[Real], weights: list[Real], count: int) -> tuple[list[Real], Real]:
    """The coefficients, lowest first, that minimize the greatest weighted error, and that error."""
    chosen = [(2 * i + 1) * len(xs) // (2 * count + 2) for i in range(count + 1)]
    for _ in range(50):
        rows = [[xs[i] ** j for j in range(count)] + [(-1) ** k / weights[i]] for k, i in enumerate(chosen)]
        *coefficients, level = mp.lu_solve(rows, [ys[i] for i in chosen])
        errors = [(mp.polyval(coefficients[::-1], x) - y) * w for x, y, w in zip(xs, ys, weights, strict=True)]
        worst = max(map(abs, errors))
        if worst <= 1.01 * abs(level):
            return coefficients, worst
        peaks: list[int] = []
        for i, error in enumerate(errors):
            if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
                peaks.append(i)
            elif abs(error) > abs(errors[peaks[-1]]):
                peaks[-1] = i
        while len(peaks) > count + 1:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        chosen = peaks
    raise ArithmeticError("the exchange does not converge")


def show(name: str, items: Sequence[str]) -> None:
    line = f"{name} = ({', '.join(items)})"
    if len(line) > 120:
        body = textwrap.fill(", ".join(items) + ",", 120, initial_indent="    ", subsequent_indent="    ")
        line = f"{name} = (\n{body}\n)  # fmt: skip"
    print(line)


def show_floats(name: str, values: Sequence[Real]) -> None:
    suffix = name[-3:]
    numbers = [float(rounded(value, suffix)) for value in values]
    show(name, [repr(float(f"{x:.9g}") if suffix == "F32" else x) for x in numbers])


def fit(name: str, count: int, low: Real, high: Real, function: Function, weight: Function | None = None) -> None:
    """An error e in the polynomial at x makes a relative error of e * weight(x) in what the library computes."""
    low, high = mp.mpf(low), mp.mpf(high)
    xs = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / (2 * GRID_POINTS)) ** 2 for i in range(GRID_POINTS)]
    ys = [function(x) for x in xs]
    weights = [abs(weight(x) if weight else 1 / y) for x, y in zip(xs, ys, strict=True)]
    fixed: list[Real] = []
    rest, error = remez(xs, ys, weights, count)
    # Around 0 the higher powers cannot make up for a lower one.
    while low >= 0 and len(fixed) < min(ROUNDED_FIRST, count - 1):
        fixed.append(rounded(rest[0], name[-3:]))
        ys = [(y - fixed[-1]) / x for x, y in zip(xs, ys, strict=True)]
        weights = [w * x for x, w in zip(xs, weights, strict=True)]
        rest, error = remez(xs, ys, weights, count - len(fixed))
    print(f"# On [{float(low):.4g}, {float(high):.4g}], within {float(error):.1e}.")
    show_floats(name, fixed + rest)


def fit_both(name: str, counts: tuple[int, int], *arguments: Any) -> None:
    for suffix, count in zip(PRECISION, counts, strict=True):
        fit(f"{name}_{suffix}", count, *arguments)


def split(name: str, value: Real, *widths: int) -> None:
    """Positive terms whose sum is the value: one of each width in bits, and a last one of full width."""
    terms = []
    for width in widths:
        fraction, exponent = mp.frexp(value)
        terms.append(mp.ldexp(mp.floor(mp.ldexp(fraction, width)), exponent - width))
        value -= terms[-1]
    show_floats(name, [*terms, value])


def section(text: str) -> None:
    print(f"\n# {text}")


def trigonometry() -> None:
    section("pi as a sum. The short terms have exact products with an integer below 2^12, or 2^20.")
    split("PI_F32", mp.pi, 24, 24)
    split("PI_F64", mp.pi, 53, 53)
    split("SHORT_PI_F32", mp.pi, 12, 12, 12)
    split("SHORT_PI_F64", mp.pi, 33, 33, 33)

    section("Item i is 2^(8 i + 10) / (2 pi), rounded down, modulo 2^32.")
    show("TURNS_PER_RADIAN", [f"0x{int(mp.ldexp(1 / (2 * mp.pi), 8 * i + 10)) % 2**32:08X}" for i in range(24)])

    section("Item i is 2^(64 i) / (2 pi), rounded down, modulo 2^64, as a signed number.")
    with mp.workprec(1400):
        words = [(int(mp.ldexp(1 / (2 * mp.pi), 64 * i)) + 2**63) % 2**64 - 2**63 for i in range(20)]
    show("LONG_TURNS_PER_RADIAN", [f"{word:#x}".upper().replace("X", "x") for word in words])

    def sine(s: Real) -> Real:
        return (mp.sinc(mp.sqrt(s)) - 1) / s

    def sine_weight(s: Real) -> Real:
        return s / mp.sinc(mp.sqrt(s))

    section("sin(r) = r + r s P(s), where s = r^2.")
    fit("WIDE_SIN_F32", 4, 0, 1.74**2, sine, sine_weight)
    fit("SIN_F32", 3, 0, 0.83**2, sine, sine_weight)
    fit("SIN_F64", 6, 0, 0.786**2, sine, sine_weight)

    section("cos(r) = 1 + s P(s).")
    for name, count, limit in ("COS_F32", 4, 0.83), ("COS_F64", 7, 0.786):
        fit(name, count, 0, limit**2, lambda s: (mp.cos(mp.sqrt(s)) - 1) / s, lambda s: s / mp.cos(mp.sqrt(s)))

    def tangent(s: Real) -> Real:
        return mp.tan(mp.sqrt(s)) / mp.sqrt(s)

    section("tan(r) = r + r s P(s).")
    for name, count, limit in ("TAN_F32", 7, 0.83), ("TAN_F64", 14, 0.786):
        fit(name, count, 0, limit**2, lambda s: (tangent(s) - 1) / s, lambda s: s / tangent(s))


def inverse_trigonometry() -> None:
    def fit_odd(name: str, counts: tuple[int, int], limit: float, function: Function) -> None:
        def ratio(s: Real) -> Real:
            return function(mp.sqrt(s)) / mp.sqrt(s)

        section(f"{name.lower()}(x) = x + x s P(s), where s = x^2.")
        fit_both(name, counts, 0, limit**2, lambda s: (ratio(s) - 1) / s, lambda s: s / ratio(s))

    fit_odd("ASIN", (5, 12), 0.5, mp.asin)
    fit_odd("ATAN", (8, 20), 1, mp.atan)


def exponentials() -> None:
    section("Logarithms of 2 as sums. The first term has an exact product with any exponent.")
    for suffix, width in ("F32", 16), ("F64", 42):
        split(f"LN_2_{suffix}", mp.ln2, width)
        split(f"LOG10_2_{suffix}", mp.log10(2), width)

    section("e^r - 1 = r + r^2 P(r).")
    fit_both("EXP", (5, 10), -0.347, 0.347, lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r))

    section("sinh(x) = x + x s P(s), where s = x^2.")
    fit_both("SINH", (4, 7), 0, 1, lambda s: (mp.sinh(mp.sqrt(s)) / mp.sqrt(s) - 1) / s, lambda s: s)

    section("2^r - 1 = r P(r).")
    fit("FAST_EXP2_F32", 5, -0.5, 0.5, lambda r: (2**r - 1) / r)


def logarithms() -> None:
    section("log(1 + f) = f + f^2 P(f).")
    for name, count in ("LOG_F32", 8), ("FAST_LOG_F32", 6):
        fit(name, count, -0.293, 0.4143, lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / mp.log1p(f))

    def series(z: Real) -> Real:
        return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    section("log((1 + s) / (1 - s)) = 2 s + s z P(z), where z = s^2.")
    fit("LOG_F64", 7, 0, 0.1716**2, series, lambda z: z / 2)

    section("The same is 2 s + s z (2/3 + z P(z)).")
    fit_both("EXTENDED_LOG", (3, 8), 0, 0.1716**2, lambda z: (series(z) - mp.mpf(2) / 3) / z, lambda z: z**2 / 2)
    split("TWO_THIRDS_F32", mp.mpf(2) / 3, 24)
    split("TWO_THIRDS_F64", mp.mpf(2) / 3, 53)


def error_functions() -> None:
    section("erf(x) = x + x P(x^2).")
    fit_both("SMALL_ERF", (7, 12), 0, 1, lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s) - 1, lambda s: 1)

    section("erf(x) = 1 - e^P(x - 1).")
    for name, count, limit in ("LARGE_ERF_F32", 7, 3), ("LARGE_ERF_F64", 17, 5):
        fit(name, count, 0, limit, lambda t: mp.log(mp.erfc(t + 1)), lambda t: mp.erfc(t + 1) / mp.erf(t + 1))

    def exponent(q: Real) -> Real:
        x = 2 * (1 + q) / (1 - q)
        return mp.log(mp.erfc(x) * (x + 0.5)) + x * x

    section("erfc(x) = e^(P(q) - x^2) / (x + 1/2), where q = (x - 2) / (x + 2).")
    fit("ERFC_F32", 10, -0.6, 0.68, exponent, lambda q: 1)
    fit("ERFC_F64", 25, -0.6, 0.865, exponent, lambda q: 1)


def gamma_functions() -> None:
    section("1 / gamma(1 + f) = 1 + f P(f).")
    fit_both("RGAMMA", (8, 16), -0.5, 0.5, lambda f: (mp.rgamma(1 + f) - 1) / f, lambda f: f * mp.gamma(1 + f))

    section("lgamma(1 + f) = f (f - 1) P(f).")
    fit_both("LGAMMA_NEAR_1", (13, 28), -0.5, 0.5, lambda f: mp.loggamma(1 + f) / (f * (f - 1)))

    section("lgamma(2 + f) = f (f + 1) P(f).")
    fit_both("LGAMMA_NEAR_2", (9, 19), -0.5, 0.5, lambda f: mp.loggamma(2 + f) / (f * (f + 1)))

    def stirling(z: Real) -> Real:
        x = 1 / mp.sqrt(z)
        return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x

    section("lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x.")
    fit_both("STIRLING", (2, 5), 0, 1 / 64, stirling, lambda z: mp.sqrt(z) / 8)


def main() -> None:
    print('"""Written by utils/library/fit.py, which says how. Coefficients go from the lowest power up."""')
    trigonometry()
    inverse_trigonometry()
    exponentials()
    logarithms()
    error_functions()
    gamma_functions()


if __name__ == "__main__":
    main()
