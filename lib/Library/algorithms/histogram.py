"""Histogram, on every target: each group counts one span in shared memory, and adds that to the result once.

A group keeps several copies of each counter, and a thread uses the one of its lane. On a GPU each lane then stays in
its own bank whatever the data, and on a CPU equal elements do not wait for each other. Bytes are counted by value, and
only then put in bins. `items` counts the vectors that a thread has in flight.
"""

import elements
import tuning

import kern


def clear(k, counts):
    counts[k] = 0


def _add(counts, k, amount):
    if not 0 <= k < len(counts):
        return
    if kern.supports("i64_atomics"):
        kern.atomic.add(counts, k, amount)
        return
    halves = counts[k : k + 1].view(kern.u32)
    if kern.atomic.add(halves, 0, amount) > ~amount:
        kern.atomic.add(halves, 1, 1)


def _bin_of(item, bin):
    return int(item) if bin is None else bin(item)


def _slot_of(item, bins, bin):
    """The bin as an i32, or `bins` if there is none. Narrow elements stay narrow."""
    if bin is None and item.itemsize <= 4:
        return kern.i32(min(kern.u32(item), kern.u32(bins)))
    k = _bin_of(item, bin)
    return kern.where((k >= 0) & (k < bins), kern.i32(k), kern.i32(bins))


def _byte_of(item):
    return kern.i32(item if isinstance(item, bool) else kern.u8(item))


def count_span(x, counts, span, slots, copies, bin, width, loads):
    threads, t, by_value = kern.group_size(), kern.thread_id(), _is_byte(x)
    private = kern.shared(slots * copies, kern.u32)
    for j in range(t, slots * copies, threads):
        private[j] = 0
    kern.group.barrier()

    def count(item, turn):
        slot = _byte_of(item) if by_value else _slot_of(item, len(counts), bin)
        if threads == 1:
            private[(turn & copies - 1) * slots + slot] += 1
        else:
            kern.atomic.add(private, slot * kern.i32(copies) + (kern.i32(t) & kern.i32(copies - 1)), 1)

    elements.visit_span(x, span, width, loads, count)
    kern.group.barrier()
    for slot in range(t, slots, threads):
        total = kern.u32(0)
        for copy in range(copies):
            total += private[copy * slots + slot if threads == 1 else slot * copies + (copy + t & copies - 1)]
        if total != 0:
            _add(counts, _bin_of(x.dtype(slot), bin) if by_value else slot, total)


def count_directly(i, x, counts, bin):
    _add(counts, _bin_of(elements.at(x, i), bin), kern.u32(1))


def _is_byte(x):
    return x.dtype in (kern.u8, kern.i8, bool)


def run(target, x, counts, bin):
    kern.dispatch(clear, len(counts), counts)
    threads, loads, groups = tuning.shape(target, "histogram", x.itemsize)
    if tuning.family(target) == "cores" and (bin is None or _is_byte(x)):
        threads, loads = 1, tuning.setting(target, "counters")[0]  # There is nothing for a gang to compute.
    width = tuning.width(target, x.itemsize)
    most_copies, fast_bytes = tuning.setting(target, "counters")
    slots = 256 if _is_byte(x) else len(counts) + 1
    copies = 1
    for power in (2, 4, 8, 16, 32):
        if power <= most_copies:
            copies = power if slots * power * 4 <= min(fast_bytes, target[2]) else copies
    if slots * 4 <= target[2]:
        spans, span = tuning.spans(target, x.size, threads * width * loads, groups)
        occupancy = tuning.occupancy(groups)
        kern.dispatch_groups(count_span, spans, threads, occupancy, x, counts, span, slots, copies, bin, width, loads)
    else:
        kern.dispatch(count_directly, x.size, x, counts, bin)
