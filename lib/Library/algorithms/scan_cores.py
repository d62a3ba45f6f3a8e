"""Scan on a CPU, with the memory traffic of a copy.

A core sums a tile that fits its cache, learns what precedes it, and scans it from the cache. Meanwhile it prefetches
its next tile, so that reading overlaps writing. Named operators run in the lanes of a warp, and a user's in one thread.
"""

import folding
import reduce
import relay
import tuning

import kern


def _scan_row(fold, v, is_exclusive):
    """Gives the caller's prefix within the row, and the row's total.

    Blocks of lanes double in size, each taking the total of the one before it. Unlike a shift of all lanes, that seldom
    crosses the halves of a register. The total stays in a register too, since every lane seems to ask for its own.
    """
    lane, last = kern.warp.lane(), kern.warp.size() - 1
    for step in (1, 2, 4, 8, 16):
        if step <= last:
            before = kern.warp.shuffle(v, lane & -2 * step | step - 1)
            v = folding.combine(fold, kern.where(lane & step != 0, before, folding.empty(fold)), v)
    return folding.before_lane(fold, v) if is_exclusive else v, kern.warp.shuffle(v, lane | last)


def _scan_tile(x, out, begin, end, ahead, prefix, streams, fold, is_exclusive):
    lanes, lane = kern.group_size(), kern.thread_id()
    # Small floats meet each other before they meet the prefix.
    is_apart = issubclass(fold[3], kern.Float)
    running = folding.empty(fold) if is_apart else prefix

    def result(within):
        before = folding.combine(fold, prefix, running) if is_apart else running
        return folding.value(fold, folding.combine(fold, before, within))

    rows = (end - begin) // lanes
    for row in range(rows):
        first = begin + row * lanes
        relay.prefetch(x, first + ahead, lanes)
        within, total = _scan_row(fold, folding.lift(fold, x[first + lane]), is_exclusive)
        relay.store(out, first + lane, result(within), lanes > 1 and streams)
        running = folding.combine(fold, running, total)
    if lanes > 1:
        i = begin + rows * lanes + lane
        within, _ = _scan_row(fold, folding.lift(fold, x[i]) if i < end else folding.empty(fold), is_exclusive)
        if i < end:
            out[i] = result(within)


def scan_tiles(x, out, baton, fold, identity, length, loads):
    tiles, streams = len(baton[1]), len(out) * out.itemsize >= relay.STREAMING_BYTES
    prefix, known, tile = folding.empty(fold), 0, relay.take_tile(baton)
    while tile < tiles:
        begin, end = tile * length, min((tile + 1) * length, len(x))
        if tile < tiles - 1:
            relay.publish(baton, tile, folding.value(fold, reduce.fold_range(x, begin, end, fold, 1, loads)))
        following = relay.take_tile(baton)
        prefix, known = relay.catch_up(baton, fold, prefix, known, tile), tile
        _scan_tile(x, out, begin, end, (following - tile) * length, prefix, streams, fold, identity is not None)
        if identity is not None and tile == 0 and kern.thread_id() == 0:
            out[0] = identity
        tile = following


def run(target, x, out, fold, identity):
    threads, _, loads, _ = reduce.shape(target, x, fold)
    length = relay.tile_length(tuning.shape(target, "scan", x.itemsize)[1], x.itemsize)
    length = max(length, 256 * tuning.pieces(fold[3].itemsize, x.itemsize))
    tiles = tuning.pieces(len(x), length)
    baton = relay.make(tiles, fold[3])
    kern.dispatch_groups(scan_tiles, relay.cores_for(tiles), threads, 0, x, out, baton, fold, identity, length, loads)
