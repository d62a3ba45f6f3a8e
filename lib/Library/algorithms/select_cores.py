"""Select on a CPU, in one pass and without a branch on the data.

A core packs a tile into its cache, learns how many elements precede it, and copies them out.
Numbers are packed eight at a time by one shuffle, and anything else by one thread.
"""

import folding
import relay
import tuning

import kern

# For four votes, the lanes that said yes, a hexadecimal digit for each.
_VOTERS = (0x0, 0x0, 0x1, 0x10, 0x2, 0x20, 0x21, 0x210, 0x3, 0x30, 0x31, 0x310, 0x32, 0x320, 0x321, 0x3210)
_LANES = 8
_LINE_BYTES = 64
# How much of the next tile is prefetched while packing. The rest follows during the copy, so memory is never idle.
_EIGHTHS_EARLY = 5


def _list_voters():
    """For each outcome of a vote, the lanes that said yes, and then anything."""
    voters, lane = kern.shared((1 << _LANES, _LANES), kern.u8), kern.thread_id()
    for high in range(16):
        for low in range(16):
            both = kern.u32(_VOTERS[low]) | kern.u32(_VOTERS[high] + 0x4444) << 4 * kern.popcount(low)
            voters[high * 16 + low, lane] = both >> 4 * kern.u32(lane) & 7
    return voters


def _append(packed, size, item, yes, voters):
    """It also writes a row's worth of places past the new size."""
    lane = kern.thread_id()
    if kern.group_size() == 1:
        packed[size] = item
        return size + int(yes)
    votes = kern.warp.ballot(yes)
    packed[size + lane] = kern.warp.shuffle(item, kern.i32(voters[votes, lane]) & 7)
    kern.warp.barrier()
    return size + int(kern.popcount(votes))


def _pack(x, begin, end, packed, keep, voters, ahead):
    """Gives the number that it keeps."""
    lanes, lane, kept, rest = kern.group_size(), kern.thread_id(), 0, 0

    def add(item, yes, no):
        nonlocal kept, rest
        kept = _append(packed[0], kept, item, yes, voters)
        if len(packed) == 2:
            rest = _append(packed[1], rest, item, no, voters)

    rows = (end - begin) // lanes
    for row in range(rows):
        i = begin + row * lanes + lane
        kern.prefetch(x, ahead + row * lanes * _EIGHTHS_EARLY // 8)
        yes = keep(x[i], i)
        add(x[i], yes, not yes)
    if lanes > 1 and begin + rows * lanes < end:
        i = begin + rows * lanes + lane
        item = x[min(i, end - 1)]
        yes = i < end and keep(item, i)
        add(item, yes, i < end and not yes)
    return kept


def _copy_out(packed, size, out, start, x, ahead, streams):
    """Whole lines of the output are stored apart from the rest."""
    lanes, lane = kern.group_size(), kern.thread_id()
    line = max(_LINE_BYTES // out.itemsize, lanes) if lanes > 1 else 1
    head = min(-start % line, size)
    lines = (size - head) // line
    for k in range(lines):
        relay.prefetch(x, ahead + k * line, line)
        for row in kern.unroll(range(0, line, lanes)):
            j = head + k * line + row + lane
            relay.store(out, start + j, packed[j], lanes > 1 and streams)
    for begin, end in ((0, head), (head + lines * line, size)):
        for j in range(begin + lane, end, lanes):
            out[start + j] = packed[j]
    kern.warp.barrier()


def select_tiles(x, parts, count, baton, keep, length):
    tiles, streams = len(baton[1]), len(x) * x.itemsize >= 2 * relay.STREAMING_BYTES
    packed = tuple(kern.shared(length + _LANES, x.dtype) for _ in range(len(parts)))
    voters = _list_voters() if kern.group_size() > 1 else None
    before, known, tile = 0, 0, relay.take_tile(baton)
    while tile < tiles:
        begin, end = tile * length, min((tile + 1) * length, len(x))
        following = relay.take_tile(baton)
        kept = _pack(x, begin, end, packed, keep, voters, following * length)
        relay.publish(baton, tile, kept)
        before, known = relay.catch_up(baton, folding.COUNTING, before, known, tile), tile
        ahead = following * length + length * _EIGHTHS_EARLY // 8
        _copy_out(packed[0], kept, parts[0], before, x, ahead, streams)
        if len(parts) == 2:
            _copy_out(packed[1], end - begin - kept, parts[1], begin - before, x, ahead + kept, streams)
        if tile == tiles - 1 and kern.thread_id() == 0:
            count[0] = before + kept
        tile = following


def run(target, x, parts, count, keep):
    threads = _LANES if issubclass(x.dtype, kern.Number | bool) else 1
    wanted = tuning.shape(target, "select", x.itemsize)[1] * 1024 // x.itemsize
    length = max(wanted // _LANES * _LANES, threads)
    tiles = tuning.pieces(len(x), length)
    baton = relay.make(tiles, kern.i64)
    kern.dispatch_groups(select_tiles, relay.cores_for(tiles), threads, 0, x, parts, count, baton, keep, length)
