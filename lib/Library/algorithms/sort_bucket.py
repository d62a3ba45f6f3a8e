"""One thread sorts one bucket, from the spare arrays into the outputs.

A range is sorted by the leading bits in which its keys differ: by one digit if it overflows the cache, and otherwise by
so many that few keys still tie. Each run of ties that is out of order is then a range of its own.
"""

import elements
import keys

import kern

_MOST_INSERTED = 20
_BLOCK = 64
_DIGIT_BITS = 11
# With this many more bits than it takes to count the keys, about one in 8 ties.
_SPARE_BITS = 3
_SPLIT_BITS = 8
# Each level of ranges takes at least 4 bits.
_DEEPEST = 17


def bit_length(x):
    return 8 * x.itemsize - int(kern.clz(x))


def _insert(source, target, begin, end, order):
    """The two may be the same."""
    for i in range(begin, end):
        entry, j = keys.read(source, i), i
        rank = keys.rank(entry[0], order)
        while j > begin and keys.rank(target[0][j - 1], order) > rank:
            keys.write(target, j, keys.read(target, j - 1))
            j -= 1
        keys.write(target, j, entry)


def _descends(x, i, order):
    """Whether the key belongs before the previous one."""
    return keys.rank(x[i - 1], order) > keys.rank(x[i], order)


def first_descent(x, begin, end, order):
    """Or else `end` or more. Whole blocks are tested first, which needs no branch for each key."""
    i = begin + 1
    while i + _BLOCK <= end:
        found = kern.u8(0)
        for j in range(i, i + _BLOCK):
            found |= kern.u8(_descends(x, j, order))
        if found:
            break
        i += _BLOCK
    while i < end and not _descends(x, i, order):
        i += 1
    return i


def _bounds(x, begin, end, order):
    low = high = keys.rank(x[begin], order)
    for i in range(begin, end):
        low, high = min(low, keys.rank(x[i], order)), max(high, keys.rank(x[i], order))
    return low, high


def _mend(source, target, begin, end, order):
    """Copies, and swaps neighbours that are out of order. That settles most ties, without a branch."""

    def mend_at(i, around):
        ranks = tuple(keys.rank(source[0][j], order) for j in around)
        falls = tuple(ranks[k] > ranks[k + 1] for k in range(3))
        takes_next, takes_previous = falls[2] & ~falls[1], falls[1] & ~falls[0]
        for k in kern.unroll(range(len(source))):
            previous, own, following = tuple(source[k][j] for j in around[1:])
            target[k][i] = following if takes_next else previous if takes_previous else own

    for i in range(begin + 2, end - 1):
        mend_at(i, (i - 2, i - 1, i, i + 1))
    for i in (begin, begin + 1, end - 1):
        mend_at(i, (max(i - 2, begin), max(i - 1, begin), i, min(i + 1, end - 1)))


def move_batch(source, target, first, digits, following):
    """Gives the places. All are taken before any is written, so that no load waits to learn a store's address."""
    places = ()
    for digit in digits:
        place = following[digit]
        following[digit] = place + 1
        places += (place,)
    for k, place in enumerate(places):
        keys.write(target, place, keys.read(source, first + k))
    return places


def _digits(x, first, count, low, shift, bits, order):
    ranks = tuple(keys.rank(x[first + k], order) for k in range(count))
    return tuple(rank - low >> (shift & 8 * low.itemsize - 1) & (kern.typeof(low)(1) << bits) - 1 for rank in ranks)


def _find_places(source, target, begin, end, low, shift, bits, passes, places, order):
    """Where the first key with each digit goes, for each pass. It also brings the target into the cache."""

    def count(first, size):
        for k in kern.unroll(range(passes)):
            for digit in _digits(source[0], first, size, low, shift + k * bits, bits, order):
                places[k, digit] += 1
        for array in target:
            kern.prefetch(array, first)

    places[:passes, : 1 << bits].fill(0)
    elements.in_batches(begin, end, count)
    for k in range(passes):
        place = begin
        for digit in range(1 << bits):
            places[k, digit], place = place, place + places[k, digit]


def _distribute(source, target, begin, end, low, shift, bits, following, order):
    def move(first, size):
        move_batch(source, target, first, _digits(source[0], first, size, low, shift, bits, order), following)

    elements.in_batches(begin, end, move)


def _sort_leading(spares, outputs, begin, end, is_home, cached, places, order):
    """Leaves the range in the outputs, in the order of `rank - low >> shift`. Gives those two."""
    source, other = (outputs, spares) if is_home else (spares, outputs)
    low, shift = keys.rank(source[0][begin], order), 0
    if end - begin <= _MOST_INSERTED:
        _insert(source, outputs, begin, end, order)
        return low, shift
    if first_descent(source[0], begin, end, order) < end:
        low, high = _bounds(source[0], begin, end, order)
        differing, counting = bit_length(high - low), bit_length(end - begin)
        wanted = min(differing, counting + _SPARE_BITS if end - begin <= cached else _SPLIT_BITS)
        passes = 1 if wanted <= min(counting, _DIGIT_BITS) else 2
        bits = min((wanted + passes - 1) // passes, _DIGIT_BITS)
        shift = max(differing - passes * bits, 0)
        for known in (1, 2):
            if passes == known:
                _find_places(source, other, begin, end, low, shift, bits, known, places, order)
        for k in range(passes):
            _distribute(source, other, begin, end, low, shift + k * bits, bits, places[k], order)
            source, other, is_home = other, source, not is_home
    if not is_home:
        _mend(spares, outputs, begin, end, order)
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
    places = kern.shared((2, 1 << _DIGIT_BITS), kern.i64)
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
            i = first_descent(outputs[0], begin, ends[depth - 1], order)
            if i < ends[depth - 1]:
                begin, end = _ties_around(
                    outputs[0], i, begin, ends[depth - 1], lows[depth - 1], shifts[depth - 1], order
                )
            else:
                depth -= 1
                begin = end = ends[depth]
