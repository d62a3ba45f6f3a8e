"""Data races, uninitialized shared memory and unfinished copies: each is found under every schedule, and named."""

import contextlib
import itertools
import re

import numpy as np
import pytest

import kern
from kern import f32, i32, i64, u8

RACES = {
    "the-same-value-twice": """
        if g == 0 or not fix:
            a[0] = 1  # first
    """,
    "one-reader-among-many-is-in-another-group": """
        if g < 64 or (g == 100 and not fix):
            b[g] = a[0]  # first
        kern.group.barrier()
        if g == 0:
            a[0] = 1  # second
    """,
    "one-reader-among-many-is-in-another-warp": """
        if g < 32 or (g == 40 and not fix):
            b[g] = a[0]  # first
        kern.warp.barrier()
        if g == 0:
            a[0] = 1  # second
    """,
    "a-shuffle-orders-nothing": """
        s[t] = 0
        kern.group.barrier()
        s[t] = t  # first
        other = kern.warp.shuffle_xor(t, 1) + i64(kern.warp.ballot(False))
        if fix:
            kern.warp.barrier()
        a[g] = s[other]  # second
    """,
    "a-vote-of-the-group-is-a-barrier": """
        s[t] = 0
        kern.group.barrier()
        s[t] = t  # first
        if kern.group.any(t == 3) if fix else kern.warp.any(t >= 0):
            a[g] = s[63 - t]  # second
    """,
    "atomics-of-the-group-in-two-groups": """
        kern.atomic.add(a, kern.group_id() if fix else 0, 1, scope="group")  # first
    """,
    "an-atomic-of-the-group-against-one-of-the-device": """
        if g < 64 or not fix:
            kern.atomic.add(a, 0, 1)  # first
        if g == 0:
            kern.atomic.add(a, 0, 1, scope="group")  # second
    """,
    "a-plain-read-of-a-counter": """
        kern.atomic.add(a, 0, 1)  # first
        b[g] = kern.atomic.load(a, 0) if fix else a[0]  # second
    """,
    "a-wide-access-over-a-narrow-one": """
        if g == 1:
            a.view(i64)[4] = 1  # first
        if g == 2:
            b[0] = a.view(u16)[20 if fix else 19]  # second
    """,
    "misaligned-neighbours": """
        a.view(u8)[(4 if fix else 3) * g + 1 :][:4].view(i32)[0] = g  # first
    """,
    "a-vector-that-overlaps": """
        kern.store_vector(a, 2 * g if fix else g, (1, 2))  # first
    """,
    "a-copy-that-is-not-waited-for": """
        kern.copy_async(s, t, b, g, 1)  # first
        if fix:
            kern.wait_copies()
        kern.group.barrier()
        a[g] = s[t]  # second
    """,
    "a-copy-that-only-its-own-thread-waits-for": """
        s[t] = 0
        kern.copy_async(s, t, b, g, 1)  # first
        kern.group.barrier()
        kern.wait_copies()
        if fix:
            kern.group.barrier()
        a[g] = s[63 - t]  # second
    """,
    "a-source-that-changes-under-its-copy": """
        kern.copy_async(s, t, b, g, 1)  # first
        if fix:
            kern.wait_copies()
        b[g] = 5
        kern.wait_copies()
    """,
}


@pytest.mark.parametrize("name", RACES)
def test_a_race_is_found_under_every_schedule(suspect, seeds, name):
    kernel = suspect(RACES[name])
    for seed in seeds(12):
        said = kernel.report()
        assert "data race" in said and said.endswith(f"KERN_DEBUG_SEED={seed}")


def test_a_report_names_the_element_both_threads_and_both_chains_of_calls(suspect):
    kernel = suspect("""
        def put(at):
            s[at] = 1  # first
        def get(at):
            return s[at]  # second
        s[t] = 0
        kern.group.barrier()
        if g == 67:
            put(9)  # one
        if g == 70:
            a[0] = get(8 if fix else 9)  # other
    """)
    said = kernel.report()
    assert re.search(rf"element \[9\] of the shared array from \S*{kernel.path.name}:6:", said)
    assert "thread 3 of group 1 writes it" in said and "thread 6 of group 1 reads it" in said
    assert all(kernel.place(tag) in said for tag in ("one", "other"))


@pytest.mark.parametrize("layout", [lambda m: m, lambda m: m.T, lambda m: m[::-1, ::-2], lambda m: m[3:, 1:].T[::-1]])
def test_the_element_is_named_as_the_argument_has_it(debug, layout):
    @kern.kernel
    def collide(index, grids):
        if index == (0, 1) or index == (2, 0):
            grids[1][4, 2] = 1

    grids = debug.zeros((1, 1), f32), layout(debug.zeros((12, 14), f32))
    with pytest.raises(kern.KernelError, match=r"data race on grids\[1\]\[4, 2\]") as caught:
        collide[3, 2](grids)
        debug.synchronize()
    assert "index (0, 1)" in str(caught.value) and "index (2, 0)" in str(caught.value)


def test_arguments_that_overlap_in_part():
    @kern.kernel
    def copy(i, out, x):
        out[i] = x[i]

    memory = np.arange(2000, dtype=i32)
    copy[1000](memory[:1000], memory[1000:])
    with pytest.raises(kern.KernelError, match="data race"):
        copy[1000](memory[:1000], memory[999:])


@kern.struct
class Padded:
    tag: u8
    value: i64


def test_padding_and_other_fields_are_not_touched(debug):
    @kern.group_kernel
    def fields(out, whole: kern.Const):
        t, records = kern.thread_id(), kern.shared(1, Padded)
        if t == 0:
            records[0].tag = 7
        if t == 1 and whole:
            records[0].value = 9
        kern.group.barrier()
        out[t] = records[0]

    out = np.zeros(2, Padded.dtype)
    fields[1, 2](out, True)
    assert out.tolist() == [(7, 9)] * 2
    with pytest.raises(kern.KernelError, match=r"uninitialized shared memory: .* byte 8 of element \[0\]"):
        fields[1, 2](out, False)


def test_the_view_of_a_field_reaches_one_item_of_an_array():
    @kern.kernel
    def bump(i, records):
        records["items"][0, i] += i + records[0].count

    records = np.array([((0, 0, 0), 5)], [("items", i32, 3), ("count", i32)])
    bump[3](records)
    assert records["items"].tolist() == [[5, 6, 7]]


def test_one_unwritten_byte_of_shared_memory(suspect):
    kernel = suspect("""
        for k in range(4):
            if fix or g != 70 or k != 2:
                s.view(u8)[4 * t + k] = 1
        a[g] = s[t]  # first
    """)
    assert "thread 6 of group 1 reads byte 2 of element [6]" in kernel.report()


def test_one_race_among_a_million_threads(debug):
    @kern.kernel
    def spread(i, a, stray):
        a[i + 1 if i == stray else i] += a[-1]

    a = debug.full(10**6 + 1, 1, u8)
    spread[10**6](a, -1)
    assert a.numpy().sum() == 2 * 10**6 + 1
    with pytest.raises(kern.KernelError, match=r"data race on a\[777778\]"):
        spread[10**6](a, 777777)
        debug.synchronize()


@kern.group_kernel
def follow(a, sums, actions, barriers):
    """At each step a thread does nothing, reads or writes; then its warp may pass a barrier, or its group."""
    for step in range(len(actions)):
        action = actions[step, kern.global_id()]
        if action == 1:
            sums[kern.global_id()] += a[0]
        elif action == 2:
            a[0] = 1
        if barriers[step, kern.group_id(), -1]:
            kern.group.barrier()
        elif barriers[step, kern.group_id(), kern.warp.id()]:
            kern.warp.barrier()


def test_the_few_readers_that_are_kept_lose_no_race(seeds):
    def race(first, second):
        (step, thread), (later, other) = first, second
        if thread == other or max(actions[step, thread], actions[later, other]) < 2:
            return False
        between = barriers[step:later, thread // 96]
        same_group, same_warp = thread // 96 == other // 96, thread // 32 == other // 32
        return not (same_group and between[:, -1].any() or same_warp and between[:, thread % 96 // 32].any())

    outcomes = []
    for seed in seeds(600):
        rng = np.random.default_rng(seed)
        actions, barriers = np.zeros((6, 192), i32), rng.random((6, 2, 4)) < [0.8, 0.8, 0.8, 0.5]
        for step, reach in enumerate(rng.choice([1, 32, 34, 96, 98], 6, p=[0.2, 0.4, 0.2, 0.15, 0.05])):
            actions[step, rng.integers(reach, size=8)] = 1
        actions[rng.integers(6)] = 2 * (np.arange(192) == rng.integers(40))
        expected = any(race(*pair) for pair in itertools.combinations(np.argwhere(actions), 2))
        with pytest.raises(kern.KernelError, match="data race") if expected else contextlib.nullcontext():
            follow[2, 96](np.zeros(1, i32), np.zeros(192, i32), actions, barriers)
        outcomes.append(expected)
    assert 100 < sum(outcomes) < 500
