"""A prefix sum in one pass, shaped for a GPU: it needs every instruction that the language has for speed."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import kern
from kern import f32, u32, u64

OWN, INCLUSIVE = 1 << 32, 2 << 32
AHEAD = 1 << 20


def flagged(flag, value):
    """A flag and its value share a word, so relaxed atomics can pass them on."""
    return u64(flag) | u64(kern.bitcast(value, u32))


def value_in(word, dtype):
    return kern.bitcast(u32(word), dtype)


def sum_before(tile, total, tiles, batches):
    """A warp publishes its tile's total and sums the earlier ones. A batch has one tile for each lane."""
    lane, size, dtype = kern.warp.lane(), kern.warp.size(), kern.typeof(total)
    batch, place = tile // size, tile % size
    watched, closes = batch - size + lane, place == size - 1 and lane == 0
    if lane == 0:
        kern.atomic.store(tiles, tile, flagged(OWN, total))

    word = u64(0 if lane < place else OWN)
    while kern.warp.any(word < OWN):
        if word < OWN:
            word = kern.atomic.load(tiles, tile - place + lane)
    near = kern.warp.reduce(value_in(word, dtype), kern.add)
    if closes:
        kern.atomic.store(batches, batch, flagged(OWN, near + total))

    word, inclusive, missing = u64(0 if watched >= 0 else INCLUSIVE), u64(0), u64(0)
    while inclusive <= missing:
        if word < INCLUSIVE:
            word = kern.atomic.load(batches, watched)
        inclusive, missing = kern.warp.ballot(word >= INCLUSIVE), kern.warp.ballot(word < OWN)
    # From left to right, so that the bits do not depend on which batch was found complete.
    first = 63 - kern.i64(kern.clz(inclusive))
    far = kern.warp.shuffle(value_in(word, dtype), first)
    for other in range(first + 1, size):
        far += kern.warp.shuffle(value_in(word, dtype), other)
    if closes:
        kern.atomic.store(batches, batch, flagged(INCLUSIVE, far + (near + total)))
    return far + near


@kern.group_kernel
def prefix_sums(out, x, ticket, tiles, batches, vectors):
    """Each thread sums a run of `vectors` times 4 items. An odd number keeps the lanes in different banks."""
    t, lane, warp, threads = kern.thread_id(), kern.warp.lane(), kern.warp.id(), kern.group_size()
    run, zero = 4 * vectors, x.dtype(0)
    staged, sums = kern.shared(threads * run, x.dtype), kern.shared(kern.warp.count(), x.dtype)
    tile = kern.group.broadcast(kern.i64(kern.atomic.add(ticket, 0, 1)) if t == 0 else 0, 0)
    begin = tile * len(staged)
    is_full = begin + len(staged) <= len(x)
    row, pitch = warp * kern.warp.size() * run + 4 * lane, 4 * kern.warp.size()

    if is_full:
        for k in kern.unroll(range(vectors)):
            kern.copy_async(staged, row + k * pitch, x, begin + row + k * pitch, 4)
    else:
        for j in range(t * run, (t + 1) * run):
            staged[j] = x[begin + j] if begin + j < len(x) else zero
    for j in range(32 * t, len(staged), 32 * threads):
        kern.prefetch(x, begin + AHEAD + j)
    kern.wait_copies()
    kern.warp.barrier()

    own = zero
    for k in kern.unroll(range(vectors)):
        a, b, c, d = kern.load_vector(staged, t * run + 4 * k, 4)
        own += (a + b) + (c + d)
    running = kern.warp.scan(own, kern.add, exclusive=True)
    if lane == kern.warp.size() - 1:
        sums[warp] = running + own
    kern.group.barrier()
    if warp == 0:
        part = sums[lane] if lane < len(sums) else zero
        below = kern.warp.scan(part, kern.add, exclusive=True)
        start = sum_before(tile, kern.warp.shuffle(below + part, len(sums) - 1), tiles, batches)
        if lane < len(sums):
            sums[lane] = start + below
    kern.group.barrier()

    before, four = sums[warp], kern.local(4, x.dtype)
    for k in kern.unroll(range(vectors)):
        for j, item in enumerate(kern.load_vector(staged, t * run + 4 * k, 4)):
            running += item
            four[j] = before + running
        kern.store_vector(staged, t * run + 4 * k, (four[0], four[1], four[2], four[3]))
    kern.warp.barrier()
    if is_full:
        for k in kern.unroll(range(vectors)):
            kern.store_vector(out, begin + row + k * pitch, kern.load_vector(staged, row + k * pitch, 4))
    else:
        for j in range(t * run, min((t + 1) * run, len(x) - begin)):
            out[begin + j] = staged[j]


def arguments(x, groups, vectors):
    status = np.zeros(1, u32), np.zeros(groups, u64), np.zeros(groups, u64)
    return np.zeros_like(x), x, *status, kern.const(vectors)


def scan(x, threads=64, vectors=3):
    groups = -(-len(x) // (threads * 4 * vectors))
    out, *rest = arguments(x, groups, vectors)
    prefix_sums[groups, threads](out, *rest)
    return out


@pytest.mark.parametrize("n", [1, 767, 768, 769, 70 * 768 + 5])
def test_integers_wrap_as_in_numpy(dev, n):
    if not dev.supports("forward_progress"):
        pytest.skip("a group waits for earlier ones")
    x = np.random.default_rng(n).integers(1 << 32, size=n, dtype=u32)
    np.testing.assert_array_equal(scan(x), x.cumsum(dtype=u32))


def test_floats_get_the_same_bits_each_time_without_a_race():
    x = np.random.default_rng(0).random(70 * 768 + 5, f32)
    with kern.device("debug:sm_90"):
        first, second = scan(x), scan(x)
    np.testing.assert_allclose(first, x.cumsum(dtype="f8"), rtol=1e-5)
    np.testing.assert_array_equal(first, second)


def ptx_for_hopper():
    return prefix_sums.compile(*arguments(np.zeros(4, f32), 1, 15), target="sm_90", group_size=128).code


def test_a_full_tile_moves_in_wide_instructions():
    fast = next(entry for entry in ptx_for_hopper().split(".entry ")[1:] if "$fast" in entry.partition("(")[0])
    wanted = {"cp.async.cg": 15, "ld.shared.v": 45, "st.shared.v": 15, "st.global.v": 15, "cp.async.wait_all": 1}
    assert {word: fast.count(word) for word in wanted} == wanted
    assert "prefetch.global.L2" in fast
    assert ".local" not in fast


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_nothing_spills(tmp_path):
    (tmp_path / "k.ptx").write_text(ptx_for_hopper())
    done = subprocess.run(["ptxas", "-v", "-arch=sm_90", "k.ptx"], cwd=tmp_path, capture_output=True, text=True)
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", done.stderr)) == {"0"}, done.stderr
