"""The order of keys. Sorts move them as unsigned integers, so their bits are kept.

An `order` is `(dtype, descending)`. `arrays` is a tuple of the keys, and perhaps the values.
"""

import kern

_INFINITIES = (0, 0x7C00, 0x7F800000, 0, 0x7FF0000000000000)


def rank_type(x):
    return kern.u64 if x.itemsize == 8 else kern.u32


def rank(bits, order):
    """An unsigned integer of 32 or 64 bits that ascends as the keys should. It has as many bits in use as they have."""
    dtype, descending = order
    bits = rank_type(bits)(bits)
    sign = kern.typeof(bits)(1) << 8 * dtype.itemsize - 1
    ones = sign + (sign - 1)
    if issubclass(dtype, kern.Float):
        size = bits & sign - 1
        bits = kern.where(bits >= sign, sign - size, sign + size)
        bits = kern.where(size > _INFINITIES[dtype.itemsize // 2], ones, bits)
    elif dtype in (kern.i8, kern.i16, kern.i32, kern.i64):
        bits ^= sign
    return bits ^ ones if descending else bits


def has_twins(bits, order):
    """Whether it is -0 or a NaN. Only those have the rank of keys with other bits."""
    size = order[0].itemsize
    sign = kern.typeof(bits)(1) << 8 * size - 1
    return issubclass(order[0], kern.Float) and (bits == sign) | (bits & sign - 1 > _INFINITIES[size // 2])


def read(arrays, i):
    return tuple(array[i] for array in arrays)


def write(arrays, i, entry):
    for k in kern.unroll(range(len(arrays))):
        arrays[k][i] = entry[k]


def entry_bytes(arrays):
    return sum(array.itemsize for array in arrays)
