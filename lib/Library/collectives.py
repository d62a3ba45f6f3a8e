"""What the threads of a warp or a group do together, from shuffles, ballots, barriers and shared memory.

`threads` is the size of the group, at compile time. An operator sees the threads' values alone, in their order. Each
function of a group ends on a barrier after which it writes nothing, so a loop may call it again at once.
"""

import kern

_STEPS = (1, 2, 4, 8, 16, 32)
# With warps of one thread, the first thread alone combines this many values at most.
_MOST_ALONE = 16


def _lanes(threads):
    """The threads in the caller's warp."""
    size = kern.warp.size()
    if threads % size == 0 or threads < size:
        return min(size, threads)
    return min(size, threads - kern.warp.id() * size)


def _fold_lanes(v, op, count, most):
    """Lane 0 gets what the first `count` lanes combine to. That is `most` at most, which is known at compile time."""
    for step in _STEPS:
        if step < most:
            above = kern.warp.shuffle_down(v, step)
            if kern.warp.lane() + step < count:
                v = op(v, above)
    return v


def _scan_lanes(v, op, count):
    """Scans the first `count` lanes, a number that is known at compile time."""
    lane = kern.warp.lane()
    for step in _STEPS:
        if step < count:
            below = kern.warp.shuffle_up(v, step)
            if step <= lane < count:
                v = op(below, v)
    return v


def warp_any(holds):
    return kern.warp.ballot(holds) != 0


def warp_all(holds):
    return kern.warp.ballot(not holds) == 0


def warp_reduce(v, op, threads, commutes):
    size = kern.warp.size()
    if threads % size != 0:
        return kern.warp.shuffle(_fold_lanes(v, op, _lanes(threads), min(size, threads)), 0)
    for step in _STEPS:
        if step < size:
            other = kern.warp.shuffle_xor(v, step)
            is_first = commutes or kern.warp.lane() & step == 0
            v = op(v if is_first else other, other if is_first else v)
    return v


def warp_scan(v, op, threads, identity):
    """It is inclusive if there is no identity."""
    v = _scan_lanes(v, op, min(kern.warp.size(), threads))
    if identity is None:
        return v
    below = kern.warp.shuffle_up(v, 1)
    return identity if kern.warp.lane() == 0 else below


def group_any(holds):
    return kern.group.count(holds) != 0


def group_all(holds):
    return kern.group.count(not holds) == 0


def group_broadcast(v, thread, threads, is_fixed):
    assert 0 <= thread < threads, f"cannot broadcast from thread {thread} of {threads}"
    slot, sender = kern.shared(1, kern.typeof(v)), kern.shared(1, kern.i64)
    if kern.warp.id() * kern.warp.size() + kern.warp.lane() == thread:
        slot[0] = v
        if not is_fixed:
            sender[0] = thread
    kern.group.barrier()
    assert is_fixed or sender[0] == thread, "the threads of a group must all broadcast from the same one"
    v = slot[0]
    kern.group.barrier()
    return v


def _fold_runs(parts, count, op):
    """Gives each lane a run of the first `count` parts. Gives its total, the runs' length and their number."""
    length = (count - 1) // kern.warp.size() + 1
    first = kern.warp.lane() * length
    v = parts[min(first, count - 1)]
    for k in range(1, length):
        if first + k < count:
            v = op(v, parts[first + k])
    return v, length, (count - 1) // length + 1


def _rake(v, op, threads, scans):
    """For warps of one thread: a few threads each combine a run of the values, and the first then combines the runs.

    Gives the threads' slots, the runs' length, and the runs' totals, after which stands the group's. If it `scans`, a
    slot holds what precedes it in its run, and a total includes the earlier runs. The length is odd, so that the runs
    start in different banks of memory.
    """
    length = int(kern.sqrt(threads)) | 1
    runs, me = (threads - 1) // length + 1, kern.warp.id()
    slots, totals = kern.shared(threads, kern.typeof(v)), kern.shared(runs + 1, kern.typeof(v))
    slots[me] = v
    kern.group.barrier()
    if me < runs:
        first = me * length
        v = slots[first]
        for k in range(1, length):
            if first + k < threads:
                item = slots[first + k]
                if scans:
                    slots[first + k] = v
                v = op(v, item)
        totals[me] = v
    kern.group.barrier()
    if me == 0:
        for k in range(1, runs):
            v = op(v, totals[k])
            if scans:
                totals[k] = v
        totals[runs] = v
    kern.group.barrier()
    return slots, length, totals


def _raked_scan(v, op, threads, identity):
    slots, length, totals = _rake(v, op, threads, True)
    me = kern.warp.id()
    if me == 0:
        return v if identity is None else identity
    run = me // length
    before = slots[me] if me > run * length else totals[run - 1]
    if run > 0 and me > run * length:
        before = op(totals[run - 1], before)
    return op(before, v) if identity is None else before


def group_reduce(v, op, threads, commutes):
    count = kern.warp.count()
    if count == threads and threads > _MOST_ALONE:
        return _rake(v, op, threads, False)[2][-1]
    v = kern.warp.reduce(v, op)
    if count == 1:
        kern.group.barrier()
        return v
    parts = kern.shared(count + 1, kern.typeof(v))
    if kern.warp.lane() == 0:
        parts[kern.warp.id()] = v
    kern.group.barrier()
    if kern.warp.id() == 0:
        v, _, runs = _fold_runs(parts, count, op)
        v = _fold_lanes(v, op, runs, runs)
        if kern.warp.lane() == 0:
            parts[count] = v
    kern.group.barrier()
    return parts[count]


def _scan_parts(prefixes, parts, count, op):
    """One warp scans the first `count` parts."""
    v, length, runs = _fold_runs(parts, count, op)
    v = _scan_lanes(v, op, runs)
    first = kern.warp.lane() * length
    if length > 1:
        v = kern.warp.shuffle_up(v, 1)
    for k in range(length):
        if first + k < count:
            if length > 1:
                v = parts[0] if first + k == 0 else op(v, parts[first + k])
            prefixes[first + k] = v


def group_scan(v, op, threads, identity):
    """It is inclusive if there is no identity."""
    count, warp, lane = kern.warp.count(), kern.warp.id(), kern.warp.lane()
    if count == 1:
        kern.group.barrier()
        return warp_scan(v, op, threads, identity)
    if count == threads and threads > _MOST_ALONE:
        return _raked_scan(v, op, threads, identity)
    v = kern.warp.scan(v, op)
    parts, prefixes = kern.shared(count, kern.typeof(v)), kern.shared(count - 1, kern.typeof(v))
    if lane == kern.warp.size() - 1:
        parts[warp] = v
    kern.group.barrier()
    if warp == 0:
        _scan_parts(prefixes, parts, count - 1, op)
    kern.group.barrier()
    if identity is not None:
        v = kern.warp.shuffle_up(v, 1)
        if lane == 0:
            return prefixes[warp - 1] if warp > 0 else identity
    return op(prefixes[warp - 1], v) if warp > 0 else v
