"""Mistakes with groups give a clear error, and never a hang."""

import textwrap

import numpy as np
import pytest

import kern
from kern import i32


def make(body, decorator="kern.group_kernel", parameters="a, n"):
    head = f"import kern\nfrom kern import f32, i32, u8\n\n@{decorator}\ndef faulty({parameters}):\n"
    return kern.source(head + textwrap.indent(textwrap.dedent(body).strip("\n"), "    "))["faulty"]


REFUSED = {
    "kern.thread_id(1)": "no axis 1",
    "kern.thread_id(n)": "known at compile time",
    "kern.shared(a[0], i32)[0] = 1": "known at launch",
    "kern.shared(kern.thread_id(), i32)[0] = 1": "known at launch",
    "kern.shared(-1, i32)": "negative",
    "kern.shared(4)": "takes",
    "kern.group.scan(a[0], lambda x, y: x + y + 1, exclusive=True)": "identity",
    "kern.group.reduce(a, kern.add)": "between threads",
    "kern.group.reduce(a[0], lambda x, y: (x, y))": "operator",
    "kern.group.reduce(a[0], 3)": "cannot be called",
    "kern.warp.shuffle(a[0], 0.5)": "integer",
    "kern.atomic.add(a.view(u8), 0, 1)": "32 or 64 bits",
    "kern.atomic.xor(a.view(f32), 0, 1)": "integers",
    "kern.atomic.add(kern.local(1, i32), 0, 1)": "global or shared",
    "kern.atomic.add(a, 0, 1, order='strong')": "acq_rel",
    "kern.atomic.add(a, (0, 0), 1)": "ind",
    "kern.fence('system')": "device",
    "kern.load_vector(a, 0, n)": "known at compile time",
    "kern.copy_async(a, 0, a, 4, 4)": "shared",
}


@pytest.mark.parametrize("statement", REFUSED)
def test_a_compile_error_has_its_line_and_cause(dev, statement):
    with pytest.raises(kern.CompileError, match=REFUSED[statement]) as caught:
        make(statement)[1, 8](np.zeros(8, i32), 4)
    assert caught.value.line == 6


@pytest.mark.parametrize("statement", ["kern.thread_id()", "kern.group.barrier()", "kern.shared(4, i32)"])
def test_an_index_kernel_has_no_groups(dev, statement):
    with pytest.raises(kern.CompileError, match="group_kernel"):
        make(statement, "kern.kernel", "i")[4]()


FAILS = {
    "two barriers": """
        if kern.thread_id() < 32:
            kern.group.barrier()
        else:
            kern.group.barrier()
    """,
    "unequal trips": """
        for _ in range(kern.thread_id(), 100, 64):
            kern.group.barrier()
    """,
    "some leave a loop": """
        while True:
            kern.group.barrier()
            if kern.thread_id() == n:
                break
    """,
    "part of a warp": """
        if kern.thread_id() < n:
            a[kern.global_id()] = kern.warp.shuffle(n, 0)
    """,
}


@pytest.mark.parametrize("name", FAILS)
@pytest.mark.parametrize("options", ["", "checks=False"])
def test_a_collective_that_some_threads_miss(dev, name, options):
    if name == "part of a warp" and dev.warp_size <= 4:
        pytest.skip("the first 4 threads are whole warps")
    with pytest.raises(kern.KernelError, match="barrier|warp"):
        make(FAILS[name], f"kern.group_kernel({options})")[2, 64](np.zeros(128, i32), 4)


STRANDS = {
    "a loop of barriers": """
        done = kern.shared(1, i32)
        if kern.thread_id() == 0:
            done[0] = 0
        while True:
            kern.group.barrier()
            if kern.thread_id() == 0:
                done[0] = 1 + a[n]
            kern.group.barrier()
            if done[0]:
                break
    """,
    "a loop of votes": """
        done = False
        while not kern.warp.any(done):
            if kern.warp.lane() == 0:
                done = a[n] == 0
    """,
    "a lock": """
        if kern.thread_id() == 0:
            while kern.atomic.exchange(a, 0, 1, order="acquire"):
                pass
            a[n] = 1
            kern.atomic.store(a, 0, 0, order="release")
    """,
}


@pytest.mark.parametrize("name", STRANDS)
def test_no_thread_waits_for_one_that_has_failed(dev, name):
    kernel = make(STRANDS[name])
    with pytest.raises(kern.KernelError, match="1000"):
        kernel[64, 64](np.zeros(8, i32), 1000)
    kernel[64, 64](np.zeros(8, i32), 1)


@pytest.mark.parametrize("thread", ["n + 60", "kern.thread_id() // 32"])
def test_a_broadcast_needs_one_thread_that_exists(dev, thread):
    with pytest.raises(kern.KernelError):
        make(f"a[kern.thread_id()] = kern.group.broadcast(n, {thread})")[1, 64](np.zeros(64, i32), 4)


@pytest.mark.parametrize(
    ("shape", "n", "said"),
    [
        ("n", -1, "negative"),
        ("(n, n)", -3, "negative"),
        ("(n, n, n)", 2**22, "{limit}"),
        ("n", 2**62, "{limit}"),
        ("10**6", 0, "{limit}"),
        ("10**12", 0, "{limit}"),
    ],
)
def test_too_much_shared_memory_names_the_limit(dev, shape, n, said):
    kernel = make(f"s = kern.shared({shape}, i32).reshape(-1)\ns[0] = 1\na[0] = s[0]")
    with pytest.raises(kern.LaunchError, match=said.format(limit=dev.shared_bytes)):
        kernel[1, 1](np.zeros(1, i32), n)


def test_a_bad_launch_shape(dev):
    kernel, a = make("a[0] = 1"), np.zeros(1, i32)
    for key, said in [
        ((1, 5000), str(dev.max_group_size)),
        ((1, (2, 2)), "axes"),
        (4, "groups"),
        ((2**41, 1), "limit"),
    ]:
        with pytest.raises(kern.LaunchError, match=said):
            kernel[key](a, 0)
    assert not a.any()


def test_a_failure_within_the_library_is_placed_at_its_call(dev):
    with pytest.raises(kern.KernelError, match="thread 70 of 64") as caught:
        make("a[0] = kern.group.broadcast(n, n)")[1, 64](np.zeros(1, i32), 70)
    assert caught.value.line == 6
