"""Lengths at the edges of tiles, and past what 32 bits count."""

import numpy as np
import pytest
from references import CHECKS

import kern
from kern import i64, u8, u32

# Every tile of every tuning table is a power of two times one of these.
ODD_FACTORS = (1, 3, 5, 7, 15)


@pytest.mark.parametrize("name", CHECKS)
def test_a_tile_and_its_neighbours(dev, name):
    tiles = [128, 256, 1024] if dev.kind == "debug" else [odd << k for odd in ODD_FACTORS for k in range(7, 17)]
    for tile in tiles:
        for n in (tile - 1, tile, tile + 1):
            CHECKS[name](dev, n)


@pytest.mark.parametrize("name", CHECKS)
def test_more_than_the_caches_hold(fast, name):
    CHECKS[name](fast, 5_000_011)


def test_a_thousand_long_scans_agree(dev):
    if dev.kind != "cuda":
        pytest.skip("it is about the races of a real GPU")
    x = np.random.default_rng(0).normal(size=1 << 24).astype("f4")
    on_device, out = dev.array(x), dev.empty(len(x), "f4")
    first = kern.scan(on_device).view(u32)
    assert abs(first.numpy().view("f4") - np.cumsum(x, dtype=float)).max() < 1
    for _ in range(1000):
        kern.scan(on_device, out=out)
        assert not kern.reduce(kern.transform(kern.xor, first, out.view(u32)), kern.or_)


@kern.kernel
def count_up(i, x):
    x[i] = i % 251


@pytest.fixture
def huge(request, dev):
    if not request.config.getoption("--huge") or dev.kind not in ("cpu", "cuda"):
        pytest.skip("needs 13 GiB on the CPU or on CUDA: pass --huge")
    x = dev.empty(251 * 17_200_000, u8)
    count_up[len(x)](x)
    assert len(x) > 1 << 32
    yield x
    dev.trim()


def test_folding_and_counting_past_32_bits(huge):
    repeats = len(huge) // 251
    assert kern.reduce(huge) == repeats * sum(range(251))
    assert kern.bincount(huge, 251).tolist() == [repeats] * 251
    assert kern.histogram(huge, 1, (0, 256)).tolist() == [len(huge)]
    kern.scan(huge, out=huge)
    ends = np.cumsum(np.arange(251)) + (repeats - 1) * sum(range(251))
    assert huge[-251:].tolist() == (ends % 256).tolist()


def test_selecting_and_sorting_past_32_bits(huge):
    repeats = len(huge) // 251
    kept = kern.select(huge, lambda v: v != 7)
    assert len(kept) == 250 * repeats > 1 << 32
    assert kept[-250:].tolist() == [v for v in range(251) if v != 7]
    del kept
    kern.sort(huge, out=huge)
    starts = np.arange(251, dtype=i64) * repeats
    assert kern.gather(huge, starts).tolist() == kern.gather(huge, starts + repeats - 1).tolist() == [*range(251)]
