"""What the OpenCL and Vulkan drivers must both do. A driver that is absent fails."""

import ctypes
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import kern


@pytest.fixture(params=["opencl", "vulkan"])
def dev(request):
    with kern.device(request.param) as device:
        yield device
        device.synchronize()


@pytest.fixture
def run(dev, tmp_path):
    """Runs a script in a new process, where `dev` is the device, and gives what it printed."""

    def run_script(text):
        path = tmp_path / "main.py"
        path.write_text(f"import os, sys\nimport numpy as np\nimport kern\ndev = kern.device({dev.id!r})\n{text}")
        done = subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=120, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return re.sub(r"Validation Layer Info - .*\n", "", done.stdout)

    return run_script


@kern.kernel
def add(i, a, amount):
    a[i] += amount


@kern.kernel
def churn(i, a, turns):
    x = a[i]
    for _ in range(turns):
        x = x * kern.u32(1664525) + kern.u32(1013904223)
    a[i] = x


def churned(x, turns):
    scale, shift = pow(1664525, turns, 1664524 << 32), 1013904223
    return (scale * x + shift * ((scale - 1) // 1664524)) % (1 << 32)


# Launches


@kern.kernel
def number(index, a):
    z, y, x = index
    a[z, y, x] += kern.i32((z * a.shape[1] + y) * a.shape[2] + x)


@pytest.mark.parametrize("shape", [(1, 1, 65535 * 256 + 300), (1, 140_000, 129), (140_000, 1, 129), (3, 5, 7)])
def test_each_index_of_a_long_axis_runs_once(dev, shape):
    a = dev.zeros(shape, np.int32)
    number[shape](a)
    assert np.array_equal(a.numpy().ravel(), np.arange(a.size, dtype=np.int32))


@kern.group_kernel
def number_groups(a):
    z, y, x = kern.group_id(0), kern.group_id(1), kern.group_id(2)
    a[z, y, x] += kern.i32((z * a.shape[1] + y) * a.shape[2] + x)


@pytest.mark.parametrize("shape", [(1, 2, (1 << 21) + 5), (2, 70_000, 3), (70_000, 2, 3)])
def test_each_group_of_a_long_axis_runs_once(dev, shape):
    a = dev.zeros(shape, np.int32)
    number_groups[shape, (1, 1, 1)](a)
    assert np.array_equal(a.numpy().ravel(), np.arange(a.size, dtype=np.int32))


@kern.kernel
def find_last(i, n, out):
    if i >= n - 2:
        out[n - 1 - i] = i


def test_an_axis_may_pass_32_bits(dev):
    n = (1 << 32) + 3
    out = dev.zeros(2, np.int64)
    find_last[n](n, out)
    assert out.tolist() == [n - 1, n - 2]


@kern.kernel
def weigh(i, out, weights):
    total = 0
    for weight in kern.unroll(weights):
        total = total * 3 + weight
    out[i] = total + i


@kern.group_kernel
def weigh_in_groups(out, weights):
    total = kern.shared(1, kern.i64)
    if kern.thread_id() == 0:
        total[0] = 0
        for weight in kern.unroll(weights):
            total[0] = total[0] * 3 + weight
    kern.group.barrier()
    out[kern.global_id()] = total[0] + kern.global_id()


def weighed(weights):
    total = 0
    for weight in weights:
        total = (total * 3 + int(weight)) % (1 << 64)
    return np.uint64(total).view(np.int64) + np.arange(8)


# Either side of what fits Vulkan's push constants, and OpenCL's parameters.
@pytest.mark.parametrize("count", [12, 13, 14, 122, 123, 124, 125, 600])
def test_long_lists_of_numbers(dev, count):
    weights = tuple(np.arange(count) * 7 + 1)
    first, second = dev.zeros(8, np.int64), dev.zeros(8, np.int64)
    weigh[8](first, weights)
    weigh_in_groups[2, 4](second, weights)
    assert first.tolist() == second.tolist() == weighed(weights).tolist()


def test_queued_launches_keep_their_own_long_lists(dev):
    lists = [tuple(np.arange(600) + first) for first in range(100)]
    out = dev.zeros((100, 8), np.int64)
    for row, weights in enumerate(lists):
        weigh[8](out[row], weights)
    assert np.array_equal(out.numpy(), [weighed(weights) for weights in lists])


@kern.kernel
def add_up(i, out, arrays):
    for a in kern.unroll(arrays):
        out[i] += a[i]


def test_many_arrays(dev):
    out = dev.zeros(5, np.int32)
    add_up[5](out, tuple(dev.full(9, 1 << k % 20, np.int32)[k % 4 :] for k in range(120)))
    assert out.tolist() == [6 * ((1 << 20) - 1)] * 5


def test_branches_may_nest_deeper_than_c_and_lavapipe_allow(dev):
    chain = "".join(f"    {'el' if k else ''}if a[i] == {k}:\n        a[i] = f({k})\n" for k in range(270))
    source = f"""
import kern

def f(k):
    if k < 268:
        return -k
    x, y = 1, 2
    for _ in range(k):
        x, y = y, x
    while y < k:
        y *= 3
    return x * 1000 + y

@kern.kernel
def choose(i, a):
{chain}
"""
    names = kern.source(source)
    a = dev.arange(272)
    names["choose"][272](a)
    assert a.tolist() == [names["f"](k) for k in range(270)] + [270, 271]


@pytest.mark.parametrize("count", [15, 16, 17, 100])
def test_the_first_of_many_checks_that_fails_is_reported(dev, count):
    @kern.kernel
    def chase(i, links, out):
        at = i
        for _ in kern.unroll(range(count)):
            at = links[at]
            if at % 7 == 0:
                out[1, i] += 1
        out[0, i] = at

    links, out = np.arange(1, 201), np.zeros((2, 20), np.int64)
    chase[20](links, out)
    assert out.tolist() == [[i + count for i in range(20)], [(i + count) // 7 - i // 7 for i in range(20)]]
    links[3] = 1 << 40
    with pytest.raises(kern.KernelError, match=f"index {1 << 40} is out of bounds for length 200"):
        chase[20](links, out)


@kern.kernel
def sum_all(i, out, a):
    for j in range(len(a)):
        out[i] += a[j]


def test_views_may_be_empty_or_run_backward(dev):
    a = dev.arange(10, np.int32)
    for view, total in (a[10:], 0), (dev.empty((0, 900), np.int32)[:, 899], 0), (a[::-1], 45), (a[9:], 9):
        out = dev.zeros(1, np.int32)
        sum_all[1](out, view)
        assert out.tolist() == [total]


# Memory


@pytest.mark.parametrize("size", [1, 2, 3, 4, 8, 12, 16, 128, 129, 256, 1000])
def test_fills_with_any_pattern_at_any_offset(dev, size):
    record = np.dtype([("bytes", np.uint8, size)])
    pattern = ((np.arange(size) * 5 + 1) % 256).astype(np.uint8)
    for offset, count in (0, 1), (0, 37), (1, 37), (size, 64), (4, 1025), (3, 2):
        a = dev.full(offset + size * count + 5, 255, np.uint8)
        a[offset:-5].view(record).fill(pattern.view(record)[0])
        assert a.numpy().tobytes() == b"\xff" * offset + pattern.tobytes() * count + b"\xff" * 5


@pytest.mark.parametrize("size", [1, 3, 4097, (40 << 20) + 1])
def test_copies_at_any_offset(dev, size):
    data = np.random.default_rng(size).integers(1, 256, size, np.uint8)
    a = dev.zeros(size + 4, np.uint8)
    a[1:-3] = data
    assert np.array_equal(a[1:-3].numpy(), data)
    assert a[:1].tolist() + a[-3:].tolist() == [0] * 4


def test_pinned_memory_starts_zeroed_and_serves_copies_and_launches(dev):
    pinned = dev.pinned(1000, np.int32)
    assert not pinned.any() and pinned.ctypes.data % 64 == 0
    pinned[:] = np.arange(1000)
    a = dev.array(pinned)
    add[1000](a, np.int32(1))
    a.copy_to(pinned)
    add[1000](pinned, np.int32(1))
    assert np.array_equal(pinned, np.arange(2, 1002))


@pytest.mark.parametrize("allocate", ["empty", "pinned"])
def test_running_out_of_memory_leaves_the_device_usable(dev, allocate):
    used, _, total = dev.memory_info()
    for size in max(total, 1 << 40) + 1, (1 << 63) - 1:
        with pytest.raises(kern.OutOfMemoryError):
            getattr(dev, allocate)(size, np.uint8)
    assert dev.memory_info()[0] == used
    assert dev.full(3, 7).tolist() == [7, 7, 7]


def test_an_array_may_be_dropped_while_work_uses_it(dev):
    out = dev.zeros(1, np.int32)
    for _ in range(50):
        sum_all[1](out, dev.full(10_000, 1, np.int32))
    assert out.tolist() == [500_000]


# Streams, events and threads


def test_a_stream_waits_for_an_event_of_another(dev):
    first, second = dev.stream(), dev.stream()
    a = dev.full(4, 1, np.uint32, stream=first)
    churn[4](a, 60_000, stream=first)
    second.wait(first.record())
    add[4](a, np.uint32(5), stream=second)
    second.synchronize()
    assert a.tolist() == [(churned(1, 60_000) + 5) % (1 << 32)] * 4


def test_an_event_happens_without_a_wait(dev):
    stream = dev.stream()
    a = dev.full(4, 1, np.uint32, stream=stream)
    churn[4](a, 1000, stream=stream)
    event = stream.record()
    pause = threading.Event()
    assert any(event.done() or pause.wait(0.01) for _ in range(6000))
    assert a.tolist() == [churned(1, 1000)] * 4


def test_events_time_the_work_between_them_and_outlive_their_stream(dev):
    stream = dev.stream()
    a = dev.full(4096, 1, np.uint32, stream=stream)
    start = stream.record()
    churn[4096](a, 50_000, stream=stream)
    end = stream.record()
    del stream
    assert 1e-5 < end.seconds_since(start) < 60
    assert start.seconds_since(end) == -end.seconds_since(start)
    assert end.seconds_since(end) == 0


@pytest.mark.parametrize("own_streams", [False, True])
def test_threads_launch_one_kernel_with_their_own_arguments(dev, own_streams):
    results = {}

    def work(amount):
        with dev.stream() if own_streams else dev.default_stream:
            a = dev.zeros(64, np.int32)
            for turn in range(200):
                add[64](a, np.int32(amount))
                if turn % 20 == 0:
                    a = a.copy()
            results[amount] = set(a.tolist())

    threads = [threading.Thread(target=work, args=(amount,)) for amount in range(1, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {amount: {200 * amount} for amount in range(1, 5)}


# Reports


@kern.kernel
def say(i, first):
    print("line", first + i)


def test_each_printed_line_comes_once(dev, capfd):
    for first, count in (0, 1000), (5000, 3), (0, 0):
        say[count](first)
        dev.synchronize()
        assert sorted(capfd.readouterr().out.splitlines()) == sorted(f"line {first + i}" for i in range(count))


def test_a_full_log_says_so_and_is_then_empty(dev, capfd):
    say[(1 << 20) + 10](0)
    dev.synchronize()
    *lines, last = capfd.readouterr().out.splitlines()
    assert len(set(lines)) == 1 << 20 and "the print log was full" in last
    say[1](7)
    dev.synchronize()
    assert capfd.readouterr().out == "line 7\n"


@kern.kernel
def poke(i, a, where):
    a[where[i]] = 1


def test_a_failure_is_reported_once_on_its_own_stream(dev):
    a, failing = dev.zeros(4, np.int32), dev.stream()
    for index in 44, 55:
        poke[1](a, dev.array([index]), stream=failing)
        dev.default_stream.synchronize()
        with pytest.raises(kern.KernelError, match=str(index)):
            failing.synchronize()
        failing.synchronize()
    poke[1](a, dev.array([2]), stream=failing)
    failing.synchronize()
    assert a.tolist() == [0, 0, 1, 0]


# Processes


def test_a_child_of_fork_gets_an_error_and_leaves_the_parent_working(run):
    script = """
a, stream = dev.full(3, 5), dev.stream()
event = stream.record()
if os.fork() == 0:
    for use in a.numpy, dev.stream, event.done, lambda: dev.empty(1):
        try:
            use()
        except kern.DeviceError as error:
            print("fork" in str(error), flush=True)
    # The validation layer's own exit handler would wait for a thread that the child lacks.
    (os._exit if "VK_INSTANCE_LAYERS" in os.environ else sys.exit)(0)
print(os.wait()[1], a.tolist())
"""
    assert run(script) == "True\n" * 4 + "0 [5, 5, 5]\n"


def test_a_process_may_exit_with_work_in_flight(run):
    """C's `exit` skips the wait that the Python package makes. The constant defeats the driver's cache."""
    script = f"""
import ctypes

@kern.kernel
def spin(i, a):
    for _ in range(20_000):
        a[i] = kern.sin(a[i]) + {int.from_bytes(os.urandom(2))}

a = dev.zeros(256, np.float32)
spin[256](a)
print("queued", flush=True)
ctypes.CDLL(None).exit(0)
"""
    assert run(script) == "queued\n"


# The C API


def test_finishing_the_device_waits_for_a_queued_copy(dev):
    maps = Path("/proc/self/maps").read_text()
    api = ctypes.CDLL(re.search(r"/.*libkern-runtime\.so.*", maps)[0])
    device, stream, pinned = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    api.kern_buffer_address.restype = ctypes.c_void_p
    assert api.kern_device_find(dev.id.encode(), ctypes.byref(device)) == 0
    assert api.kern_device_default_stream(device, ctypes.byref(stream)) == 0
    assert api.kern_buffer_create_pinned(device, ctypes.c_size_t(4), ctypes.byref(pinned)) == 0
    result = ctypes.c_uint32.from_address(api.kern_buffer_address(pinned))
    a = dev.zeros(1, np.uint32)
    churn[1](a, 60_000)
    assert (
        api.kern_queue_copy_to_host(stream, ctypes.byref(result), ctypes.c_void_p(a._address), ctypes.c_size_t(4)) == 0
    )
    api.kern_device_finish(device)
    assert result.value == churned(0, 60_000)
    api.kern_buffer_destroy(pinned)
