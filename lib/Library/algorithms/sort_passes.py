"""Sort where a group may not wait for another, and a warp may be one thread: two launches for each four bits.

Each thread counts the digits of its own run of `items` keys. Scanning those counters, digit by digit and thread by
thread, gives every key its place in the tile, from which neighbouring threads write neighbouring keys.
"""

import combiners
import elements
import keys
import tuning

import kern

_BITS = 4
_DIGITS = 1 << _BITS


def _digit_of(key, shift, order):
    return kern.i32(keys.rank(key, order) >> shift) & _DIGITS - 1


def _slot(k):
    """A gap after every 32 counters keeps the threads that scan them in different banks."""
    return k + (k >> 5)


def _counters():
    return kern.shared(_slot(_DIGITS * kern.group_size()), kern.i32)


def _own(digit):
    return _slot(digit * kern.group_size() + kern.thread_id())


def count_span(x, counts, span, shift, order):
    threads, t, counters = kern.group_size(), kern.thread_id(), _counters()
    for digit in range(_DIGITS):
        counters[_own(digit)] = 0
    begin, end = elements.span_of_group(len(x), span)
    for i in range(begin + t, end, threads):
        counters[_own(_digit_of(x[i], shift, order))] += 1
    kern.group.barrier()
    for digit in range(t, _DIGITS, threads):
        counts[kern.group_id() * _DIGITS + digit] = sum(counters[_slot(digit * threads + k)] for k in range(threads))


def _find_starts(counts, starts):
    """Where the group's first key of each digit goes."""
    threads, t = kern.group_size(), kern.thread_id()
    columns = max(threads, _DIGITS)
    sums = kern.shared((2, columns), kern.i64)
    for column in range(t, columns, threads):
        total, earlier = 0, 0
        for k in range(column, len(counts), columns):
            total += counts[k]
            earlier += counts[k] if k < kern.group_id() * _DIGITS else 0
        sums[0, column], sums[1, column] = total, earlier
    kern.group.barrier()
    for digit in range(t, _DIGITS, threads):
        starts[digit] = sum(sums[int(k % _DIGITS == digit), k] for k in range(columns) if k % _DIGITS <= digit)


def _rank_tile(tile, size, origins, counters, shift, order, items):
    """Lists where each key of the sorted tile comes from. Each digit's last counter is left at its end."""
    t = kern.thread_id()
    first, stop = t * items, min((t + 1) * items, size)
    for digit in range(_DIGITS):
        counters[_own(digit)] = 0
    for j in range(first, stop):
        counters[_own(_digit_of(tile[j], shift, order))] += 1
    kern.group.barrier()
    total = kern.i32(sum(counters[_slot(t * _DIGITS + k)] for k in range(_DIGITS)))
    place = kern.group.scan(total, combiners.by_add) - total
    for k in range(_DIGITS):
        slot = _slot(t * _DIGITS + k)
        counters[slot], place = place, place + counters[slot]
    kern.group.barrier()
    for j in range(first, stop):
        slot = _own(_digit_of(tile[j], shift, order))
        origins[counters[slot]] = j
        counters[slot] += 1
    kern.group.barrier()


def move_span(source, target, counts, span, shift, order, items):
    threads, t, x = kern.group_size(), kern.thread_id(), source[0]
    length, counters = threads * items, _counters()
    tile, origins = kern.shared(length, x.dtype), kern.shared(length, kern.i32)
    starts, offsets = kern.shared(_DIGITS, kern.i64), kern.shared(_DIGITS, kern.i64)
    _find_starts(counts, starts)
    first, end = elements.span_of_group(len(x), span)
    for begin in range(first, end, length):
        size = min(end - begin, length)
        for j in range(t, size, threads):
            tile[j] = x[begin + j]
        kern.group.barrier()
        _rank_tile(tile, size, origins, counters, shift, order, items)
        for digit in range(t, _DIGITS, threads):
            offsets[digit] = starts[digit] - (counters[_slot(digit * threads - 1)] if digit > 0 else 0)
            starts[digit] = offsets[digit] + counters[_slot((digit + 1) * threads - 1)]
        kern.group.barrier()
        for j in range(t, size, threads):
            key = tile[origins[j]]
            entry = (key,) + keys.read(source[1:], begin + origins[j])
            keys.write(target, offsets[_digit_of(key, shift, order)] + j, entry)
        kern.group.barrier()


def run(target, inputs, spares, outputs, order):
    """The number of passes is even, and the first writes the spares, so the output may be the input."""
    x = inputs[0]
    threads, items, groups = tuning.shape(target, "sort", x.itemsize)
    threads, _ = tuning.fitted(target, threads, 1, 6 * _DIGITS)
    _, items = tuning.fitted(target, threads, items, x.itemsize + 4)
    spans, span = tuning.spans(target, len(x), threads * items, groups)
    counts = kern.scratch(spans * _DIGITS, kern.i32)
    for k in range(8 * x.itemsize // _BITS):
        source = inputs if k == 0 else spares if k % 2 else outputs
        goal = outputs if k % 2 else spares
        kern.dispatch_groups(count_span, spans, threads, 0, source[0], counts, span, k * _BITS, order)
        kern.dispatch_groups(move_span, spans, threads, 0, source, goal, counts, span, k * _BITS, order, items)
