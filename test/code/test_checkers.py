"""The functions of utils/drivers.sh choose the drivers that they name, and fail when a checker speaks."""

import subprocess
import sys
from pathlib import Path

import pytest

DRIVERS = Path(__file__).resolve().parents[2] / "utils/drivers.sh"
STORES = """
import numpy as np, kern

@kern.kernel
def store(i, a):
    a[INDEX] = i

with kern.device("DEVICE") as dev:
    store[64](np.zeros(64, "i4"))
print(dev.target)
"""
WRONG_OPENCL_CALL = """
import ctypes as c
cl, platform = c.CDLL("libOpenCL.so.1"), c.c_void_p()
cl.clGetPlatformIDs(1, c.byref(platform), None)
cl.clGetPlatformInfo(platform, 0, c.c_size_t(0), None, None)
"""
# The instance's flags are none that Vulkan has.
WRONG_VULKAN_CALL = """
import ctypes as c, struct
c.CDLL("libvulkan.so.1").vkCreateInstance(struct.pack("IPIPIPIP", 1, 0, 1 << 20, *[0] * 5), None, c.byref(c.c_void_p()))
"""


def run(function, source):
    command = ["bash", "-c", '. "$1" && "${@:2}"', "bash", DRIVERS, function, sys.executable, "-c", source]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def stores(device, index):
    return STORES.replace("DEVICE", device).replace("INDEX", index)


@pytest.mark.parametrize(
    ("function", "device", "takes_spirv"),
    [
        ("env", "opencl", False),
        ("with_pocl7", "opencl", True),
        ("with_oclgrind", "opencl", False),
        ("with_validation", "vulkan", False),
    ],
)
def test_a_sound_program_passes(function, device, takes_spirv):
    done = run(function, stores(device, "i"))
    assert (done.returncode, "+spirv" in done.stdout) == (0, takes_spirv), done.stderr


@pytest.mark.parametrize(
    ("function", "source", "said"),
    [
        ("with_oclgrind", stores("opencl", "0"), "data race"),
        ("with_oclgrind", WRONG_OPENCL_CALL, "CL_INVALID_VALUE"),
        ("with_validation", WRONG_VULKAN_CALL, "VUID-VkInstanceCreateInfo-flags"),
    ],
    ids=["race", "opencl-call", "vulkan-call"],
)
def test_a_checkers_message_is_a_failure(function, source, said):
    done = run(function, source)
    assert (done.returncode, "The checker said" in done.stderr, said in done.stderr) == (1, True, True), done.stderr


@pytest.mark.parametrize("function", ["with_oclgrind", "with_validation"])
def test_the_commands_status_is_kept(function):
    assert run(function, "raise SystemExit(3)").returncode == 3
