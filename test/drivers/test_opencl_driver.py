"""The OpenCL driver, and the choice of the default device. Pretend.c makes PoCL look like other devices."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kern

TYPE, MAX_MEM_ALLOC_SIZE, SINGLE_FP_CONFIG, GLOBAL_MEM_SIZE = "0x1000", "0x1010", "0x101b", "0x101f"
LOCAL_MEM_SIZE, ENDIAN_LITTLE, AVAILABLE, COMPILER_AVAILABLE = "0x1023", "0x1026", "0x1027", "0x1028"
PROFILE, VERSION, EXTENSIONS, IL_VERSION = "0x102e", "0x102f", "0x1030", "0x105b"
CPU, GPU = 2, 4

SCRIPT = """
import numpy as np
import kern

@kern.kernel
def count(i, a):
    a[i] = i

@kern.group_kernel
def count_in_groups(a):
    a[kern.global_id()] = kern.global_id()

def attempt(action):
    try:
        print(action())
    except kern.Error as error:
        print(type(error).__name__, error)
"""


@pytest.fixture
def dev():
    with kern.device("opencl") as device:
        yield device
        device.synchronize()


@pytest.fixture(scope="module")
def layer(tmp_path_factory):
    library = tmp_path_factory.mktemp("layer") / "pretend.so"
    subprocess.run(["clang-22", "-shared", "-fPIC", Path(__file__).with_name("Pretend.c"), "-o", library], check=True)
    return library


@pytest.fixture
def run(layer, tmp_path):
    """Runs a script in a new process, in which the settings of Pretend.c hold, and gives what it printed."""

    def run_script(text, settings=(), **variables):
        path = tmp_path / "main.py"
        path.write_text(SCRIPT + text)
        env = {**os.environ, "OPENCL_LAYERS": str(layer), "KERN_DEVICE": "", **variables}
        env |= {f"PRETEND_{name}": str(value) for name, value in dict(settings).items()}
        done = subprocess.run([sys.executable, path], env=env, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run_script


# Finding devices


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({ENDIAN_LITTLE: 0}, "it is big-endian"),
        ({PROFILE: "EMBEDDED_PROFILE"}, "it has no 64-bit integers"),
        ({VERSION: "OpenCL 1.1 old"}, "it is older than OpenCL 1.2"),
        ({AVAILABLE: 0}, "it is not available"),
        ({COMPILER_AVAILABLE: 0}, "it has no compiler"),
    ],
)
def test_says_why_a_device_is_left_out(dev, run, settings, reason):
    said = run("attempt(lambda: kern.device('opencl'))", settings)
    assert said == f"DeviceError device 'opencl' is absent: kern cannot use {dev.name}: {reason}"


def test_says_that_there_is_no_driver(run, tmp_path):
    assert "finds no driver" in run("attempt(lambda: kern.device('opencl'))", OCL_ICD_VENDORS=str(tmp_path))


def test_an_artifact_gives_the_code_whose_features_the_device_has(run, tmp_path):
    source, path = tmp_path / "k.mlir", tmp_path / "k.kern"
    source.write_text("""
        kern.kernel @k[%i](%a) {
          %has = kern.supports "f64"
          kern.store %has, %a[%i]
        }
        kern.instance @tell = @k[si64](!kern.view<?xi1>)""")
    subprocess.run(
        ["kern-translate", source, "--to-artifact", "--target=opencl,opencl-f64-i64_atomics", "-o", path], check=True
    )
    script = f"a = kern.device('opencl').zeros(1, bool)\nkern.load({str(path)!r})[1](a)\nprint(a.tolist())"
    assert run(script, {}) == "[True]"
    assert run(script, {EXTENSIONS: "cles_khr_int64"}) == "[False]"


def test_the_target_follows_the_device(run):
    settings = {
        PROFILE: "EMBEDDED_PROFILE",
        EXTENSIONS: "cl_khr_fp64_not cles_khr_int64 cl_khr_int64_base_atomics",
        SINGLE_FP_CONFIG: 0,
        LOCAL_MEM_SIZE: 16384,
        IL_VERSION: "none",
    }
    script = "dev = kern.device('opencl')\na = dev.empty(3, np.int8)\ncount[3](a)\nprint(dev.target, a.tolist())"
    assert run(script, settings) == "opencl-f64-i64_atomics-float_controls+shared=16320 [0, 1, 2]"


@pytest.mark.parametrize(
    ("node", "kind", "expected"),
    [
        (None, GPU, "cpu False"),
        ("dri/card0", GPU, "cpu False"),
        ("dri/renderD128", CPU, "cpu True"),
        ("dri/renderD128", CPU | GPU, "cpu True"),
        ("dri/renderD128", GPU, "opencl True"),
        ("nvidia0", GPU, "opencl True"),
    ],
)
def test_the_default_is_a_gpu_and_no_driver_is_loaded_without_a_sign_of_one(run, layer, tmp_path, node, kind, expected):
    (tmp_path / "dev/dri").mkdir(parents=True)
    if node:
        (tmp_path / "dev" / node).touch()
    script = "print(kern.device().kind, any(n in open('/proc/self/maps').read() for n in ('libOpenCL', 'libvulkan')))"
    preload = f"{os.environ.get('LD_PRELOAD', '')} {layer}"
    assert run(script, {"ROOT": tmp_path, TYPE: kind}, LD_PRELOAD=preload, CUDA_VISIBLE_DEVICES="") == expected


# Limits and failures


def test_launches_respect_the_limit_of_their_kernel(run):
    script = """
a = kern.device("opencl").zeros(1000, np.int32)
count[1000](a)
print(a.tolist() == list(range(1000)))
attempt(lambda: count_in_groups[2, 64](a))
"""
    assert (
        run(script, {"GROUP": 24})
        == "True\nLaunchError the kernel has groups of 64 threads, but the device allows it 24"
    )


def test_an_allocation_fails_at_once(run):
    script = """
dev = kern.device("opencl")
held = [dev.empty(900_000, np.uint8) for _ in range(2)]
for size in 1_000_001, 900_000, 12345:
    attempt(lambda: dev.empty(size, np.uint8))
held.pop()
print(dev.full(900_000, 3, np.uint8).numpy().sum())
"""
    *errors, last = run(script, {MAX_MEM_ALLOC_SIZE: 1_000_000, GLOBAL_MEM_SIZE: 2_000_000, "LATE": 12345}).splitlines()
    assert [error.split()[0] for error in errors] == ["OutOfMemoryError"] * 3
    assert last == "2700000"


def test_a_failed_build_gives_the_log_of_the_driver(run):
    script = "attempt(lambda: count[1](kern.device('opencl').empty(1, np.int32)))"
    said = run(script, {"SOURCE": "#error no such luck", IL_VERSION: "none"})
    assert said.startswith("ArtifactError the OpenCL driver refused") and "no such luck" in said
    assert "its code has no kernel" in run(script, {"SOURCE": "kernel void other() {}", IL_VERSION: "none"})


# Addresses


@pytest.fixture
def fill():
    """kern_fill on the device's default stream, which gives its message if it fails."""
    kern.device("opencl")
    path = next(
        line.split(maxsplit=5)[5]
        for line in Path("/proc/self/maps").read_text().splitlines()
        if "libkern-runtime" in line
    )
    runtime = ctypes.CDLL(path)
    runtime.kern_last_error.restype = ctypes.c_char_p
    device, stream = ctypes.c_void_p(), ctypes.c_void_p()
    assert runtime.kern_device_find(b"opencl", ctypes.byref(device)) == 0
    assert runtime.kern_device_default_stream(device, ctypes.byref(stream)) == 0

    def call(address, size):
        failed = runtime.kern_fill(stream, ctypes.c_void_p(address), b"\7", ctypes.c_size_t(1), ctypes.c_size_t(size))
        return runtime.kern_last_error().decode() if failed else None

    return call


def test_an_address_outside_every_buffer_is_an_error(dev, fill):
    a, host = dev.zeros(10, np.uint8), np.zeros(10, np.uint8)
    dropped = dev.empty(10, np.uint8)._address
    later = dev.zeros(10, np.uint8)
    for address in 0, host.ctypes.data, dev.pinned(10).ctypes.data, dropped, a._address - 1, a._address + 11:
        assert "is in no buffer" in fill(address, 1)
    assert "go past the end" in fill(a._address + 8, 3)
    assert "go past the end" in fill(a._address + 10, 1)
    assert fill(a._address + 8, 2) is None
    assert a.tolist() == [0] * 8 + [7, 7]
    assert not host.any() and not later.numpy().any()


# The source


@pytest.mark.parametrize("name", ["ernel", "float4", "größe", "long_" * 80, "核" * 40], ids=lambda name: name[:9])
def test_a_kernel_may_have_any_name(dev, name):
    a = dev.zeros(2, np.int32)
    kern.source(f"import kern\n@kern.kernel\ndef {name}(i, a):\n    a[i] = i + 1")[name][2](a)
    assert a.tolist() == [1, 2]


@pytest.mark.parametrize("target", ["opencl", "opencl+spirv"])
def test_more_arrays_than_a_driver_must_take_are_refused(target):
    @kern.kernel
    def mark(i, arrays):
        for array in arrays:
            array[i] = 1

    with pytest.raises(kern.CompileError, match=r"takes \d+ arrays, but OpenCL passes 127 at most"):
        mark.compile(tuple(np.zeros((128, 1), np.int32)), target=target)
