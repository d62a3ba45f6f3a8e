"""Targets are named alike in `compile`, by devices, and after `debug:`."""

import numpy as np
import pytest

import kern

SPIRV = b"\x03\x02\x23\x07"


@kern.kernel
def twice(i, a):
    a[i] += a[i]


@pytest.mark.parametrize("target", ["vulkan", "vulkan-f64+warp=8", "opencl+spirv"])
def test_spirv_is_bytes(target):
    compiled = twice.compile(np.ones(4, "f4"), target=target)
    assert (compiled.target, compiled.code[:4]) == (target, SPIRV)


def test_opencl_c_is_text():
    assert "get_local_id" in twice.compile(np.ones(4, "f4"), target="opencl-f64").code


def test_a_change_reaches_the_compiler():
    assert twice.compile(np.ones(4, "f4"), target="vulkan+group=32").group_size == 32
    with pytest.raises(kern.CompileError, match="f64"):
        twice.compile(np.ones(4, "f8"), target="vulkan-f64")


@pytest.mark.parametrize("target", ["vulkan+", "vulkan+spirv", "vulkan+warp=3", "opencl+warp=8", "sm_90-f64"])
def test_an_impossible_change(target):
    with pytest.raises(kern.CompileError, match="unknown target"):
        twice.compile(np.ones(4, "f4"), target=target)
    with pytest.raises(kern.DeviceError, match="unknown device"):
        kern.device(f"debug:{target}")


def test_the_debug_device_takes_changes():
    dev = kern.device("debug:vulkan+warp=8-f64")
    assert (dev.target, dev.warp_size, dev.supports("f64")) == ("debug:vulkan-f64+warp=8", 8, False)


@pytest.mark.parametrize("kind", ["opencl", "vulkan"])
def test_a_device_is_listed_and_its_target_compiles(kind):
    dev = kern.device(kind)
    assert dev in kern.devices() and dev.target.startswith(kind)
    assert twice.compile(dev.zeros(4, "f4")).code == twice.compile(np.ones(4, "f4"), target=dev.target).code
