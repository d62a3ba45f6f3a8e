"""The Vulkan driver's own limits and machinery, beyond test_every_driver.py.

altered_vulkan.c makes lavapipe imitate other devices.
"""

import ctypes
import itertools
import json
import os
import re
import struct
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kern
from kern import f32, f64, i32, u8, u32

SPIRV_MAGIC = struct.pack("<I", 0x07230203)
SHADER_CAPABILITY = struct.pack("<HHI", 17, 2, 1)

PRELUDE = """
import ctypes, os, sys, threading
import numpy as np
import kern

@kern.kernel
def churn(i, a, rounds):
    for _ in range(rounds):
        a[i] = a[i] * kern.u32(3) + kern.u32(1)

def alter(changes):
    os.environ["ALTERED_VULKAN"] = changes

def count(name):
    return ctypes.c_int.in_dll(ctypes.CDLL(os.environ["ALTERED_LIBRARY"]), name).value

def show_error(kind, call):
    try:
        call()
    except kind as error:
        print(error, flush=True)
    else:
        sys.exit("nothing was raised")
"""


@kern.kernel
def churn(i, a, rounds):
    for _ in range(rounds):
        a[i] = a[i] * u32(3) + u32(1)


def churned(rounds):
    """What that many rounds make of 0."""
    return (pow(3, rounds, 2**33) - 1) // 2


@pytest.fixture
def vulkan():
    with kern.device("vulkan") as device:
        yield device
        device.synchronize()


@pytest.fixture(scope="module")
def altered_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("altered")
    manifest = json.loads(Path(os.environ["VK_DRIVER_FILES"]).read_text())
    real, library = manifest["ICD"]["library_path"], folder / "libaltered.so"
    source = Path(__file__).with_name("altered_vulkan.c")
    subprocess.run(["cc", "-shared", "-fPIC", f"-DREAL_DRIVER={json.dumps(real)}", source, "-o", library], check=True)
    manifest["ICD"]["library_path"] = str(library)
    (folder / "altered.json").write_text(json.dumps(manifest))
    return {"VK_DRIVER_FILES": str(folder / "altered.json"), "ALTERED_LIBRARY": str(library)}


@pytest.fixture
def run(tmp_path, altered_driver):
    """Runs a program on the altered driver, and gives what it printed."""

    def run(program, changes="", **variables):
        script = tmp_path / "program.py"
        script.write_text(PRELUDE + textwrap.dedent(program))
        variables = os.environ | altered_driver | {"ALTERED_VULKAN": changes} | variables
        done = subprocess.run([sys.executable, script], env=variables, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        return re.sub(r"Validation Layer Info - .*\n", "", done.stdout).strip()

    return run


# Devices


def test_the_validation_layer_is_loaded_just_when_it_is_named(vulkan):
    """The loader goes on without a layer that it cannot open, and the run would then prove nothing."""
    named = "VK_LAYER_KHRONOS_validation" in os.environ.get("VK_INSTANCE_LAYERS", "")
    assert ("libVkLayer_khronos_validation" in Path("/proc/self/maps").read_text()) == named


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ("version-1.1", "Altered has Vulkan 1.1, but kern needs 1.2"),
        ("no-int64", "Altered lacks the feature shaderInt64"),
        ("no-addresses", "Altered lacks the feature bufferDeviceAddress"),
        ("old-lavapipe", "lavapipe from Mesa 22.3.6 (LLVM 15.0.6), which may end a loop after 65,535 iterations"),
    ],
)
def test_an_unusable_device_is_refused_by_name(run, changes, reason):
    assert reason in run("show_error(kern.DeviceError, lambda: kern.device('vulkan'))", changes)


def test_without_a_driver(run, tmp_path):
    said = run(
        "show_error(kern.DeviceError, lambda: kern.device('vulkan'))", VK_DRIVER_FILES=str(tmp_path / "none.json")
    )
    assert "device 'vulkan' is absent" in said and "the loader finds no driver" in said


@pytest.mark.parametrize(("changes", "altered"), [("gpu", "[True, False]"), ("gpu no-int64", "[False]")])
@pytest.mark.parametrize("order", [1, -1])
def test_usable_gpus_come_first(run, altered_driver, changes, altered, order):
    files = ":".join([altered_driver["VK_DRIVER_FILES"], os.environ["VK_DRIVER_FILES"]][::order])
    program = "print([dev.name == 'Altered' for dev in kern.devices() if dev.kind == 'vulkan'])"
    assert run(program, changes, VK_DRIVER_FILES=files, VK_LOADER_DISABLE_SELECT="1") == altered


@pytest.mark.parametrize(
    ("changes", "lacked"),
    [
        ("no-float64 no-f64-rounding no-byte-access", ["f64", "i8"]),
        ("no-f64-rounding no-shared-atomics other-maker", ["i64_atomics", "float_controls", "fma"]),
    ],
)
def test_features_follow_the_device(run, changes, lacked):
    program = """
        dev = kern.device("vulkan")
        print([name for name in ("f64", "i8", "i16", "i64_atomics", "float_controls", "fma") if not dev.supports(name)])
        churn[4](dev.zeros(4, kern.u32), 1)
    """
    assert run(program, changes) == str(lacked)


@pytest.mark.parametrize(
    ("changes", "warp", "group"),
    [
        ("", "own", 1024),
        ("version-1.2", "own", 1024),
        ("no-full-warps", 1, 1024),
        ("many-warp-sizes", "own", "4 warps"),
    ],
)
def test_warps_are_full_or_single_threads(run, vulkan, changes, warp, group):
    program = """
        @kern.group_kernel
        def sums(out):
            out[kern.thread_id()] = kern.warp.reduce(kern.i32(1), kern.add)

        dev = kern.device("vulkan")
        out = dev.zeros(dev.max_group_size, kern.i32)
        sums[1, out.size](out)
        print(dev.warp_size, dev.max_group_size, *set(out.tolist()))
    """
    assert vulkan.warp_size > 1
    warp = vulkan.warp_size if warp == "own" else warp
    assert run(program, changes) == f"{warp} {4 * warp if group == '4 warps' else group} {warp}"


def test_a_device_is_opened_at_its_first_use(run):
    program = """
        dev = kern.device("vulkan")
        assert dev.memory_info()[2] > 0
        show_error(kern.DeviceError, lambda: dev.empty(1))
        alter("")
        assert dev.arange(3).tolist() == [0, 1, 2]
    """
    assert "Vulkan failed to open a device" in run(program, "cannot-open")


def test_a_long_loop_runs_to_its_end(vulkan):
    a = vulkan.zeros(3, u32)
    churn[3](a, 200_000)
    assert a.tolist() == [churned(200_000)] * 3


def test_a_load_that_no_thread_reaches_reads_nothing(run):
    """lavapipe would crash on each of these, whose address is the same in all threads."""
    program = """
        @kern.kernel
        def after_a_loop(i, out, a, far):
            for j in range(far, len(a)):
                out[i] += a[j]

        @kern.kernel
        def in_a_short_branch(i, out, a, far):
            j = a[0] + far
            out[i] = a[j] if 0 <= j < len(a) else 7

        @kern.kernel
        def after_a_failure(i, out, a, far):
            out[i] = a[a[0] + far]

        dev = kern.device("vulkan")
        a, out = dev.arange(10), dev.zeros(4, int)
        after_a_loop[4](out, a, 1 << 44)
        after_a_loop[4](out, a[:0], 0)
        assert out.tolist() == [0] * 4
        in_a_short_branch[4](out, a, 1 << 44)
        assert out.tolist() == [7] * 4
        after_a_failure[4](out, a, 1 << 44)
        show_error(kern.KernelError, dev.synchronize)
    """
    assert str(1 << 44) in run(program)


@pytest.mark.parametrize("dtype", [f32, f64])
def test_fma_rounds_once(vulkan, dtype):
    @kern.kernel
    def residue(i, a):
        a[i] = kern.fma(a[i], a[i], -(a[i] * a[i]))

    step = np.finfo(dtype).eps
    a = vulkan.full(16, 1 + step, dtype)
    residue[16](a)
    assert_array_equal(a.numpy(), step * step)


# Modules


def test_a_module_that_needs_a_missing_feature_is_refused_by_its_name(run):
    program = """
        @kern.kernel
        def halve(i, a):
            a[i] = a[i] / 2

        def load(dtype):
            compiled = halve.compile(np.zeros(4, dtype), target="vulkan")
            kern._native.Module(kern.device("vulkan"), kern._cache.compile_job(compiled._job, compiled.target))

        load(kern.f32)
        show_error(kern.ArtifactError, lambda: load(kern.f64))
    """
    assert "needs the feature 'f64' (shaderFloat64), which Altered lacks" in run(program, "no-float64")


def with_changed_code(compiled, old, new):
    """The kernel's artifact with a change to its SPIR-V, and a checksum to match."""
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.argtypes, checksum.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
    artifact = kern._cache.compile_job(compiled._job, compiled.target)
    start = artifact.index(SPIRV_MAGIC)
    assert old in artifact[start:]
    changed = bytearray(artifact[:start] + artifact[start:].replace(old, new, 1))

    def read(form, at):
        return struct.unpack_from(form, artifact, at)[0]

    table = read("<I", 0)
    sum_at, body_field = (table + read("<H", table - read("<i", table) + 4 + 2 * field) for field in (1, 2))
    body_at = body_field + read("<I", body_field) + 4
    body = bytes(changed[body_at : body_at + read("<I", body_at - 4)])
    struct.pack_into("<Q", changed, sum_at, checksum(body, len(body)))
    return bytes(changed)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SPIRV_MAGIC, b"\x7fELF", "its code is not SPIR-V"),
        (SHADER_CAPABILITY, struct.pack("<HHI", 17, 0, 1), "an instruction of a bad length"),
        (SHADER_CAPABILITY, struct.pack("<HHI", 17, 65535, 1), "an instruction of a bad length"),
        (SHADER_CAPABILITY, struct.pack("<HHI", 17, 2, 9), "needs SPIR-V capability 9"),
        (b"churn", b"chirp", "its code has no kernel 'churn"),
    ],
    ids=["magic", "empty", "overlong", "capability", "entry"],
)
def test_damaged_code_never_reaches_the_driver(vulkan, old, new, message):
    artifact = with_changed_code(churn.compile(vulkan.empty(4, u32), 1), old, new)
    with pytest.raises(kern.ArtifactError, match=message):
        kern._native.Module(vulkan, artifact)


# Launches


def test_each_grid_has_its_own_box_in_the_argument_buffer(vulkan):
    @kern.kernel(group_size=1)
    def total(i, out, a, b, c, d):
        out[i] += a[i] + b[i] + c[i] + d[i]

    out, a = vulkan.zeros(140_000, i32), vulkan.arange(140_000, i32)
    total[out.size](out, a, a, a, a)
    assert_array_equal(out.numpy(), 4 * np.arange(out.size))


def test_more_batches_than_command_buffers(vulkan):
    a = vulkan.zeros(5, u32)
    churn[5](a, 3_000_000)
    for _ in range(10_000):
        churn[5](a, 1)
    assert a.tolist() == [churned(3_010_000)] * 5


def test_launches_gather_while_the_device_is_busy_and_start_without_a_wait(run):
    program = """
        import time
        dev = kern.device("vulkan")
        a = dev.zeros(1, kern.u32)
        churn[1](a, 1)
        dev.synchronize()
        before = count("submissions")
        churn[1](a, 100_000_000)
        for _ in range(20):
            churn[1](a, 1)
        deadline = time.monotonic() + 60
        while count("submissions") < before + 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        started = count("submissions") - before
        a.device.synchronize()
        print(started, count("submissions") - before)
    """
    assert run(program) == "3 3"


def test_few_pipelines_serve_all_extents_and_shared_sizes(run):
    program = """
        @kern.group_kernel
        def reverse(a):
            tile = kern.shared(len(a), a.dtype)
            for k in range(len(a)):
                tile[k] = a[k]
            for k in range(len(a)):
                a[k] = tile[len(a) - 1 - k]

        dev = kern.device("vulkan")
        a = dev.zeros(300, kern.u32)
        for n in range(1, 300):
            churn[n](a, 1)
        assert count("pipelines") == 1
        for n in [*range(1, dev.shared_bytes // 4, 37), dev.shared_bytes // 4, 5]:
            a = dev.arange(n, kern.i32)
            reverse[1, 1](a)
            assert a.tolist() == [*range(n)][::-1]
        assert count("pipelines") <= 14
    """
    run(program)


def test_threads_share_the_queue(vulkan):
    def work(seed):
        with vulkan.stream() as stream:
            for turn in range(20):
                data = np.full(1000 + seed + turn, 0, u32)
                a = vulkan.array(data)
                for _ in range(seed + turn):
                    churn[a.size](a, 1)
                stream.wait(stream.record())
                assert_array_equal(a.numpy(), churned(seed + turn))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def test_events_time_the_device_and_reuse_their_queries(vulkan):
    a, stream = vulkan.zeros(1, u32), vulkan.default_stream
    churn[1](a, 1)
    began = time.perf_counter()
    start = stream.record()
    churn[1](a, 20_000_000)
    for _ in range(200):
        stream.record()
    later = [stream.record() for _ in range(200)]
    time.sleep(0.05)
    seconds = [event.seconds_since(start) for event in later]
    assert 0.002 < seconds[0] < time.perf_counter() - began
    assert seconds == sorted(seconds)
    assert start.seconds_since(later[0]) == -seconds[0]


# Memory


@pytest.mark.parametrize("width", [1, 2, 4, 12, 4099, 70_001])
def test_fills_at_every_alignment(vulkan, width):
    element = np.dtype([("bytes", u8, width)])
    pattern = (np.arange(width) % 251 + 1).astype(u8)
    for offset, count in itertools.product(range(5), [1, 2, 3, 5, 20_000 // width + 2]):
        memory = vulkan.zeros(offset + count * width + 9, u8)
        memory[offset:-9].view(element).fill(pattern.view(element)[0])
        assert_array_equal(memory.numpy(), np.pad(np.tile(pattern, count), (offset, 9)))


@pytest.mark.parametrize("size", [1, 2 << 20, (2 << 20) + 1, (9 << 20) + 3])
@pytest.mark.parametrize("pinned", [False, True])
def test_copies_through_staging_and_from_pinned_memory(vulkan, size, pinned):
    make = vulkan.pinned if pinned else np.zeros
    source, back, memory = make(size + 1, u8), make(size + 8, u8), vulkan.zeros(size + 5, u8)
    source[:] = np.random.default_rng(size).integers(1, 256, size + 1, u8)
    memory[3:-2].copy_from(source[1:])
    memory.copy_to(back[2:-1])
    if pinned:
        vulkan.synchronize()
    assert_array_equal(back, np.pad(source[1:], (5, 3)))


def test_buffers_that_share_blocks_never_overlap(vulkan):
    random, held = np.random.default_rng(0), {}
    for turn in range(1500):
        if held and random.random() < 0.45:
            value = random.choice(list(held))
            assert_array_equal(held.pop(value).numpy(), value)
        else:
            held[turn] = vulkan.full(int(2 ** random.uniform(0, 17)), turn, i32)
            assert held[turn]._address % 64 == 0
    for value, array in held.items():
        assert_array_equal(array.numpy(), value)


def test_pinned_memory_is_zeroed_when_it_is_used_again(vulkan):
    for _ in range(3):
        pinned = vulkan.pinned(1000, u8)
        assert not pinned.any()
        pinned[:] = 255
        del pinned


@pytest.mark.parametrize("function", ["kern_fill", "kern_copy_to_device", "kern_copy_to_host"])
def test_an_address_outside_every_buffer_is_an_error(vulkan, function):
    runtime = ctypes.CDLL(re.search(r"/.*libkern-runtime\.so", Path("/proc/self/maps").read_text())[0])
    runtime.kern_last_error.restype = ctypes.c_char_p
    device, stream, host = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.create_string_buffer(b"\7" * 16)
    assert runtime.kern_device_find(b"vulkan", ctypes.byref(device)) == 0
    assert runtime.kern_device_default_stream(device, ctypes.byref(stream)) == 0

    def call(address, size):
        places = [host, ctypes.c_void_p(address)][:: 1 if function == "kern_copy_to_host" else -1]
        sizes = [1, size] if function == "kern_fill" else [size]
        return getattr(runtime, function)(stream, *places, *map(ctypes.c_size_t, sizes))

    a, pinned = vulkan.zeros(10, u8), vulkan.pinned(10, u8)
    dropped = vulkan.empty(10, u8)._address
    outside = [0, 2**64 - 1, ctypes.addressof(host), pinned.ctypes.data, dropped, a._address + 10]
    for address, size in [*zip(outside, itertools.repeat(1)), (a._address + 8, 3), (a._address + 8, 2**62)]:
        assert call(address, size) != 0
        assert b"no buffer of the device holds" in runtime.kern_last_error()
    assert not a.numpy().any()
    assert call(a._address + 8, 2) == 0


def test_buffers_stop_at_the_size_of_the_heap(run):
    program = """
        dev = kern.device("vulkan")
        held = []
        show_error(kern.OutOfMemoryError, lambda: [held.append(dev.empty(100 << 20, kern.u8)) for _ in range(9)])
        assert len(held) == 2 and dev.memory_info()[1] <= 56 << 20 and dev.memory_info()[2] == 256 << 20
        held.clear()
        dev.empty(30 << 20, kern.u8)  # Its block is kept, until the next needs the room.
        dev.empty(250 << 20, kern.u8)
    """
    assert "the device is out of memory" in run(program, "small-heap")


def test_more_buffers_than_the_driver_has_allocations(run):
    program = """
        dev = kern.device("vulkan")
        small = [dev.empty(100, kern.u8) for _ in range(20_000)]
        large = []
        show_error(kern.OutOfMemoryError, lambda: [large.append(dev.empty(40 << 20, kern.u8)) for _ in range(8)])
        large.clear()
        assert dev.arange(3).tolist() == [0, 1, 2]
    """
    assert "VK_ERROR_TOO_MANY_OBJECTS" in run(program, "few-allocations")


def test_the_device_works_on_after_the_driver_runs_out_of_memory(run):
    program = """
        dev = kern.device("vulkan")
        a = dev.zeros(3, kern.u32)
        alter("no-memory")
        show_error(kern.OutOfMemoryError, lambda: dev.empty(64 << 20, kern.u8))
        show_error(kern.OutOfMemoryError, a.numpy)
        alter("")
        churn[3](a, 2)
        assert a.tolist() == [4, 4, 4]
    """
    assert run(program).count("the device is out of memory") == 2


def test_a_buffer_beyond_the_limit_of_one_allocation(vulkan):
    with pytest.raises(kern.OutOfMemoryError, match=r"the device allows \d+ in one buffer"):
        vulkan.empty(2**63 - 1, u8)


# The life of the process


def test_a_lost_device_fails_every_later_call(run):
    program = """
        dev = kern.device("vulkan")
        a = dev.zeros(3, kern.u32)
        dev.synchronize()
        alter("lost")
        show_error(kern.DeviceError, lambda: churn[3](a, 1))
        alter("")
        for call in [dev.synchronize, a.numpy, dev.default_stream.record, lambda: churn[3](a, 1)]:
            show_error(kern.DeviceError, call)
    """
    assert run(program).count("the device was lost") == 5


def test_a_child_of_fork_is_told_why_it_cannot_go_on(run):
    program = """
        dev = kern.device("vulkan")
        a, event = dev.zeros(3, kern.u32), dev.default_stream.record()
        churn[3](a, 2)
        if os.fork() == 0:
            for call in a.numpy, event.done, dev.stream, dev.memory_info, lambda: dev.empty(1), lambda: churn[3](a, 1):
                show_error(kern.DeviceError, call)
            del a, event
            # The validation layer's own exit handler would wait for a thread that the child lacks.
            (os._exit if "VK_INSTANCE_LAYERS" in os.environ else sys.exit)(0)
        assert os.wait()[1] == 0 and a.tolist() == [4, 4, 4]
    """
    assert run(program, PYTHONWARNINGS="ignore::DeprecationWarning").count("child of fork") == 6


@pytest.mark.parametrize("ending", ["sys.exit()", "ctypes.CDLL(None).exit(0)"])
@pytest.mark.parametrize("threads", [0, 2])
def test_exit_with_work_in_flight(run, ending, threads):
    program = f"""
        @kern.kernel
        def first_seen_at_exit(i, a):
            a[i] += kern.u32(1)

        def keep_busy(a, started):
            try:
                while True:
                    churn[3](a, 100)
                    started.set()
            except kern.DeviceError as error:
                assert "the process is exiting" in str(error)

        dev = kern.device("vulkan")
        a = dev.zeros(3, kern.u32)
        for _ in range({threads}):
            started = threading.Event()
            threading.Thread(target=keep_busy, args=(a, started), daemon=True).start()
            started.wait()
        for _ in range(5):
            churn[3](a, 3_000_000)
        first_seen_at_exit[3](a)
        {ending}
    """
    run(program, MESA_SHADER_CACHE_DISABLE="true")


def nested_loops(depth):
    """Each function has a branch around a loop, which calls the next."""
    text = "import kern\ndef f0(a, i):\n    a[i] += 1\n"
    for k in range(depth):
        text += f"def f{k + 1}(a, i):\n    if i != {k}:\n        for _ in range(a[0]):\n            f{k}(a, i)\n"
    return kern.source(text + f"@kern.kernel\ndef run(i, a):\n    f{depth}(a, i + 1)\n")["run"]


def test_loops_that_nest_too_deeply_are_refused():
    a = np.zeros(33, np.int32)
    a[0] = 1
    with kern.device("vulkan"):
        nested_loops(20)[32](a)
        assert a.tolist() == [1] + [0] * 19 + [1] * 13
        with pytest.raises(kern.CompileError, match=r"nest \d+ deep, but Vulkan takes 60 at most"):
            nested_loops(45)[32](a)
