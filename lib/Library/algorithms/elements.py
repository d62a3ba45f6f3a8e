"""Reads the elements of a view of any rank, in C order."""

import kern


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
    """The threads share out the group's span, in any order. Each has `loads` vectors in flight."""
    begin, end = span_of_group(x.size, span)
    t, row = kern.thread_id(), kern.group_size() * width
    tiles = (end - begin) // (row * loads)
    for k in range(tiles):
        first = begin + k * row * loads + t * width
        for items in tuple(vector(x, first + j * row, width) for j in range(loads)):
            for item in items:
                visit(item)
    for i in range(begin + tiles * row * loads + t, end, kern.group_size()):
        visit(at(x, i))


def unsigned(size):
    """The unsigned type of that many bytes."""
    return kern.u8 if size == 1 else kern.u16 if size == 2 else kern.u32 if size == 4 else kern.u64


def zero(dtype):
    return kern.local(1, dtype)[0]
