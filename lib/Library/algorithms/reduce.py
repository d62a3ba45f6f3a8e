"""Reduce, on every target: each group folds one span, and one group then folds their totals.

The spans follow from the length and the tuning table, so a float result has the same bits on every run. `items` counts
the vectors that a thread has in flight.
"""

import elements
import folding
import tuning

import kern


def _fold_vector(x, i, fold, width):
    return folding.combine_all(fold, tuple(folding.lift(fold, item) for item in elements.vector(x, i, width)))


def _fold_in_any_order(x, begin, end, fold, width, loads):
    t, row = kern.thread_id(), kern.group_size() * width
    tiles = (end - begin) // (row * loads)
    sums = tuple(folding.empty(fold) for _ in range(loads))
    # A core's prefetcher keeps more lines in flight for several streams than for one.
    step, apart = (row, tiles * row) if kern.warp.count() == 1 else (row * loads, row)
    for k in range(tiles):
        first = begin + k * step + t * width
        sums = tuple(
            folding.combine(fold, sums[j], _fold_vector(x, first + j * apart, fold, width)) for j in range(loads)
        )
    total = folding.combine_all(fold, sums)
    for i in range(begin + tiles * row * loads + t, end, kern.group_size()):
        total = folding.combine(fold, total, folding.lift(fold, elements.at(x, i)))
    return kern.group.reduce(total, folding.operator(fold))


def _fold_in_order(x, begin, end, fold, width, loads):
    run, total = width * loads, folding.empty(fold)
    for start in range(begin, end, kern.group_size() * run):
        first, mine = start + kern.thread_id() * run, folding.empty(fold)
        if first + run <= end:
            parts = tuple(_fold_vector(x, first + j * width, fold, width) for j in range(loads))
            mine = folding.combine_all(fold, parts)
        else:
            for i in range(first, end):
                mine = folding.combine(fold, mine, folding.lift(fold, elements.at(x, i)))
        total = folding.combine(fold, total, kern.group.reduce(mine, folding.operator(fold)))
    return total


def fold_range(x, begin, end, fold, width, loads):
    """The whole group calls it, and gets the sum."""
    return (_fold_in_any_order if folding.is_named(fold) else _fold_in_order)(x, begin, end, fold, width, loads)


def fold_spans(x, totals, span, fold, identity, width, loads):
    begin, end = elements.span_of_group(x.size, span)
    total = folding.value(fold, fold_range(x, begin, end, fold, width, loads))
    if kern.thread_id() == 0:
        totals[kern.group_id()] = total if identity is None or begin < end else identity


def shape(target, x, fold):
    """The threads, the width of a vector, the vectors in flight, and the groups."""
    size = max(x.itemsize, fold[3].itemsize)
    threads, loads, groups = tuning.shape(target, "reduce" if folding.is_named(fold) else "reduce in order", size)
    threads, _ = tuning.fitted(target, threads, 1, 2 * fold[3].itemsize // target[3] + 1)
    return threads, tuning.width(target, x.itemsize), loads, groups


def launch(target, x, totals, span, fold, identity):
    """Fills `totals` with the totals of the spans."""
    threads, width, loads, groups = shape(target, x, fold)
    occupancy = tuning.occupancy(groups)
    kern.dispatch_groups(fold_spans, len(totals), threads, occupancy, x, totals, span, fold, identity, width, loads)


def run(target, x, out, map, op, neutral, identity):
    fold = folding.make(map, op, neutral, out.dtype)
    threads, width, loads, groups = shape(target, x, fold)
    count, span = tuning.spans(target, x.size, threads * width * loads, groups)
    totals = kern.scratch(count, fold[3])
    launch(target, x, totals, span, fold, identity)
    launch(target, totals, out, count, folding.without_map(fold), identity)
