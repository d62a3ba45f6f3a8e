"""The debug device as a device: its names, the targets that it takes on, its seed, and how it is loaded."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kern
from kern import f32, i32, i64, u8


def test_its_names(debug):
    assert kern.device("debug:0") is debug
    assert [device for device in kern.devices() if device.kind == "debug"] == [debug]
    assert kern.device("debug:sm_90") is kern.device("debug:sm_90") is not debug
    assert kern.device("debug:host") is kern.device(f"debug:{kern.device('cpu').target}")
    for name in ["debug:1", "debug:", "debug:sm_9", "debug:debug", "debug:cuda"]:
        with pytest.raises(kern.DeviceError, match=name):
            kern.device(name)


@pytest.mark.parametrize(
    ("name", "warp", "threads", "kibibytes"),
    [
        ("debug", 32, 1024, 256),
        ("debug:sm_75", 32, 1024, 64),
        ("debug:x86-64-v3", 16, 1024, 256),
        ("debug:vulkan", 1, 1024, 48),
        ("debug:vulkan+warp=8+group=128+shared=16384", 8, 128, 16),
    ],
)
def test_it_takes_on_the_limits_of_a_target(name, warp, threads, kibibytes):
    @kern.group_kernel
    def measure(out, size):
        memory = kern.shared(size, u8)
        if kern.thread_id() == 0:
            memory[size - 1] = kern.warp.size()
            out[0] = memory[size - 1]

    with kern.device(name) as device:
        assert (device.kind, device.warp_size, device.max_group_size) == ("debug", warp, threads)
        out = np.zeros(1, i32)
        measure[1, threads](out, kibibytes << 10)
        assert out[0] == warp
        with pytest.raises(kern.LaunchError, match=str(kibibytes << 10)):
            measure[1, threads](out, (kibibytes << 10) + 1)


def test_a_feature_that_the_target_lacks(suspect):
    kernel = suspect("kern.atomic.add(a, 0, 1) if fix else kern.atomic.store(kern.shared(1, i64), 0, 1)")
    with kern.device("debug:vulkan-i64_atomics"):
        assert kernel.run(True)[0] == 128
        with pytest.raises(kern.CompileError, match="i64_atomics"):
            kernel.run(False)


def test_rules_for_cuda_do_not_apply_and_ptx_is_refused():
    def twice(x):
        return 2 * x

    @kern.remap(twice, device="cuda")
    def in_ptx(x):
        return kern.asm("add.f32 $0, $1, $1;", "=f,f", f32, x)

    @kern.kernel
    def apply(i, a, function):
        a[i] = function(a[i])

    with kern.device("debug:sm_90"):
        a = np.ones(1, f32)
        apply[1](a, twice)
        assert a[0] == 2
        with pytest.raises(kern.CompileError, match="is for CUDA, but the target is debug:sm_90"):
            apply[1](a, in_ptx)


def test_a_seed_gives_one_schedule(seeds, monkeypatch):
    @kern.kernel
    def draw(i, tickets, counter):
        tickets[i] = kern.atomic.add(counter, 0, 1)

    def order():
        tickets = np.zeros(100, i32)
        draw[100](tickets, np.zeros(1, i32))
        assert sorted(tickets) == list(range(100))
        return tuple(tickets)

    assert order() == order()
    assert len({order() for _ in seeds(10) for _ in range(2)}) == 10
    monkeypatch.setenv("KERN_DEBUG_SEED", "-3")
    with pytest.raises(kern.DeviceError, match="KERN_DEBUG_SEED must be a number"):
        order()


@pytest.mark.parametrize(
    "statement",
    [
        "a[256 + i] = 1",
        "a.reshape(16, 16)[0, i - 1] = 1",
        "a[0] = len(a[::i])",
        "a[0] = len(a.reshape(i + 3, 5))",
        "a[0] = len(a.reshape(i - 2, 5))",
        "a[0] = len(a.reshape(16, 16)[:, i:5].reshape(80))",
        "a[0] = len(a[i:3].view(i64))",
        "a[0] = len(a[:: i + 2].view(u8))",
        "a[0] = kern.load_vector(a, 254 + i, 4)[0]",
        "(lambda k: kern.atomic.add(a, k, 1))(i - 1)",
        "assert i > 0, f'{i} and {f32(0.1) + a[0]}'",
    ],
)
def test_a_failure_reads_as_it_does_on_the_cpu(suspect, statement):
    kernel = suspect(f"if not fix:\n    {statement}", 1)
    said = kernel.report()
    with kern.device("cpu"):
        assert kernel.report() == said


def test_bounds_are_checked_even_if_checks_are_off():
    @kern.kernel(checks=False)
    def fill(i, a):
        a[i] = 1

    with pytest.raises(kern.KernelError, match="index 5 is out of bounds for length 5"):
        fill[6](np.zeros(9, i64)[:5])


def test_a_finding_waits_for_the_next_wait_and_keeps_what_was_printed(debug, capfd):
    @kern.group_kernel
    def collide(a):
        if kern.thread_id() == 0:
            print("before")
        kern.group.barrier()
        a[0] = 1

    a = debug.zeros(1, i32)
    collide[1, 2](a)
    collide[1, 2](a)
    with pytest.raises(kern.KernelError, match="data race"):
        debug.synchronize()
    assert capfd.readouterr().out == "before\n"
    collide[1, 1](a)
    assert a.numpy()[0] == 1


def test_listing_devices_neither_loads_the_compiler_nor_makes_debug_the_default():
    code = """import kern
assert "debug" in [device.kind for device in kern.devices()] and kern.device().kind != "debug"
assert kern.device("debug").zeros(3, kern.i32).numpy().tolist() == [0, 0, 0]
assert "libkern-compiler" not in open("/proc/self/maps").read()"""
    environment = {name: value for name, value in os.environ.items() if name != "KERN_DEVICE"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_a_runtime_without_the_compiler_says_why_it_is_absent(tmp_path):
    (runtime,) = {
        line.split(None, 5)[5] for line in Path("/proc/self/maps").read_text().splitlines() if "libkern-runtime" in line
    }
    code = """import ctypes, sys
runtime = ctypes.CDLL(sys.argv[1])
runtime.kern_last_error.restype = ctypes.c_char_p
assert runtime.kern_device_find(b"debug:sm_90", ctypes.byref(ctypes.c_void_p())) != 0
print(runtime.kern_last_error().decode())"""
    said = subprocess.check_output([sys.executable, "-c", code, shutil.copy(runtime, tmp_path)], text=True)
    assert "device 'debug' is absent" in said and f"there is no {tmp_path}/libkern-compiler.so" in said


def test_an_artifact_runs_on_the_target_that_it_was_compiled_for(tmp_path):
    (tmp_path / "twice.mlir").write_text("""
        !cells = !kern.view<?xsi64>
        kern.kernel @count(%a: !cells) attributes {group_shape = array<i64: 40>} {
          %warp = kern.warp.id : si64
          %one = kern.constant 1 : si64
          %old = kern.atomic add %a[%warp], %one : !cells
          kern.return
        }
        kern.program @twice(%a: !cells) {
          %groups = kern.constant 5 : si64
          kern.launch @count[%groups](%a) : !cells
          kern.launch @count[%groups](%a) : !cells
          kern.return
        }
    """)
    translate = ["kern-translate", "twice.mlir", "--to-artifact", "--target=debug:x86-64-v3", "-o", "twice.kern"]
    subprocess.run(translate, cwd=tmp_path, check=True)
    run = ["kern-run", "twice.kern", "--program=twice", "i64[3]:counts.npy", "--device"]
    subprocess.run([*run, "debug:x86-64-v3"], cwd=tmp_path, check=True)
    assert np.load(tmp_path / "counts.npy").tolist() == [160, 160, 80]
    for other in ("debug", "cpu"):
        refused = subprocess.run([*run, other], cwd=tmp_path, capture_output=True, text=True)
        assert refused.returncode == 1 and "compiled for debug (debug:x86-64-v3)" in refused.stderr


def test_its_code_is_concrete_kern():
    @kern.kernel
    def wave(i, a):
        a[i] = kern.sin(a[i])

    compiled = wave.compile(np.zeros(1, f32), target="debug")
    assert "kern.sin" in compiled.code and compiled.code == compiled.ir("concrete")
    assert "kern.instance" in compiled.ir("generic")
