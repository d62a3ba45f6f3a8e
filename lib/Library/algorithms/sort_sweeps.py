"""Sort with forward progress: one count of all digits, then one sweep over the keys for each byte in which they differ.

A tile publishes its count of each digit, ranks its keys, and looks back for the counts of the earlier tiles. Each warp
owns `items` consecutive rows of keys. The group has at least one thread for each digit.

A key's place is what one atomic add on its warp's counter returns. That is stable only if colliding lanes are served in
their order, which nothing promises. So the order is checked as the tile is written, and if it is wrong the tile is
ranked again by ballots. A warp whose digits collide often starts with those, since colliding atomics run one at a time.
"""

import combiners
import elements
import keys
import look_back
import tuning

import kern

_DIGITS = 256
# The tiles that one round trip of the look-back reads.
_LOOK = 4
# The rows that are ranked together. It divides `items`.
_BATCH = 4
# More lanes than this with one digit are a crowd.
_CROWD = 12
# A status word is a count under a tag, which is 2b + 1 for the tile's own count in the sweep of byte b, and 2b + 2 for
# the count up to its end. So one clearing serves all sweeps.
_TAG_SHIFT = 56
_MOST_STAGED_BYTES = 8


def _bytes(x):
    """An even number, so that a sort in place can take an even number of sweeps."""
    return max(x.itemsize, 2)


def count_digits(x, totals, varying, span, order, width, loads):
    """A digit has 32 counters, shared out among the bytes. Lanes start at different bytes, so each has its own bank."""
    threads, t, count = kern.group_size(), kern.thread_id(), _bytes(x)
    counters, copies = kern.shared(_DIGITS * 32, kern.u32), 32 // count
    for j in range(t, _DIGITS * 32, threads):
        counters[j] = 0
    kern.group.barrier()
    first = keys.rank(x[0], order)
    differing = first ^ first

    def add(key, turn):
        nonlocal differing
        rank = keys.rank(key, order)
        differing |= rank ^ first
        for k in kern.unroll(range(count)):
            column = kern.i32(t + k * copies) & 31
            kern.atomic.add(counters, (kern.i32(rank >> column // copies * 8) & 255) * 32 + column, 1)

    elements.visit_span(x, span, width, loads, add)
    mask = sum(kern.u32(differing >> 8 * byte & 255 != 0) << byte for byte in kern.unroll(range(count)))
    mask = kern.warp.reduce(kern.u32(mask), combiners.by_or)
    if kern.warp.lane() == 0 and mask & ~kern.atomic.load(varying, 0):
        kern.atomic.or_(varying, 0, mask)
    kern.group.barrier()
    for j in range(t, count * _DIGITS, threads):
        row = j % _DIGITS * 32 + j // _DIGITS * copies
        if total := sum(counters[row + (copy + t) % copies] for copy in range(copies)):
            kern.atomic.add(totals, j, total)


def _sweeps(varying, in_place):
    """A bit for each byte that is swept."""
    sweeps = max(varying, 1)
    return sweeps | sweeps + 1 if in_place and kern.popcount(sweeps) % 2 else sweeps


def _peers_of(digit):
    """The lanes that hold the same digit."""
    peers = ~kern.u32(0)
    for bit in kern.unroll(range(8)):
        is_set = digit & 1 << bit != 0
        votes = kern.u32(kern.warp.ballot(is_set))
        peers &= votes if is_set else ~votes
    return peers


def _publish(status, tile, tag, count):
    kern.atomic.store(status, tile * _DIGITS + kern.thread_id(), tag << _TAG_SHIFT | count)


def _count_before(status, tile, byte):
    """Sums the caller's digit over the earlier tiles. The first tile starts with the digit's place."""
    total, at, is_done = 0, tile - 1, False
    while not is_done:
        column = kern.thread_id()
        words = tuple(kern.atomic.load(status, max(at - k, 0) * _DIGITS + column) for k in range(_LOOK))
        goes_on = True
        for word in words:
            goes_on &= word >> _TAG_SHIFT > 2 * byte
            if goes_on:
                total, at = total + (word & (1 << _TAG_SHIFT) - 1), at - 1
                is_done = word >> _TAG_SHIFT == 2 * byte + 2
                goes_on = not is_done
    return total


def _plan_tile(counters, totals, status, tile, byte):
    """Publishes the tile's counts, and turns the warps' counts into places. Gives the caller's digit's count and start,
    and its place in the output if this is the first tile.
    """
    t, total, before = kern.thread_id(), kern.i32(0), 0
    if t < _DIGITS:
        for warp in kern.unroll(range(kern.warp.count())):
            total += counters[warp, t]
    if tile == 0:
        before = kern.group.scan(totals[byte * _DIGITS + t] if t < _DIGITS else 0, combiners.by_add, exclusive=True)
    if t < _DIGITS:
        _publish(status, tile, 2 * byte + (2 if tile == 0 else 1), before + total)
    start = kern.group.scan(total, combiners.by_add) - total
    if t < _DIGITS:
        place = start
        for warp in kern.unroll(range(kern.warp.count())):
            counters[warp, t], place = place, place + counters[warp, t]
    kern.group.barrier()
    return total, start, before


def _stage_values(values, begin, size, length):
    """Starts to copy the tile's values to shared memory. Large ones are left to the caches."""
    if values.itemsize > _MOST_STAGED_BYTES:
        return values[begin:]
    staged, width = kern.shared(length, values.dtype), 16 // values.itemsize if 16 % values.itemsize == 0 else 1
    for j in range(kern.thread_id() * width, size - width + 1, kern.group_size() * width):
        kern.copy_async(staged, j, values, begin + j, width)
    if (j := size - size % width + kern.thread_id()) < size:
        staged[j] = values[begin + j]
    return staged


def _sweep_tile(source, goal, totals, status, tile, byte, order, items):
    t, lane, lanes, x = kern.thread_id(), kern.warp.lane(), kern.warp.size(), source[0]
    length, has_values = kern.group_size() * items, len(source) == 2
    begin, mine = tile * length, kern.warp.id() * lanes * items + lane
    size = min(len(x) - begin, length)
    placed, origins = kern.shared(length, x.dtype), kern.shared(length if has_values else 1, kern.u16)
    counters, offsets = kern.shared((kern.warp.count(), _DIGITS), kern.i32), kern.shared(_DIGITS, kern.i64)
    following = counters[kern.warp.id()]

    def digit_of(key):
        return kern.i32(keys.rank(key, order) >> (8 * byte & 56)) & 255

    def padded(row):
        """A key of the caller's and its digit. Padding sorts to the end of the last tile."""
        key = x[begin + min(mine + row * lanes, size - 1)]
        return key, digit_of(key) if mine + row * lanes < size else kern.i32(_DIGITS - 1)

    def put(place, key, row):
        placed[place] = key
        if has_values:
            origins[place] = mine + row * lanes

    def rank_by_ballots():
        """It loads the keys again, from the cache, so that it costs the usual path no registers."""
        for first in range(0, items, _BATCH):
            for row, (key, digit) in tuple((first + k, padded(first + k)) for k in range(_BATCH)):
                peers = _peers_of(digit)
                place = following[digit] + kern.i32(kern.popcount(peers & (kern.u32(1) << lane) - 1))
                kern.warp.barrier()
                if peers >> lane == 1:
                    following[digit] = place + 1
                kern.warp.barrier()
                put(place, key, row)

    for j in range(lane, _DIGITS, lanes):
        following[j] = 0
    kern.warp.barrier()
    own, needs_ballots = tuple(x.dtype(0) for _ in range(items)), size < length
    if size == length:
        own = tuple(x[begin + mine + row * lanes] for row in range(items))
    values = _stage_values(source[1], begin, size, length) if has_values else None
    look_back.prefetch(x, begin, length)
    if size == length:
        for key in own:
            kern.atomic.add(following, digit_of(key), 1)
            needs_ballots |= not has_values and keys.has_twins(key, order)
        needs_ballots |= kern.popcount(_peers_of(digit_of(own[0]))) > _CROWD
    else:
        for row in range(items):
            kern.atomic.add(following, padded(row)[1], 1)
    kern.group.barrier()

    total, start, before = _plan_tile(counters, totals, status, tile, byte)
    if kern.warp.any(needs_ballots):
        rank_by_ballots()
    else:
        for first in kern.unroll(range(0, items, _BATCH)):
            places = tuple(kern.atomic.add(following, digit_of(own[first + k]), 1) for k in range(_BATCH))
            for k in kern.unroll(range(_BATCH)):
                put(places[k], own[first + k], first + k)
    if t < _DIGITS:
        if tile > 0:
            before = _count_before(status, tile, byte)
            _publish(status, tile, 2 * byte + 2, before + total)
        offsets[t] = before - start
    kern.wait_copies()
    kern.group.barrier()

    def write(j):
        """Gives whether the key is out of order. Without values, only the bytes that are swept so far matter."""
        key, left = placed[j], max(j - 1, 0)
        keys.write(goal, offsets[digit_of(key)] + j, (key, values[origins[j]]) if has_values else (key,))
        if has_values:
            return (digit_of(placed[left]) == digit_of(key)) & (origins[left] > origins[j])
        later = 8 * keys.rank(key, order).itemsize - 8 - 8 * byte & 56
        return keys.rank(placed[left], order) << later > keys.rank(key, order) << later

    if size == length:
        is_wrong = False
        for row in kern.unroll(range(items)):
            is_wrong |= write(row * kern.group_size() + t)
        if not kern.group.any(is_wrong):
            return
        for row in range(items):
            kern.atomic.sub(following, padded(row)[1], 1)
        kern.warp.barrier()
        rank_by_ballots()
        kern.group.barrier()
    for j in range(t, size, kern.group_size()):
        write(j)


def sweep(inputs, spares, outputs, header, status, byte, in_place, order, items):
    """The host does not wait to learn which bytes differ, so a sweep finds that out for itself."""
    totals, varying, tickets = header
    sweeps = _sweeps(varying[0], in_place)
    if sweeps >> byte & 1:
        is_first, ends_home = sweeps & (1 << byte) - 1 == 0, kern.popcount(sweeps >> byte) % 2 == 1
        source = inputs if is_first else spares if ends_home else outputs
        tile = look_back.take_tile(tickets, byte)
        _sweep_tile(source, outputs if ends_home else spares, totals, status, tile, byte, order, items)


def _shape(target, inputs):
    """The threads, items and groups. A thread's share of the counters and the rest is under 48 bytes."""
    size = inputs[0].itemsize
    if len(inputs) == 2:
        size += 2 + (inputs[1].itemsize if inputs[1].itemsize <= _MOST_STAGED_BYTES else 0)
    threads, items, groups = tuning.shape(target, "sort" if len(inputs) == 1 else "sort pairs", size)
    return threads, min(items, (target[2] // threads - 48) // size) // _BATCH * _BATCH, groups


def run(target, inputs, spares, outputs, order, in_place):
    x = inputs[0]
    threads, items, groups = _shape(target, inputs)
    tiles = tuning.pieces(len(x), threads * items)
    totals = kern.scratch(_bytes(x) * _DIGITS, kern.i64, zeroed=True)
    header = totals, kern.scratch(1, kern.u32, zeroed=True), kern.scratch(_bytes(x), kern.u32, zeroed=True)
    status = kern.scratch(tiles * _DIGITS, kern.i64, zeroed=True)

    counting, loads, counters = tuning.shape(target, "histogram", x.itemsize)
    width = tuning.width(target, x.itemsize)
    spans, span = tuning.spans(target, len(x), counting * width * loads, counters)
    kern.dispatch_groups(count_digits, spans, counting, 0, x, totals, header[1], span, order, width, loads)
    occupancy = tuning.occupancy(groups)
    for byte in range(_bytes(x)):
        kern.dispatch_groups(
            sweep, tiles, threads, occupancy, inputs, spares, outputs, header, status, byte, in_place, order, items
        )
