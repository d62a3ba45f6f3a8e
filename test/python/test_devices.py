"""Devices, streams and events: where work goes, and where its failures and printed lines come out."""

import contextlib
import copy
import io
import os
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import kern


@kern.kernel
def increment(i, a):
    a[i] += 1


@kern.kernel
def show(i, a):
    print("é", a[i])


def run(source, **env):
    command = [sys.executable, "-c", "import kern, numpy as np\n" + textwrap.dedent(source)]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


def test_each_device_is_one_object():
    cpu = kern.device("cpu")
    assert cpu is kern.device("cpu:0") is kern.device(cpu) is copy.deepcopy(cpu)
    assert cpu in kern.devices()
    assert cpu.supports("f64") and not cpu.supports("telepathy")


@pytest.mark.parametrize("name", ["", "cpu\0", "CPU", "cpu:-1", 0, "\udcff"])
def test_a_bad_name(name):
    with pytest.raises(kern.DeviceError, match="unknown device"):
        kern.device(name)


def test_the_environment_is_read_again(monkeypatch):
    kern.device()
    monkeypatch.setenv("KERN_DEVICE", "abacus")
    with pytest.raises(kern.DeviceError, match="KERN_DEVICE.*abacus"):
        kern.device()


def test_blocks_hold_for_one_thread_and_may_end_in_any_order(apart):
    default = kern.device()
    with ThreadPoolExecutor(1) as pool, apart.stream():
        assert (kern.device(), pool.submit(kern.device).result()) == (apart, default)
    with contextlib.ExitStack() as first:
        first.enter_context(default)
        with apart:
            first.close()
            assert kern.device() is apart
    assert kern.device() is default


def test_a_failure_stays_on_its_stream(any_device):
    a, inner, outer = any_device.zeros(1, "i4"), any_device.stream(), any_device.stream()
    with outer, inner:
        increment[2](a)
    outer.synchronize()
    a.numpy()
    with pytest.raises(kern.KernelError):
        a.numpy(stream=inner)
    with inner:
        increment[2](a, stream=outer)
        repr(a)
    inner.synchronize()
    with pytest.raises(kern.KernelError):
        outer.synchronize()


def test_repr_leaves_a_failure_pending(any_device):
    a = any_device.zeros(1, "i4")
    increment[2](a)
    repr(a)
    with pytest.raises(kern.KernelError):
        a.item()


def test_the_device_waits_for_all_streams_even_dropped_ones(any_device):
    a, kept = any_device.zeros(1, "i4"), any_device.stream()
    increment[2](a, stream=any_device.stream())
    increment[2](a, stream=kept)
    with pytest.raises(kern.KernelError) as caught:
        any_device.synchronize()
    assert len(caught.value.__notes__) == 1
    any_device.synchronize()


def test_events(any_device):
    first, second = any_device.stream(), any_device.stream()
    start = first.record()
    second.wait(start)
    end = second.record()
    end.synchronize()
    assert end.done() and end.seconds_since(start) > 0
    with pytest.raises(kern.LaunchError, match="event"):
        first.wait(second)


def test_lines_reach_sys_stdout_at_the_next_wait(any_device):
    a = any_device.full(1, 7)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        show[1](a)
        assert out.getvalue() == ""
        show[1](np.array([8]))
        assert out.getvalue() == "é 7\né 8\n"


def test_a_closed_stdout_hides_no_failure(any_device):
    a = any_device.full(1, 7)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        out.close()
        show[1](a)
        increment[2](a)
        with pytest.raises(kern.KernelError):
            any_device.synchronize()


def test_a_program_that_never_waits_still_reports():
    done = run("""
        @kern.kernel
        def stray(i, a):
            print("started")
            a[i + 5] = 1

        stray[1](kern.device().zeros(1))
    """)
    assert done.stdout == "started\n"
    assert "KernelError" in done.stderr and "stray" in done.stderr


def test_daemon_threads_may_be_launching_at_exit():
    run("""
        import threading, time

        @kern.kernel
        def increment(i, a):
            a[i] += 1

        def work():
            while True:
                increment[9](np.zeros(9))
                kern.device().zeros(9).numpy()

        increment[9](np.zeros(9))
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
    """)


def test_arrays_need_no_compiler():
    done = run("""
        kern.device("cpu").arange(6).reshape(2, 3).T.astype("f4").numpy()
        print("libkern-compiler" in open("/proc/self/maps").read())
    """)
    assert done.stdout == "False\n"


def test_queued_copies_against_the_mock_of_cuda():
    """The mock runs no kernel, and runs other work only when something waits for it."""
    mock = Path(shutil.which("kern-run")).parents[1] / "test/unit/mock/libcuda.so.1"
    run(
        """
        gpu, other = kern.device(), kern.device("cuda:1")
        assert (gpu.id, gpu.warp_size, gpu.memory_info()) == ("cuda:0", 32, (0, 1 << 19, 1 << 20))
        a = gpu.zeros((2, 3), "i2")
        with gpu.stream() as stream:
            stream.wait(gpu.default_stream.record())
            a[0].fill(258)
            event = stream.record()
            assert not event.done()
            a[1, 1:] = np.array([4, 5], ">i8")[::-1]
            assert a.to(other).to("cpu").tolist() == [[258, 258, 258], [0, 5, 4]]
        assert event.done() and repr(a[1]) == "kern.Array([0, 5, 4], dtype=int16, device='cuda:0')"
        try:
            gpu.empty(1 << 21, "u1")
        except kern.OutOfMemoryError:
            assert gpu.pinned(3, "i4").tolist() == [0, 0, 0]
        else:
            raise AssertionError("the card has 1 MiB")
        """,
        LD_LIBRARY_PATH=str(mock.parent),
        KERN_DEVICE="",
    )
