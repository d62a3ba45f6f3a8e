"""Reads the elements of a view of any rank, in C order."""

import kern

_BATCH = 4


def at(x, i):
    if x.ndim == 1:
        return x[i]
    inner = x[0].size
    return at(x[i // inner], i % inner)


def vector(x, i, width):
    if x.ndim == 1 and width > 1:
        return kern.load_vector(x, i, width)
    return tuple(at(x, i + k) for k in range(width))


def span_of_group(n, span):
    begin = kern.group_id() * span
    return begin, min(begin + span, n)


def visit_span(x, span, width, loads, visit):
    """The threads share out the group's span, in any order. Each has `loads` vectors in flight.

    `visit` takes an element and the number of its vector.
    """
    begin, end = span_of_group(x.size, span)
    t, row = kern.thread_id(), kern.group_size() * width
    tiles = (end - begin) // (row * loads)
    for k in range(tiles):
        first = begin + k * row * loads + t * width
        for turn, items in tuple((j, vector(x, first + j * row, width)) for j in range(loads)):
            for item in items:
                visit(item, turn)
    for i in range(begin + tiles * row * loads + t, end, kern.group_size()):
        visit(at(x, i), 0)


def in_batches(begin, end, visit):
    """Calls `visit(first, count)` over the range, with a count that is known at compile time."""
    batches = (end - begin) // _BATCH
    for k in range(batches):
        visit(begin + k * _BATCH, _BATCH)
    for i in range(begin + batches * _BATCH, end):
        visit(i, 1)


def unsigned(size):
    """The unsigned type of that many bytes."""
    return kern.u8 if size == 1 else kern.u16 if size == 2 else kern.u32 if size == 4 else kern.u64


def zero(dtype):
    return kern.local(1, dtype)[0]
