"""Sort on a CPU: all cores split the keys into buckets that fit a cache, and each bucket is then sorted by one core.

A sample decides the buckets, so that skewed keys such as floats still fill them evenly: the range of the sample is cut
into equal cells, and a table gives each cell's bucket. `items` counts the KiB of a bucket. Nothing reads the input
after the split, so the output may be the input. Keys that are already in order are only copied.
"""

import elements
import keys
import sort_bucket
import tuning

import kern

_MOST_BUCKETS = 256
_CELLS_EACH = 64
_SAMPLES_EACH = 32
_BLOCK = 256
_TURNS = 4
_GOLDEN = kern.u64(0x9E3779B97F4A7C15)
_LINE_BYTES = 64


def _cell_of(rank, low, shift, cells):
    return min((max(rank, low) - low) >> shift, kern.typeof(rank)(cells - 1))


def check_chunk(x, ordered, span, order):
    """Keys that are out of order mostly show it at once."""
    begin, end = elements.span_of_group(len(x), span)
    ordered[kern.group_id()] = sort_bucket.first_descent(x, max(begin - 1, 0), end, order) >= end


def survey(x, table, scale, ordered, buckets, order):
    """`scale` gets the lowest rank of the cells, the shift from a rank to its cell, and whether all is in order."""
    scale[2] = ordered.min()
    count, cells = min(_SAMPLES_EACH * buckets, len(x)), len(table)
    ranks = kern.shared(_SAMPLES_EACH * _MOST_BUCKETS, keys.rank_type(x))
    counts = kern.shared(_CELLS_EACH * _MOST_BUCKETS, kern.u16)
    for k in range(count):
        ranks[k] = keys.rank(x[kern.mul_hi(kern.u64(k) * _GOLDEN, kern.u64(len(x)))], order)
    low, high = ranks[:count].min(), ranks[:count].max()
    shift = sort_bucket.bit_length((kern.u64(high - low)) // kern.u64(cells))
    counts[:cells].fill(0)
    for k in range(count):
        counts[_cell_of(ranks[k], low, shift, cells)] += 1
    below = 0
    for cell in range(cells):
        table[cell] = min(below // _SAMPLES_EACH, buckets - 1)
        below += counts[cell]
    scale[0], scale[1] = low, shift


def _visit_chunk(x, table, scale, span, order, visit):
    """Calls `visit(i, buckets)` for each batch of the group's chunk. A block's cells are found first, in vectors."""
    low, shift, cells = scale[0], scale[1] & 8 * scale.itemsize - 1, kern.shared(_BLOCK, kern.u32)
    begin, end = elements.span_of_group(len(x), span)
    for first in range(begin, end, _BLOCK):
        size = min(end - first, _BLOCK)
        for j in range(size):
            cells[j] = _cell_of(keys.rank(x[first + j], order), low, shift, len(table))
        elements.in_batches(
            0, size, lambda j, count: visit(first + j, tuple(table[cells[j + k]] for k in range(count)))
        )


def count_chunk(x, table, scale, places, span, order):
    """Each turn has its own counters, so that equal keys do not wait for each other."""
    counts = kern.shared((_TURNS, _MOST_BUCKETS), kern.u32)
    counts.fill(0)

    def count(i, buckets):
        for turn, bucket in enumerate(buckets):
            counts[turn % _TURNS, bucket] += 1

    if not scale[2]:
        _visit_chunk(x, table, scale, span, order, count)
    buckets = len(places) // kern.group_count()
    for bucket in range(buckets):
        places[kern.group_id() * buckets + bucket] = counts[:, bucket].sum()


def place_chunks(places, starts):
    """Turns each chunk's counts into the places of its first keys."""
    buckets, place = len(starts) - 1, 0
    for bucket in range(buckets):
        starts[bucket] = place
        for k in range(bucket, len(places), buckets):
            places[k], place = place, place + places[k]
    starts[buckets] = place


def split_chunk(inputs, spares, outputs, table, scale, places, span, order):
    if scale[2]:  # Every bucket is empty.
        begin, end = elements.span_of_group(len(inputs[0]), span)
        for k in kern.unroll(range(len(inputs))):
            for i in range(begin, end):
                outputs[k][i] = inputs[k][i]
        return
    following = kern.shared(_MOST_BUCKETS, kern.i64)
    buckets = len(places) // kern.group_count()
    for bucket in range(buckets):
        following[bucket] = places[kern.group_id() * buckets + bucket]

    def move(i, buckets):
        for place in sort_bucket.move_batch(inputs, spares, i, buckets, following):
            # The hardware does not follow so many streams.
            for spare in spares:
                kern.prefetch(spare, place + _LINE_BYTES // spare.itemsize)

    _visit_chunk(inputs[0], table, scale, span, order, move)


def run(target, inputs, spares, outputs, order):
    x = inputs[0]
    size = keys.entry_bytes(inputs)
    _, items, groups = tuning.shape(target, "sort", size)
    cached = max(items * 1024 // size, 64)
    buckets = min(len(x) // max(cached // 64, _SAMPLES_EACH) + 1, _MOST_BUCKETS)
    chunks, span = tuning.spans(target, len(x), 1, groups)
    table = kern.scratch(_CELLS_EACH * buckets, kern.u8)
    scale = kern.scratch(3, keys.rank_type(x))
    ordered = kern.scratch(chunks, kern.u8)
    places, starts = kern.scratch(chunks * buckets, kern.i64), kern.scratch(buckets + 1, kern.i64)
    if chunks > 0:
        kern.dispatch_groups(check_chunk, chunks, 1, 0, x, ordered, span, order)
        kern.dispatch_groups(survey, 1, 1, 0, x, table, scale, ordered, buckets, order)
        kern.dispatch_groups(count_chunk, chunks, 1, 0, x, table, scale, places, span, order)
        kern.dispatch_groups(place_chunks, 1, 1, 0, places, starts)
        kern.dispatch_groups(split_chunk, chunks, 1, 0, inputs, spares, outputs, table, scale, places, span, order)
        kern.dispatch_groups(sort_bucket.sort_bucket, buckets, 1, 0, spares, outputs, starts, cached, order)
