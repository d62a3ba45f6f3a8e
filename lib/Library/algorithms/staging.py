"""Moves a tile between global and shared memory, in rows that neighbouring threads read together.

A tile is shared out in equal parts among teams. A team is a warp if that is wide enough to fill a row, and otherwise
the whole group.
"""

import elements

import kern


def _team():
    """Its size, its number, and the caller's place in it."""
    if kern.warp.size() >= 32:
        return kern.warp.size(), kern.warp.id(), kern.warp.lane()
    return kern.group_size(), 0, kern.thread_id()


def _sync():
    if kern.warp.size() >= 32:
        kern.warp.barrier()
    else:
        kern.group.barrier()


def load(tile, x, begin, width, vectors, convert, padding):
    """Fills the caller's team's part of the tile with `convert` of each element, if that is not None."""
    size, team, place = _team()
    first = team * size * vectors * width
    if begin + kern.group_size() * vectors * width <= len(x):
        for k in kern.unroll(range(vectors)):
            j = first + (k * size + place) * width
            if convert is None:
                kern.copy_async(tile, j, x, begin + j, width)
            else:
                kern.store_vector(tile, j, tuple(convert(item) for item in elements.vector(x, begin + j, width)))
    else:
        for j in range(first + place, first + size * vectors * width, size):
            if begin + j < len(x):
                tile[j] = x[begin + j] if convert is None else convert(x[begin + j])
            else:
                tile[j] = padding


def wait():
    """After it, a team may use its part."""
    kern.wait_copies()
    _sync()


def store(tile, out, begin, width, vectors):
    _sync()
    size, team, place = _team()
    first = team * size * vectors * width
    if begin + kern.group_size() * vectors * width <= len(out):
        for k in kern.unroll(range(vectors)):
            j = first + (k * size + place) * width
            kern.store_vector(out, begin + j, kern.load_vector(tile, j, width))
    else:
        for j in range(first + place, min(first + size * vectors * width, len(out) - begin), size):
            out[begin + j] = tile[j]
