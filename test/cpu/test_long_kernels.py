"""Kernels so long that the CPU runs them in pieces."""

import numpy as np
import pytest

import kern

STEPS = 3000


@kern.kernel
def chain(i, x, places, y):
    v, kept = x[i], x[i] * 3
    for k in kern.unroll(range(STEPS)):
        v = v * 5 + k
        if k % 500 == 250:
            v += x[places[k // 500]]
    y[i] = v + kept


def test_values_cross_the_pieces():
    x, places, y = np.arange(77, dtype="u4"), np.arange(6), np.zeros(77, "u4")
    chain[77](x, places, y)
    want = x.copy()
    for k in range(STEPS):
        want = want * 5 + k + (x[k // 500] if k % 500 == 250 else 0)
    assert np.array_equal(y, want + x * 3)
    assert "$1" in chain.compile(x, places, y).code


@pytest.mark.parametrize("step", [0, 3, 5])
def test_a_failure_in_one_piece_ends_the_others(step):
    x, places, y = np.arange(77, dtype="u4"), np.arange(6), np.zeros(77, "u4")
    places[step] = 2**40
    with pytest.raises(kern.KernelError, match=str(2**40)):
        chain[77](x, places, y)
    assert not y.any()


def test_a_piece_may_be_one_side_of_a_branch_in_a_loop():
    @kern.kernel
    def run(i, y):
        scratch = kern.local(4, kern.u32)
        for turn in range(i % 3):
            if (i + turn) % 2:
                for k in kern.unroll(range(STEPS // 3)):
                    scratch[(i + k) % 4] = scratch[k % 4] * 3 + k
        y[i] = scratch[0] + scratch[3]

    run[40](y := np.zeros(40, "u4"))
    with kern.device("debug"):
        run[40](want := np.zeros(40, "u4"))
    assert want.any() and np.array_equal(y, want)


def test_thousands_of_values_at_once():
    """Each round needs the one before, so the places where they wait are used again."""

    @kern.kernel
    def run(i, x):
        values = tuple(x[i] * (k + 1) for k in kern.unroll(range(1500)))
        for _ in kern.unroll(range(3)):
            values = tuple(values[k] * 3 + values[(k + 700) % 1500] for k in kern.unroll(range(1500)))
        x[i] = sum(values[k] * k for k in kern.unroll(range(1500)))

    x, steps = np.arange(45, dtype="u8"), np.arange(1500, dtype="u8")
    values = x[:, None] * (steps + 1)
    for _ in range(3):
        values = values * 3 + np.roll(values, -700, axis=1)
    run[45](x)
    assert np.array_equal(x, values @ steps)


@pytest.mark.parametrize("count", [289, 290, 291, 400])
def test_a_piece_may_read_the_arguments_of_a_failure(count):
    @kern.kernel
    def run(i, out, terms):
        place = sum(terms)
        for _ in kern.unroll(range(STEPS // 2)):
            place = place * place + 1
        out[place | 1] = 1

    with pytest.raises(kern.KernelError, match="out of bounds"):
        run[1](np.zeros(1, "i4"), (0,) * count)
