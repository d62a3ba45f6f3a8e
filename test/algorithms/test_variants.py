"""Each target's variants on the debug device, which finds races, and waits that the target does not allow."""

import numpy as np
import pytest
from references import CHECKS, same_bits

import kern

SMALL = "-i64_atomics-f64+group=64+shared=16384"


@pytest.mark.parametrize("name", CHECKS)
def test_the_cuda_variants_have_no_race_under_any_seed(name, monkeypatch):
    for seed in range(2, 10):
        monkeypatch.setenv("KERN_DEBUG_SEED", str(seed))
        CHECKS[name](kern.device("debug:sm_90"), 25_001 + seed)


@pytest.mark.parametrize("name", ["scan", "scan_in_order", "partition"])
def test_looking_back_over_more_batches_than_a_warp_has_lanes(name):
    CHECKS[name](kern.device("debug"), 34 * 32 * 256 + 5)


def test_floats_have_the_same_bits_under_any_schedule(monkeypatch):
    x = kern.device("debug").array(np.random.default_rng(0).normal(size=30_000).astype("f4"))
    total, prefixes = kern.reduce(x), kern.scan(x).numpy()
    for seed in range(2, 8):
        monkeypatch.setenv("KERN_DEBUG_SEED", str(seed))
        assert kern.reduce(x).tobytes() == total.tobytes()
        same_bits(kern.scan(x), prefixes)


@pytest.mark.parametrize("target", ["x86-64-v3", "sm_60", "vulkan+warp=8", "opencl" + SMALL])
@pytest.mark.parametrize("name", CHECKS)
def test_the_variants_of_other_targets(target, name):
    CHECKS[name](kern.device(f"debug:{target}"), 70_001 if target.startswith("x86") else 9_001)
