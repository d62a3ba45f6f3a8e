"""How the groups of a single pass learn what precedes their tiles. It needs forward progress.

Tiles are handed out by ticket, so a tile waits only for groups that are running. They form batches of one for each
lane, and one round trip reads the earlier tiles of the batch and a warp's worth of earlier batches. A batch is summed
as a fixed tree, and batches strictly from left to right, so the bits do not depend on how far back a finished prefix is
found.

Each cell is written once. A number shares a word with its flag, 32 bits at a time, so that relaxed atomics do. A struct
is released by a flag of its own.
"""

import elements
import folding
import tuning

import kern

_READY = 1 << 32
_LINE_BYTES = 128
# How far ahead of its tile a group prefetches. Loads then take an even time, so a tile seldom waits for a straggler.
_AHEAD_BYTES = 4 << 20


def _is_packed(dtype):
    return issubclass(dtype, kern.Number | bool)


def make(target, tiles, dtype):
    """The ticket, the flags and the values. The cells are the tiles' totals, then two for each batch."""
    ticket, count = kern.scratch(1, kern.u32, zeroed=True), tiles + 2 * tuning.pieces(tiles, target[3])
    if _is_packed(dtype):
        return ticket, kern.scratch(count * tuning.pieces(dtype.itemsize, 4), kern.u64, zeroed=True), None
    return ticket, kern.scratch(count, kern.u32, zeroed=True), kern.scratch(count, dtype)


def take_tile(tickets, which):
    """The whole group calls it."""
    taken = kern.shared(1, kern.u32)
    if kern.thread_id() == 0:
        taken[0] = kern.atomic.add(tickets, which, 1)
    kern.group.barrier()
    return int(taken[0])


def prefetch(x, begin, length):
    step = max(_LINE_BYTES // x.itemsize, 1)
    for j in range(kern.thread_id() * step, length, kern.group_size() * step):
        kern.prefetch(x, begin + _AHEAD_BYTES // x.itemsize + j)


def _put(status, cell, v):
    _, flags, values = status
    if values is not None:
        values[cell] = v
        kern.atomic.store(flags, cell, 1, order="release")
        return
    bits = kern.u64(v if isinstance(v, bool) else kern.bitcast(v, elements.unsigned(v.itemsize)))
    words = tuning.pieces(v.itemsize, 4)
    for k in kern.unroll(range(words)):
        kern.atomic.store(flags, cell * words + k, _READY | bits >> 32 * k & _READY - 1)


def _poll(status, cell, dtype):
    """Whether the cell is written, and if so its value."""
    _, flags, values = status
    if values is not None:
        is_ready = kern.atomic.load(flags, cell, order="acquire") != 0
        return is_ready, values[cell] if is_ready else elements.zero(dtype)
    if dtype.itemsize == 8:
        low, high = kern.atomic.load(flags, 2 * cell), kern.atomic.load(flags, 2 * cell + 1)
        return low & high >= _READY, kern.bitcast(high << 32 | low & _READY - 1, dtype)
    word = kern.atomic.load(flags, cell)
    bits = elements.unsigned(dtype.itemsize)(word)
    return word >= _READY, bits != 0 if dtype is bool else kern.bitcast(bits, dtype)


def prefix_of(status, tile, total, fold):
    """Publishes the tile's total, and gives the sum of all earlier tiles. One warp calls it."""
    size, lane, dtype = kern.warp.size(), kern.warp.lane(), fold[3]
    batch, place, batch_cells = tile // size, tile % size, kern.group_count()
    watched, closes_batch = batch - size + lane, place == size - 1 and lane == 0
    if lane == 0:
        _put(status, tile, folding.value(fold, total))

    near, has_tile, knows_near = folding.empty(fold), lane >= place, False
    far, has_total, has_prefix = folding.empty(fold), False, watched < 0
    while True:
        if not has_tile:
            has_tile, v = _poll(status, batch * size + lane, dtype)
            near = folding.wrap(fold, v)
        if not has_prefix:
            has_total, own = _poll(status, batch_cells + 2 * watched, dtype)
            has_prefix, whole = _poll(status, batch_cells + 2 * watched + 1, dtype)
            far = folding.wrap(fold, whole if has_prefix else own)
        if not knows_near and kern.warp.all(has_tile):
            near, knows_near = kern.warp.reduce(near, folding.operator(fold)), True
            total = folding.combine(fold, near, total)
            if closes_batch:
                _put(status, batch_cells + 2 * batch, folding.value(fold, total))
        # A prefix serves once no batch after it is missing.
        prefixes, missing = kern.warp.ballot(has_prefix), kern.warp.ballot(not (has_prefix or has_total))
        if knows_near and prefixes > missing:
            break

    newest = 63 - int(kern.clz(prefixes))
    before = kern.warp.shuffle(far, newest)
    for later in range(newest + 1, size):
        before = folding.combine(fold, before, kern.warp.shuffle(far, later))
    if closes_batch:
        _put(status, batch_cells + 2 * batch + 1, folding.value(fold, folding.combine(fold, before, total)))
    return folding.combine(fold, before, near)
