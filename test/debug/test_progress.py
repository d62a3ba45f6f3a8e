"""Collectives that threads miss, and loops that wait: those that can end do, and the others are reported."""

import pytest

import kern

DISAGREEMENTS = {
    "the-same-barrier-in-different-iterations": """
        for k in range(2):
            if k == (0 if fix else t % 2):  # second
                kern.group.barrier()  # first
    """,
    "a-condition-around-a-barrier-that-none-reaches": """
        if fix or t < 5:  # second
            if b[0] != 0:
                kern.group.barrier()  # first
    """,
    "a-loop-that-one-thread-leaves-early": """
        k = 0
        while k < (3 if fix or g != 77 else 2):
            kern.group.barrier()  # first
            k += 1
    """,
    "a-shuffle-in-half-a-warp": """
        if t < (32 if fix else 16):  # second
            a[g] = kern.warp.shuffle(t, 0)  # first
    """,
    "two-ballots": """
        if (t // 32 if fix else t) % 2:
            a[g] = kern.warp.ballot(t > 3)  # first
        else:
            b[g] = kern.warp.ballot(t > 4)  # second
    """,
}


@pytest.mark.parametrize("name", DISAGREEMENTS)
def test_threads_that_disagree_around_a_collective(suspect, seeds, name):
    kernel = suspect(DISAGREEMENTS[name])
    for _ in seeds(4):
        assert "only some threads" in kernel.report()


DEADLOCKS = {
    "a-flag-that-nobody-raises": """
        if g == 0 and fix:
            kern.atomic.store(a, 0, 1)
        while kern.atomic.load(a, 0) == 0:  # first
            pass
    """,
    "a-loop-that-counts-its-turns": """
        if g == 0 and fix:
            kern.atomic.store(a, 0, 1)
        turns = 0
        while kern.atomic.load(a, 0) == 0:  # first
            turns += 1
        b[g] = turns
    """,
    "a-whole-warp-that-waits": """
        if g == 0 and fix:
            kern.atomic.store(a, 0, 1)
        while kern.warp.any(kern.atomic.load(a, 0) == 0):  # first
            pass
    """,
    "a-flag-that-is-raised-past-a-barrier": """
        if t == 0 and fix:
            kern.atomic.store(a, kern.group_id(), 1)
        while t == 1 and kern.atomic.load(a, kern.group_id()) == 0:  # first
            pass
        kern.group.barrier()
        kern.atomic.store(a, kern.group_id(), 1)
    """,
    "two-groups-that-wait-for-each-other": """
        if g == 0:
            while not fix and kern.atomic.load(a, 1) == 0:  # first
                pass
            kern.atomic.store(a, 0, 1)
        if g == 64:
            while kern.atomic.load(a, 0) == 0:  # second
                pass
            kern.atomic.store(a, 1, 1)
    """,
    "a-lock-that-is-never-freed": """
        if t == 0:
            while kern.atomic.exchange(a, 0, 1) != 0:  # first
                pass
            if fix:
                kern.atomic.store(a, 0, 0)
    """,
}


@pytest.mark.parametrize("name", DEADLOCKS)
def test_a_deadlock_is_an_error(suspect, seeds, name):
    kernel = suspect(DEADLOCKS[name])
    for _ in seeds(8):
        assert "deadlock" in kernel.report()


def test_waiting_for_a_group_that_has_not_started(suspect):
    kernel = suspect(
        """
        kern.atomic.add(a, 0, 1)
        while kern.atomic.load(a, 0) < (4 if fix else kern.group_count()):  # first
            pass
        """,
        (1000, 1),
    )
    assert "of the 1000 groups have not started" in kernel.report()


LONG_WAITS = {
    "for-a-thread-that-computes": """
        if g == 0:
            x = 1
            for k in range(200_000):
                x = x * 3 + k
            kern.atomic.store(a, 0, 1 if x else 2)
        while kern.atomic.load(a, 0) == 0:
            pass
    """,
    "until-patience-ends": """
        turns = 0
        while kern.atomic.load(b, 0) == 0 and turns < 1000:
            turns += 1
        kern.atomic.store(a, 0, 1)
    """,
    "while-one-lane-counts": """
        left = 300 if t == 5 else 0
        while kern.group.any(left > 0):
            left = max(left - 1, 0)
        kern.atomic.store(a, 0, 1)
    """,
    "while-a-local-array-counts": """
        count = kern.local(1, i32)
        while count[0] < 1000:
            count[0] += 1
        kern.atomic.store(a, 0, 1)
    """,
}


@pytest.mark.parametrize("name", LONG_WAITS)
def test_a_long_wait_is_no_deadlock(suspect, seeds, name):
    kernel = suspect(LONG_WAITS[name])
    for _ in seeds(3):
        assert kernel.run(True)[0] == 1


def test_waiting_where_the_target_promises_no_progress(suspect):
    kernel = suspect(LONG_WAITS["for-a-thread-that-computes"])
    with kern.device("debug:vulkan"), pytest.raises(kern.KernelError, match="lacks forward_progress"):
        kernel.run(True)
