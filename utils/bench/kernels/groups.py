"""The group kernels. peers/groups.cl and peers/groups.cu hold the same algorithms, so change all three together.

Every size is a multiple of what a group takes, so no kernel has a guard at the edge.
"""

import kern

SUM_ITEMS = 16
HISTOGRAM_ITEMS = 64
BINS = 256


@kern.group_kernel
def matmul(a, b, out):
    """A square group makes one tile of the product, from a tile of each factor at a time."""
    tile = kern.group_size(1)
    y, x = kern.thread_id(0), kern.thread_id(1)
    row, column = kern.global_id(0), kern.global_id(1)
    left, right = kern.shared((tile, tile), kern.f32), kern.shared((tile, tile), kern.f32)
    total = kern.f32(0)
    for start in range(0, a.shape[1], tile):
        left[y, x] = a[row, start + x]
        right[y, x] = b[start + y, column]
        kern.group.barrier()
        for k in kern.unroll(range(tile)):
            total = kern.fma(left[y, k], right[k, x], total)
        kern.group.barrier()
    out[row, column] = total


def multiply_then_add(a, b, c):
    """Stands in for matmul's fma on a device that has none."""
    return a * b + c


@kern.group_kernel
def transpose(a, out):
    """A group turns a square tile as wide as itself. The spare column spreads a column over the memory's banks."""
    rows, tile = kern.group_size(0), kern.group_size(1)
    y, x = kern.thread_id(0), kern.thread_id(1)
    top, left = kern.group_id(0) * tile, kern.group_id(1) * tile
    square = kern.shared((tile, tile + 1), kern.f32)
    for k in kern.unroll(range(0, tile, rows)):
        square[y + k, x] = a[top + y + k, left + x]
    kern.group.barrier()
    for k in kern.unroll(range(0, tile, rows)):
        out[left + y + k, top + x] = square[x, y + k]


def thread_sum(a):
    size = kern.group_size()
    first = kern.group_id() * (size * SUM_ITEMS) + kern.thread_id()
    total = a[first]
    for k in kern.unroll(range(1, SUM_ITEMS)):
        total += a[first + k * size]
    return total


@kern.group_kernel
def tree_sum(a, out):
    """Each group's sum, by halving in shared memory."""
    t, sums = kern.thread_id(), kern.shared(kern.group_size(), kern.f32)
    sums[t] = thread_sum(a)
    step = kern.group_size() // 2
    while step > 0:
        kern.group.barrier()
        if t < step:
            sums[t] += sums[t + step]
        step //= 2
    if t == 0:
        out[kern.group_id()] = sums[0]


@kern.group_kernel
def group_sum(a, out):
    """Each group's sum, by the language's own reduction."""
    total = kern.group.reduce(thread_sum(a), kern.add)
    if kern.thread_id() == 0:
        out[kern.group_id()] = total


@kern.group_kernel
def histogram(a, out):
    """A group counts its bytes in shared memory, and adds the counts to the result."""
    t, size = kern.thread_id(), kern.group_size()
    counts = kern.shared(BINS, kern.u32)
    for k in range(t, BINS, size):
        counts[k] = 0
    kern.group.barrier()
    first = kern.group_id() * (size * HISTOGRAM_ITEMS) + t
    for k in range(HISTOGRAM_ITEMS):
        kern.atomic.add(counts, a[first + k * size], 1, scope="group")
    kern.group.barrier()
    for k in range(t, BINS, size):
        kern.atomic.add(out, k, counts[k])


@kern.group_kernel
def churn(out, steps):
    state = kern.u32(kern.thread_id() + 1)
    for _ in range(steps):
        state = (state ^ state >> 15) * 69069
    out[kern.thread_id()] = state
