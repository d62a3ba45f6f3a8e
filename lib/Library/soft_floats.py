"""Division and fma in integers alone, for the rare operands that rounded.py leaves. They are short, not fast.

Subnormal operands and results are exact here, whatever the hardware does with them.
"""

import math

from floats import bits, exponent_bias, fraction_width, from_bits, word_width

import kern
from kern import i32


def magnitude(x):
    return bits(x) << 1 >> 1


def infinity(x):
    return bits(kern.typeof(x)(math.inf))


def is_ordinary(x):
    """Finite, and not zero."""
    return magnitude(x) - 1 < infinity(x) - 1


def unpack(x):
    """n and e with |x| = n * 2^e. The top two bits of n are 0 and 1, unless x is zero."""
    field = max(magnitude(x) >> fraction_width(x), 1)
    n = magnitude(x) - ((field - 1) << fraction_width(x))
    shift = kern.clz(n) - 1
    return n << shift, i32(field - shift) - (exponent_bias(x) + fraction_width(x))


def pack(n, e, sign):
    """The float nearest to n * 2^e, with the sign of `sign`. n is as `unpack` gives it, and odd if bits were lost."""
    word, width = kern.typeof(n), i32(word_width(sign))
    field = e + (exponent_bias(sign) + width - 2)
    kept = min(max(field, 1), 2 * exponent_bias(sign) + 1)
    shift = word(max(kept - field, 0) + (width - 2 - fraction_width(sign)))
    rounded = (n + ((word(1) << (shift - 1)) - 1) + (n >> shift & 1)) >> shift
    result = min((word(kept - 1) << fraction_width(sign)) + kern.where(shift < word(width), rounded, 0), infinity(sign))
    return from_bits(result | bits(sign) ^ magnitude(sign))


def signs(x, y):
    """A float whose sign is that of x * y."""
    return from_bits(bits(x) ^ bits(y))


@kern.outline
def soft_divide(x, y):
    if not (is_ordinary(x) & is_ordinary(y)):
        a, b, top = magnitude(x), magnitude(y), infinity(x)
        limit = from_bits(kern.where(a > b, top, 0) | bits(signs(x, y)) ^ magnitude(signs(x, y)))
        return kern.where((a == b) | (max(a, b) > top), math.nan, limit)
    a, e = unpack(x)
    b, b_exponent = unpack(y)
    n = kern.typeof(a)(0)
    while n < 1 << (fraction_width(x) + 2):
        n = n + n + kern.typeof(a)(a >= b)
        a = kern.where(a >= b, a - b, a) << 1
        e -= 1
    spare = i32(word_width(x) - fraction_width(x) - 4)
    return pack(n << spare | min(a, 1), e - b_exponent + (1 - spare), signs(x, y))


def negate(high, low):
    return ~high + kern.typeof(low)(low == 0), -low


@kern.outline
def soft_fma(x, y, z):
    if not (is_ordinary(x) & is_ordinary(y) & (magnitude(z) < infinity(z))):
        return kern.where(is_ordinary(x) & is_ordinary(y), z, x * y + z)
    word, top = kern.typeof(bits(x)), i32(word_width(x) - 1)
    a, a_exponent = unpack(x)
    b, b_exponent = unpack(y)
    c, c_exponent = unpack(z)
    # Each term is two words, the exponent of the upper one's unit, and a sign. Two bits are free at the top.
    first = kern.mul_hi(a, b), a * b, a_exponent + b_exponent + (top + 1), signs(x, y)
    second = c >> 1, word(0), c_exponent + 1, z
    if (c != 0) & (second[2] > first[2]):
        first, second = second, first
    high, low, e, sign = first
    other_high, other_low, other_exponent, other_sign = second
    while (other_exponent < e) & (other_high | other_low >> 1 != 0):
        other_high, other_low = other_high >> 1, other_high << top | other_low >> 1 | other_low & 1
        other_exponent += 1
    if (bits(sign) ^ bits(other_sign)) >> top != 0:
        other_high, other_low = negate(other_high, other_low)
    low += other_low
    high += other_high + word(low < other_low)
    if high >> top != 0:
        high, low = negate(high, low)
        sign = other_sign
    if high | low == 0:
        return kern.typeof(x)(0)
    while high >> (top - 1) == 0:
        high, low = high << 1 | low >> top, low << 1
        e -= 1
    return pack(high | min(low, 1), e, sign)
