"""Reads a target's tuning table, and cuts an array into pieces of the shapes that it gives.

A `target` is `(table, max_group_size, shared_bytes, warp_size)`, all known at compile time. `table()` gives pairs of a
name and a setting:

- "family": the variants that suit the target, "cores", "single pass" or "multi pass".
- "vector": the bytes that a thread should read at once.
- "span": the fewest elements that are worth a group of their own.
- "counters": the most copies of each counter of a histogram, and the most bytes that copies may fill.

An algorithm has rows of `(bytes, threads, items, groups)`. The first that allows an element's bytes applies, or else
the last:

- `threads` are those of a group. 0 is one warp.
- `items` is how much a thread takes at once. Each algorithm says in what unit.
- `groups` is how many groups should share a compute unit. A negative number counts them for the whole device.
"""

import kern

# A group counts its own elements in 32 bits.
_LONGEST_SPAN = 1 << 30


def _find(pairs, name):
    return pairs[0][1] if pairs[0][0] == name else _find(pairs[1:], name)


def setting(target, name):
    return _find(target[0](), name)


def family(target):
    return setting(target, "family")


def _row(rows, size):
    return rows[0] if len(rows) == 1 or size <= rows[0][0] else _row(rows[1:], size)


def shape(target, algorithm, size):
    """The threads, items and groups for elements of `size` bytes."""
    _, max_group_size, _, warp_size = target
    _, threads, items, groups = _row(setting(target, algorithm), size)
    return min(threads or warp_size, 1 << 63 - kern.clz(max_group_size)), items, groups


def width(target, size):
    """The elements in one vector."""
    vector = setting(target, "vector")
    return vector // size if vector >= size and vector % size == 0 else 1


def fitted(target, threads, items, size):
    """Fewer items, and then fewer threads, until `size` bytes for each item fit in half of the shared memory."""
    room = target[2] // 2
    if threads * size > room and threads > target[3]:
        return fitted(target, threads // 2, 1, size)
    return threads, max(min(items, room // (threads * size)), 1)


def occupancy(groups):
    return max(groups, 0)


def most_groups(groups):
    return groups * kern.compute_units() if groups > 0 else -groups


def pieces(n, size):
    return (n + size - 1) // size


def spans(target, n, tile, groups):
    """Gives each group one stretch of whole tiles. Returns their number and their length."""
    wanted = min(max(pieces(n, most_groups(groups)), setting(target, "span")), _LONGEST_SPAN)
    span = pieces(wanted, tile) * tile
    return pieces(n, span), span
