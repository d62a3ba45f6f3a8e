"""How a few cores pass a prefix along. Each is a group of one warp that takes tiles by ticket until none is left.

A core publishes the total of its tile, and then adds up all totals from its previous tile to this one. Every core so
adds them from left to right, and gets the same bits however the tiles were shared out.
"""

import folding
import tuning

import kern

# An output of this many bytes would not stay in the caches, so it is stored past them.
STREAMING_BYTES = 8 << 20
_LINE_BYTES = 64


def make(tiles, dtype):
    """The ticket, whether each tile has published, and its total."""
    return (
        kern.scratch(1, kern.i64, zeroed=True),
        kern.scratch(tiles, kern.u32, zeroed=True),
        kern.scratch(tiles, dtype),
    )


def cores_for(tiles):
    return min(kern.compute_units(), tiles)


def tile_length(items, size):
    """`items` counts KiB. A tile is a whole number of the widest gangs."""
    return tuning.pieces(items * 1024 // size, 256) * 256


def take_tile(relay):
    return kern.warp.shuffle(kern.atomic.add(relay[0], 0, 1) if kern.warp.lane() == 0 else 0, 0)


def publish(relay, tile, total):
    _, ready, totals = relay
    if kern.warp.lane() == 0:
        totals[tile] = total
        kern.atomic.store(ready, tile, 1, order="release")


def catch_up(relay, fold, prefix, known, tile):
    """`prefix` covers the tiles before `known`. The result covers those before `tile`."""
    _, ready, totals = relay
    for earlier in range(known, tile):
        while kern.atomic.load(ready, earlier, order="acquire") == 0:
            pass
        prefix = folding.combine(fold, prefix, folding.wrap(fold, totals[earlier]))
    return prefix


def prefetch(x, first, count):
    """Asks for `count` elements, a number that is known at compile time."""
    for k in kern.unroll(range(0, count, max(_LINE_BYTES // x.itemsize, 1))):
        kern.prefetch(x, first + k)


def store(out, i, v, streams):
    if streams:
        kern.store_streaming(out, i, v)
    else:
        out[i] = v
