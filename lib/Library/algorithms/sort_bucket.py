"""One thread sorts one bucket, from the spare arrays into the outputs.

A range is sorted by the leading bits in which its keys differ: by one digit if it overflows the cache, and otherwise by
so many that few keys still tie. Each run of ties that is out of order is then a range of its own.
"""

import keys

import kern

_MOST_INSERTED = 20
_DIGIT_BITS = 9
# With this many more bits than it takes to count the keys, about one in 64 ties.
_SPARE_BITS = 6
# Each level of ranges takes at least 4 bits.
_DEEPEST = 17


def bit_length(x):
    return 8 * x.itemsize - int(kern.clz(x))


def _copy(source, target, begin, end):
    for i in range(begin, end):
        keys.write(target, i, keys.read(source, i))


def _insert(source, target, begin, end, order):
    """The two may be the same."""
    for i in range(begin, end):
        entry, j = keys.read(source, i), i
        rank = keys.rank(entry[0], order)
        while j > begin and keys.rank(target[0][j - 1], order) > rank:
            keys.write(target, j, keys.read(target, j - 1))
            j -= 1
        keys.write(target, j, entry)


def _first_descent(x, begin, end, order):
    """The first position whose key belongs before the previous one, or else `end` or more."""
    i = begin + 1
    while i < end and keys.rank(x[i - 1], order) <= keys.rank(x[i], order):
        i += 1
    return i


def _bounds(x, begin, end, order):
    """Two pairs of bounds take turns, so that neither waits for the other."""
    last = keys.rank(x[end - 1], order)
    lows, highs = (last, last), (last, last)
    for pair in range((end - begin) // 2):
        ranks = tuple(keys.rank(x[begin + 2 * pair + k], order) for k in range(2))
        lows = tuple(min(lows[k], ranks[k]) for k in range(2))
        highs = tuple(max(highs[k], ranks[k]) for k in range(2))
    return min(lows), max(highs)


def _distribute(source, target, begin, end, low, shift, bits, places, order):
    """One stable pass, by the `bits` bits from `shift` on."""
    mask = (kern.typeof(low)(1) << bits) - 1

    def digit_of(key):
        return keys.rank(key, order) - low >> (shift & 8 * low.itemsize - 1) & mask

    places[: 1 << bits].fill(0)
    for i in range(begin, end):
        places[digit_of(source[0][i])] += 1
    place = begin
    for digit in range(1 << bits):
        places[digit], place = place, place + places[digit]
    for i in range(begin, end):
        entry = keys.read(source, i)
        digit = digit_of(entry[0])
        place = places[digit]
        places[digit] = place + 1
        keys.write(target, place, entry)


def _sort_leading(spares, outputs, begin, end, is_home, cached, places, order):
    """Leaves the range in the outputs, in the order of `rank - low >> shift`. Gives those two."""
    source, other = (outputs, spares) if is_home else (spares, outputs)
    low, shift = keys.rank(source[0][begin], order), 0
    if end - begin <= _MOST_INSERTED:
        _insert(source, outputs, begin, end, order)
        return low, shift
    if _first_descent(source[0], begin, end, order) < end:
        low, high = _bounds(source[0], begin, end, order)
        differing, counting = bit_length(high - low), bit_length(end - begin)
        widest = min(counting, _DIGIT_BITS)
        passes = (min(differing, counting + _SPARE_BITS) + widest - 1) // widest if end - begin <= cached else 1
        bits = min((differing + passes - 1) // passes, widest)
        shift = max(differing - passes * bits, 0)
        for k in range(passes):
            _distribute(source, other, begin, end, low, shift + k * bits, bits, places, order)
            source, other, is_home = other, source, not is_home
    if not is_home:
        _copy(spares, outputs, begin, end)
    return low, shift


def _ties_around(x, i, begin, end, low, shift, order):
    def lead(j):
        return keys.rank(x[j], order) - low >> shift

    first, stop = i - 1, i + 1
    while first > begin and lead(first - 1) == lead(i):
        first -= 1
    while stop < end and lead(stop) == lead(i):
        stop += 1
    return first, stop


def sort_bucket(spares, outputs, starts, cached, order):
    begin, end = starts[kern.group_id()], starts[kern.group_id() + 1]
    if begin == end:
        return
    places = kern.shared(1 << _DIGIT_BITS, kern.i64)
    # The ranges that are sorted by their leading bits alone, each within the one before.
    ends, shifts = kern.shared(_DEEPEST, kern.i64), kern.shared(_DEEPEST, kern.i64)
    lows = kern.shared(_DEEPEST, keys.rank_type(spares[0]))
    depth = 0
    while begin < end:
        low, shift = _sort_leading(spares, outputs, begin, end, depth > 0, cached, places, order)
        if shift > 0:
            ends[depth], lows[depth], shifts[depth] = end, low, shift
            depth += 1
        else:
            begin = end
        end = begin
        while depth > 0 and begin == end:
            i = _first_descent(outputs[0], begin, ends[depth - 1], order)
            if i < ends[depth - 1]:
                begin, end = _ties_around(outputs[0], i, begin, ends[depth - 1], lows[depth - 1], shifts[depth - 1], order)
            else:
                depth -= 1
                begin = end = ends[depth]
