"""Elements of any size, outputs that overlap, mistakes, and the memory that a call takes."""

import numpy as np
import pytest
from references import is_low, random_bits, same_bits

import kern
from kern import f16, i32, u8, u32

WIDE = np.dtype([("tag", u8), ("words", u32, 20)])


def add_wide(a, b):
    for k in range(20):
        a.words[k] += b.words[k]
    return a


def test_large_packed_structs(dev):
    x = random_bits(WIDE, 700)
    want = x.copy()
    want["tag"], want["words"] = x["tag"][0], np.cumsum(x["words"], axis=0, dtype=u32)
    same_bits(kern.scan(x, add_wide), want)
    assert kern.reduce(x, add_wide).tobytes() == want[-1].tobytes()
    same_bits(kern.select(x, lambda v: v.tag > 99), x[x["tag"] > 99])


def is_marked(v):
    v.tag += 1
    return v.tag > 99


def test_a_callback_that_changes_its_parameter_spares_the_input(dev):
    x = random_bits(WIDE, 70)
    on_device, want = dev.array(x), x["tag"] + u8(1) > 99
    same_bits(kern.transform(is_marked, on_device), want)
    same_bits(kern.select(on_device, is_marked), x[want])
    assert kern.reduce(on_device, map=is_marked) == want.sum()
    same_bits(on_device, x)


def test_halves_are_added_in_f32(dev):
    assert kern.reduce(np.ones(4096, f16)) == 4096


@pytest.mark.parametrize(("call", "reference"), [(kern.scan, np.cumsum), (kern.sort, np.sort)])
def test_an_output_that_overlaps_its_input(dev, call, reference):
    x = random_bits(i32, 1001)
    for source, target in [(slice(1, None), slice(-1)), (slice(None), slice(None, None, -1))]:
        on_device = dev.array(x)
        call(on_device[source], out=on_device[target])
        same_bits(on_device[target], reference(x[source]).astype(i32))


def test_a_callback_is_checked(dev):
    table = dev.zeros(3, i32)
    with pytest.raises(kern.KernelError, match="test_operands.py"):
        kern.reduce(dev.arange(5, i32), map=lambda v: table[v])
    assert kern.reduce(dev.arange(5, i32)) == 10


X = np.arange(4, dtype=i32)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kern.reduce(X, 3), "must be functions"),
        (lambda: kern.reduce(X, out=X[:2]), "one element"),
        (lambda: kern.scan(X, lambda a, b: a, exclusive=True), "pass identity="),
        (lambda: kern.scan(X, out=np.broadcast_to(X, 4)), "read-only"),
        (lambda: kern.sort(np.zeros(2, WIDE)), "must hold numbers"),
        (lambda: kern.sort(np.array(["a"])), "elements must be"),
        (lambda: kern.sort_pairs(X, X, out=X), "a pair of arrays"),
        (lambda: kern.sort_pairs(X, X, out=(X, X)), "overlap"),
        (lambda: kern.histogram(X, 0, (0, 1)), "whole number of bins"),
        (lambda: kern.histogram(X, 2, (1, 0)), "the lower first"),
        (lambda: kern.bincount(X / 2, 2), "must hold integers"),
        (lambda: kern.scan(X, stream=0), "is no stream"),
    ],
)
def test_a_mistake_is_named(call, message):
    with kern.device("cpu"), pytest.raises(kern.LaunchError, match=message):
        call()


def test_the_counter_example_can_be_checked_by_hand():
    with pytest.raises(kern.OperatorError) as caught:
        kern.reduce(kern.device("cpu").array(X[1:]), lambda a, b: a + b * b)
    assert "a = 1, b = 2 and c = 3, op(op(a, b), c) is 14 but op(a, op(b, c)) is 122" in str(caught.value)


CALLS = {
    "reduce": (lambda x, out: kern.reduce(x, out=out[:1]), 0.01),
    "scan": (lambda x, out: kern.scan(x, out=out), 0.01),
    "select": (lambda x, out: kern.select(x, is_low), 1.01),  # Its result has room for the whole input.
    "sort": (lambda x, out: kern.sort(x, out=out), 1.1),
    "sort in place": (lambda x, out: kern.sort(x, out=x), 1.1),
}


@pytest.mark.parametrize("name", CALLS)
def test_scratch_is_small_and_is_used_again(fast, name):
    call, share = CALLS[name]
    x, out = fast.array(random_bits(u32, 1 << 22)), fast.empty(1 << 22, u32)
    fast.trim()
    before = fast.memory_info()[0]
    call(x, out)
    after = fast.memory_info()[0]
    assert after - before < share * x.nbytes
    for _ in range(3):
        call(x, out)
    assert fast.memory_info()[0] == after
    fast.trim()
    assert fast.memory_info()[0] == before
