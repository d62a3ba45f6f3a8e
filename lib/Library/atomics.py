"""The atomics on floats that a target has no instruction for."""

import kern


def _bits(x):
    return kern.bitcast(x, kern.u32 if isinstance(x, kern.f32) else kern.u64)


def combine(cell, op, v, order, scope):
    """An element that would keep its bits, as it soon does under `min`, is only read, unless the write must release."""
    old = kern.atomic.load(cell, (), order=order, scope=scope)
    while True:
        new = op(old, v)
        if order in ("relaxed", "acquire") and _bits(new) == _bits(old):
            return old
        seen = kern.atomic.compare_exchange(cell, (), old, new, order=order, scope=scope)
        if _bits(seen) == _bits(old):
            return old
        old = seen
