"""Scan on a GPU: in one pass with a look-back, or in two where a group may not wait for another.

A tile waits in shared memory, so that a compute unit is full of tiles and not of registers. Each thread owns `items`
consecutive vectors of it, an odd number, which keeps the threads in different banks without padding.
"""

import elements
import folding
import look_back
import reduce
import staging
import tuning

import kern


def _load(tile, x, begin, fold, width, vectors):
    is_plain = fold[0] is None and x.dtype is fold[3]
    convert = None if is_plain else lambda item: folding.mapped(fold, item)
    staging.load(tile, x, begin, width, vectors, convert, folding.value(fold, folding.empty(fold)))


def _sums(tile, j, size, fold, width):
    items = kern.load_vector(tile, j, width)
    return tuple(folding.wrap(fold, items[k], j + k < size) for k in range(width))


def _sum_run(tile, size, fold, width, vectors):
    first, total = kern.thread_id() * vectors * width, folding.empty(fold)
    for k in range(vectors):
        part = folding.combine_all(fold, _sums(tile, first + k * width, size, fold, width))
        total = folding.combine(fold, total, part)
    return total


def _finish(tile, out, begin, prefix, running, fold, identity, width, vectors):
    """What precedes the caller's run is `prefix`, then `running`. Small floats meet each other before the prefix."""
    is_apart = issubclass(fold[3], kern.Float)
    if not is_apart:
        running = folding.combine(fold, prefix, running)
    first = kern.thread_id() * vectors * width
    for k in range(vectors):
        results = ()
        for item in _sums(tile, first + k * width, len(out) - begin, fold, width):
            before, running = running, folding.combine(fold, running, item)
            result = running if identity is None else before
            results += (folding.value(fold, folding.combine(fold, prefix, result) if is_apart else result),)
        kern.store_vector(tile, first + k * width, results)
    if identity is not None and begin == 0 and kern.thread_id() == 0:
        tile[0] = identity
    staging.store(tile, out, begin, width, vectors)


def scan_tile(x, out, status, fold, identity, width, vectors):
    length, warps, warp, lane = kern.group_size() * vectors * width, kern.warp.count(), kern.warp.id(), kern.warp.lane()
    tile, parts = kern.shared(length, fold[3]), folding.shared(fold, warps)
    number = look_back.take_tile(status[0], 0)
    begin = number * length
    _load(tile, x, begin, fold, width, vectors)
    look_back.prefetch(x, begin, length)
    staging.wait()

    in_warp = kern.warp.scan(_sum_run(tile, len(x) - begin, fold, width, vectors), folding.operator(fold))
    if lane == kern.warp.size() - 1:
        folding.put(parts, warp, in_warp)
    kern.group.barrier()
    if warp == 0:
        part = folding.get(parts, lane) if lane < warps else folding.empty(fold)
        in_tile = kern.warp.scan(part, folding.operator(fold))
        before = look_back.prefix_of(status, number, kern.warp.shuffle(in_tile, warps - 1), fold)
        before = folding.combine(fold, before, folding.before_lane(fold, in_tile))
        if lane < warps:
            folding.put(parts, lane, before)
    kern.group.barrier()
    prefix, running = folding.get(parts, warp), folding.before_lane(fold, in_warp)
    _finish(tile, out, begin, prefix, running, fold, identity, width, vectors)


def scan_span(x, out, totals, span, fold, identity, width, vectors):
    threads, t = kern.group_size(), kern.thread_id()
    length = threads * vectors * width
    tile, parts = kern.shared(length, fold[3]), folding.shared(fold, threads)
    prefix = reduce.fold_range(totals, 0, kern.group_id(), folding.without_map(fold), 1, 1)
    first, end = elements.span_of_group(len(x), span)
    for begin in range(first, end, length):
        _load(tile, x, begin, fold, width, vectors)
        staging.wait()
        mine = _sum_run(tile, len(x) - begin, fold, width, vectors)
        folding.put(parts, t, kern.group.scan(mine, folding.operator(fold)))
        kern.group.barrier()
        running = folding.get(parts, t - 1) if t > 0 else folding.empty(fold)
        _finish(tile, out, begin, prefix, running, fold, identity, width, vectors)
        prefix = folding.combine(fold, prefix, folding.get(parts, threads - 1))
        kern.group.barrier()


def _shape(target, fold):
    size = fold[3].itemsize
    threads, vectors, groups = tuning.shape(target, "scan", size)
    width = tuning.width(target, size)
    threads, _ = tuning.fitted(target, threads, 1, 2 * width * size)
    threads, vectors = tuning.fitted(target, threads, vectors, width * size)
    return threads, width, vectors - 1 | 1, groups


def in_one_pass(target, x, out, fold, identity):
    threads, width, vectors, _ = _shape(target, fold)
    tiles = tuning.pieces(len(x), threads * vectors * width)
    status = look_back.make(target, tiles, fold[3])
    kern.dispatch_groups(scan_tile, tiles, threads, 0, x, out, status, fold, identity, width, vectors)


def in_two_passes(target, x, out, fold, identity):
    threads, width, vectors, groups = _shape(target, fold)
    count, span = tuning.spans(target, len(x), threads * vectors * width, groups)
    totals = kern.scratch(max(count - 1, 0), fold[3])
    reduce.launch(target, x, totals, span, fold, None)
    kern.dispatch_groups(scan_span, count, threads, 0, x, out, totals, span, fold, identity, width, vectors)
