"""What atomics and fences order: a decoupled look-back scan with each fence taken out, and the rules one by one."""

import numpy as np
import pytest

import kern
from kern import i32, i64

NOTHING, AGGREGATE, PREFIX = range(3)
FENCES = ["before the aggregate's flag", "after reading flags", "before the prefix's flag"]


def plain_store(view, index, value):
    view[index] = value


def plain_load(view, index):
    return view[index]


@kern.group_kernel
def look_back_scan(out, x, tickets, flags, values, store, load, without, scope):
    """A tile publishes its sum; then its first warp adds up those before it, back to one that has a prefix."""

    def fence(name):
        if name != without:
            kern.fence("device")
        elif scope is not None:
            kern.fence(scope)

    t, last = kern.thread_id(), kern.group_size() - 1
    tile = kern.group.broadcast(kern.atomic.add(tickets, 0, 1) if t == 0 else i32(0), 0)
    at = tile * kern.group_size() + t
    within = kern.group.scan(x[at], kern.add)
    total = kern.group.broadcast(within, last)
    before = i64(0)
    if kern.warp.id() == 0:
        if t == 0:
            store(values, (AGGREGATE, tile), total)
            fence(FENCES[0])
            kern.atomic.store(flags, tile, AGGREGATE)
        other = tile - 1 - t
        while True:
            flag = i32(NOTHING)
            while kern.warp.any(flag == NOTHING):
                flag = kern.atomic.load(flags, other) if other >= 0 else i32(PREFIX)
            fence(FENCES[1])
            finished = kern.warp.ballot(flag == PREFIX)
            counts = other >= 0 and t <= i64(kern.ctz(finished))
            before += kern.warp.reduce(load(values, (flag, other)) if counts else 0, kern.add)
            if finished != 0:
                break
            other -= kern.warp.size()
        if t == 0:
            store(values, (PREFIX, tile), before + total)
            fence(FENCES[2])
            kern.atomic.store(flags, tile, PREFIX)
    out[at] = kern.group.broadcast(before, 0) + within


def scan_is_right(without=None, scope=None, store=plain_store, load=plain_load):
    tiles, size = 48, 40
    x = np.random.default_rng(0).integers(1, 1000, tiles * size)
    out, state = np.zeros_like(x), (np.zeros(1, i32), np.zeros(tiles, i32), np.zeros((3, tiles), i64))
    look_back_scan[tiles, size](out, x, *state, store, load, without, scope)
    return np.array_equal(out, x.cumsum())


@pytest.mark.parametrize("name", ["debug", "debug:sm_90", "debug:x86-64-v3"])
def test_a_look_back_scan_passes_under_many_schedules(seeds, name):
    with kern.device(name):
        for _ in seeds(20):
            assert scan_is_right()


@pytest.mark.parametrize("scope", [None, "group"], ids=["removed", "narrowed"])
@pytest.mark.parametrize("fence", FENCES)
def test_a_look_back_scan_races_without_any_one_of_its_fences(seeds, fence, scope):
    for _ in seeds(10):
        with pytest.raises(kern.KernelError, match=r"data race on values\["):
            scan_is_right(fence, scope)


@pytest.mark.parametrize(("fence", "scope"), [(None, None), *((f, s) for f in FENCES for s in (None, "group"))])
def test_a_scan_that_publishes_with_atomics_alone_reads_stale_values_without_a_fence(seeds, fence, scope):
    right = [scan_is_right(fence, scope, store=kern.atomic.store, load=kern.atomic.load) for _ in seeds(20)]
    assert all(right) == (fence is None)


def message(send, receive, sender=0, receiver=64, others="pass"):
    """One thread writes `b[0]` and raises the flag `a[0]` to 1, and another waits for that and reads."""
    return f"""
        def wait(value=1, order="relaxed", scope="device"):
            while kern.atomic.load(a, 0, order=order, scope=scope) != value:
                pass
        def tell(value=1, order="relaxed", scope="device"):
            kern.atomic.store(a, 0, value, order=order, scope=scope)
        if g == {sender}:
            b[0] = 7  # first
            {send}
        if g == 100:
            {others}
        if g == {receiver}:
            {receive}
            a[1] = b[0]  # second
    """


RULES = {
    "a-store-must-release": message('tell(order="release" if fix else "relaxed")', 'wait(order="acquire")'),
    "a-load-must-acquire": message('tell(order="release")', 'wait(order="acquire" if fix else "relaxed")'),
    "a-fence-releases-for-later-atomics": message(
        "kern.fence() if fix else None; tell(); kern.fence()", 'wait(order="acquire")'
    ),
    "a-fence-acquires-for-earlier-atomics": message(
        'tell(order="release")', "kern.fence(); wait(); kern.fence() if fix else None"
    ),
    "a-release-covers-only-what-came-before": message(
        'tell(order="release"); b[1 if fix else 0] = 7', 'wait(order="acquire")'
    ).replace("  # first", ""),
    "a-fence-of-the-group-is-enough-within-it": message(
        'kern.fence("group"); tell()', 'wait(); kern.fence("group")', receiver="(63 if fix else 64)"
    ),
    "atomics-of-the-group-order-within-it": message(
        'tell(order="release" if fix else "relaxed", scope="group")',
        'wait(order="acquire", scope="group")',
        receiver=63,
    ),
    "a-change-continues-a-release-and-a-store-ends-it": message(
        'tell(order="release")',
        'wait(2); wait(2, order="acquire")',
        others="wait(); kern.atomic.add(a, 0, 1) if fix else tell(2)",
    ),
    "order-passes-through-a-third-thread": message(
        'tell(order="release")',
        'wait(2); wait(2, order="acquire")',
        others='wait(order="acquire" if fix else "relaxed"); tell(2, order="release")',
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_of_ordering(suspect, seeds, name):
    kernel = suspect(RULES[name])
    for _ in seeds(10):
        assert "data race on b[0]" in kernel.report()
        assert kernel.run(True)[1] == 7


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize("team", ["group", "warp"])
def test_one_thread_releases_and_acquires_for_its_team_across_barriers(suspect, seeds, team, missing):
    kernel = suspect(
        f"""
        if kern.group_id() == 0:
            b[t] = t  # first
            if fix or {missing} != 0:
                kern.{team}.barrier()
            if t == 0:
                kern.atomic.store(a, 255, 1, order="release")
        else:
            while t == 0 and kern.atomic.load(a, 255, order="acquire") == 0:
                pass
            if fix or {missing} != 1:
                kern.{team}.barrier()
            a[t] = b[t]  # second
        """,
        (2, 64 if team == "group" else 32),
    )
    for _ in seeds(10):
        assert "data race" in kernel.report()


def test_a_lock_in_an_index_kernel(suspect, seeds):
    kernel = suspect(
        """
        while kern.atomic.compare_exchange(b, 0, 0, 1, order="acquire") != 0:
            pass
        a[0] += 1  # first
        kern.atomic.store(b, 0, 0, order="release" if fix else "relaxed")
        """,
        300,
    )
    for _ in seeds(3):
        assert kernel.run(True)[0] == 300
        assert "data race on a[0]" in kernel.report()


def test_fences_are_sequentially_consistent(suspect, seeds):
    kernel = suspect(
        """
        kern.atomic.store(b, i, 1)
        if fix:
            kern.fence()
        a[i] = kern.atomic.load(b, i ^ 1)
        """,
        256,
    )
    for _ in seeds(5):
        assert kernel.run(True).reshape(-1, 2).any(axis=1).all()
        assert not kernel.run(False).reshape(-1, 2).any(axis=1).all()


def test_a_chain_of_many_releases():
    @kern.kernel
    def last_one_sums(i, total, parts, done):
        parts[i] = i
        if kern.atomic.add(done, 0, 1, order="acq_rel") == len(parts) - 1:
            total[0] = sum(parts)

    n, total = 100_000, np.zeros(1, i64)
    last_one_sums[n](total, np.zeros(n, i64), np.zeros(1, i32))
    assert total[0] == n * (n - 1) // 2
