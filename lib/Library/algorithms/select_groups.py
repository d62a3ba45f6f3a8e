"""Select on a GPU: in one pass with a look-back, or in two where a group may not wait for another.

`items` counts the vectors of a tile that each thread loads.
"""

import combiners
import elements
import folding
import look_back
import staging
import tuning

import kern

# Rows that a warp reads before it packs them.
_BATCH = 4


def _pack(tiles, first, length, begin, n, keep):
    """Packs the warp's part of the first tile in place, and the rest into a second if there is one. `n` is None if all
    of the part is real. Gives the number kept.
    """
    size, lane = kern.warp.size(), kern.warp.lane()
    batch, below, kept = _BATCH if length // size % _BATCH == 0 else 1, (kern.u64(1) << lane) - 1, kern.i32(0)
    for row in range(0, length, batch * size):
        items = tuple(tiles[0][first + row + k * size + lane] for k in range(batch))
        kern.warp.barrier()
        for k in kern.unroll(range(batch)):
            j = row + k * size + lane
            yes = (n is None or begin + first + j < n) and keep(items[k], begin + first + j)
            votes = kern.warp.ballot(yes)
            place = kept + kern.i32(kern.popcount(votes & below))
            if yes:
                tiles[0][first + place] = items[k]
            elif len(tiles) == 2:
                tiles[1][first + j - place] = items[k]
            kept += kern.i32(kern.popcount(votes))
    return kept


def _copy_out(tile, first, size, out, start):
    """The warp's stores are aligned to the lines of the output."""
    for j in range(kern.warp.lane() - start % kern.warp.size(), size, kern.warp.size()):
        if j >= 0:
            out[start + j] = tile[first + j]


def select_tile(x, parts, count, status, keep, width, vectors):
    warps, warp, lane = kern.warp.count(), kern.warp.id(), kern.warp.lane()
    part = kern.warp.size() * vectors * width
    tiles = tuple(kern.shared(warps * part, x.dtype) for _ in range(len(parts)))
    counts, starts = kern.shared(warps, kern.i32), kern.shared(warps, kern.i64)
    number = look_back.take_tile(status[0], 0)
    begin, first = number * warps * part, warp * part
    staging.load(tiles[0], x, begin, width, vectors, None, elements.zero(x.dtype))
    look_back.prefetch(x, begin, warps * part)
    staging.wait()

    if begin + warps * part <= len(x):
        kept = _pack(tiles, first, part, begin, None, keep)
    else:
        kept = _pack(tiles, first, part, begin, len(x), keep)
    if lane == 0:
        counts[warp] = kept
    kern.group.barrier()
    if warp == 0:
        own = counts[lane] if lane < warps else kern.i32(0)
        in_tile = kern.warp.scan(own, combiners.by_add)
        total = int(kern.warp.shuffle(in_tile, warps - 1))
        before = look_back.prefix_of(status, number, total, folding.COUNTING)
        if lane < warps:
            starts[lane] = before + in_tile - own
        if lane == 0 and number == kern.group_count() - 1:
            count[0] = before + total
    kern.group.barrier()
    _copy_out(tiles[0], first, kept, parts[0], starts[warp])
    if len(parts) == 2:
        rest = min(part, len(x) - begin - first) - kept
        _copy_out(tiles[1], first, rest, parts[1], begin + first - starts[warp])


def count_span(x, counts, span, keep):
    begin, end = elements.span_of_group(len(x), span)
    kept = kern.i32(0)
    for i in range(begin + kern.thread_id(), end, kern.group_size()):
        kept += kern.i32(keep(x[i], i))
    kept = kern.group.reduce(kept, combiners.by_add)
    if kern.thread_id() == 0:
        counts[kern.group_id()] = kept


def select_span(x, parts, count, counts, span, keep, run):
    """Each thread tests a run of 32 elements at most, and keeps the answers as bits."""
    threads, t = kern.group_size(), kern.thread_id()
    ends = kern.shared(threads, kern.i32)
    before = kern.group.reduce(sum(counts[g] for g in range(t, kern.group_id(), threads)), combiners.by_add)
    first, end = elements.span_of_group(len(x), span)
    for begin in range(first, end, threads * run):
        mine = begin + t * run
        size, votes = min(end - mine, run), kern.u32(0)
        for k in range(size):
            votes |= kern.u32(keep(x[mine + k], mine + k)) << k
        own = kern.i32(kern.popcount(votes))
        ends[t] = kern.group.scan(own, combiners.by_add)
        place = before + ends[t] - own
        for k in range(size):
            if votes >> k & 1:
                parts[0][place] = x[mine + k]
                place += 1
            elif len(parts) == 2:
                # A test that answers differently the second time must not lead outside.
                parts[1][max(mine + k - place, 0)] = x[mine + k]
        kern.group.barrier()
        before += ends[threads - 1]
    if t == 0 and end == len(x):
        count[0] = before


def in_one_pass(target, x, parts, count, keep):
    threads, vectors, _ = tuning.shape(target, "select", x.itemsize)
    width = tuning.width(target, x.itemsize)
    threads, vectors = tuning.fitted(target, threads, vectors, len(parts) * width * x.itemsize)
    tiles = tuning.pieces(len(x), threads * vectors * width)
    status = look_back.make(target, tiles, kern.i64)
    kern.dispatch_groups(select_tile, tiles, threads, 0, x, parts, count, status, keep, width, vectors)


def in_two_passes(target, x, parts, count, keep):
    threads, vectors, groups = tuning.shape(target, "select", x.itemsize)
    run = min(vectors * tuning.width(target, x.itemsize), 32)
    spans, span = tuning.spans(target, len(x), threads * run, groups)
    counts = kern.scratch(max(spans - 1, 0), kern.i32)
    kern.dispatch_groups(count_span, len(counts), threads, 0, x, counts, span, keep)
    kern.dispatch_groups(select_span, spans, threads, 0, x, parts, count, counts, span, keep, run)
