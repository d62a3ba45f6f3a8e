"""What group kernels compile to: the instructions that make them fast, and no check that cannot fail."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import kern
from kern import f32, f64, i32, u64

X = np.zeros(1024, f32)


def fast_variant(kernel, *args, target="sm_90", size=256):
    ptx = kernel.compile(*args, target=target, group_size=size).code
    return next(entry for entry in ptx.split(".entry ")[1:] if "$fast" in entry.partition("(")[0])


def test_a_tree_sum_has_no_check_and_no_vote():
    @kern.group_kernel
    def total(out, x):
        t, sums, own = kern.thread_id(), kern.shared(256, f32), f32(0)
        for j in range(kern.global_id(), len(x), kern.group_size() * kern.group_count()):
            own += x[j]
        sums[t], step = own, 128
        while step > 0:
            kern.group.barrier()
            if t < step:
                sums[t] += sums[t + step]
            step //= 2
        if t == 0:
            out[kern.group_id()] = sums[0]

    ptx = fast_variant(total, X, X)
    assert re.search(r"\.maxntid 256\b", ptx)
    assert "bar.sync" in ptx
    assert not re.search(r"\$report|\.red\.popc|div\.", ptx)


def test_barriers_count_their_threads_in_a_kernel_that_can_fail():
    @kern.group_kernel
    def gather(out, x, at):
        v = x[at[kern.thread_id()]]
        kern.group.barrier()
        out[kern.thread_id()] = v

    assert "barrier.red.popc" in fast_variant(gather, X, X, np.zeros(4, i32))
    assert ".red.popc" not in fast_variant(gather.options(checks=False), X, X, np.zeros(4, i32))


def test_a_team_counts_itself_once_after_each_place_that_can_fail():
    @kern.group_kernel
    def gather(out, x, at):
        t = kern.thread_id()
        v = kern.warp.shuffle_xor(kern.warp.shuffle_xor(x[at[t]], 1), 2)
        kern.group.barrier()
        kern.group.barrier()
        v += x[at[t] + 1]
        for _ in range(len(x)):
            kern.group.barrier()
        out[t] = v

    steps = re.findall(r"vote\.sync|shfl|barrier\.red|bar\.sync", fast_variant(gather, X, X, np.zeros(4, i32)))
    assert steps == ["vote.sync", "shfl", "shfl", "barrier.red", "bar.sync", "barrier.red", "bar.sync"]


def test_a_short_loop_keeps_many_loads_in_flight():
    @kern.group_kernel
    def total(out, x):
        own = f32(0)
        for k in range(1024):
            own += x[kern.thread_id() + 256 * k]
        out[kern.thread_id()] = own

    assert fast_variant(total, X, X).count("ld.global") == 16


def test_a_loop_steps_its_address():
    @kern.group_kernel
    def total(out, x):
        own = f32(0)
        for row in range(0, len(x), 16):
            own += x[row + kern.thread_id(), 0]
        out[kern.thread_id()] = own

    loop = re.search(r"(\$L\w+):\n[^$]*bra\s+\1;", fast_variant(total, X, X.reshape(256, 4), size=16))[0]
    assert "ld.global" in loop
    assert not re.search(r"\b(mul|mad)\.", loop)


@kern.group_kernel(occupancy=4)
def stage(out, x):
    t, tile = kern.thread_id(), kern.shared(1024, f32)
    kern.copy_async(tile, 4 * t, x, 4 * kern.global_id(), 4)
    kern.prefetch(x, 4 * kern.global_id() + 4096)
    kern.wait_copies()
    kern.group.barrier()
    mine = kern.local(4, f32)
    for k, v in enumerate(kern.load_vector(tile, 1020 - 4 * t, 4)):
        mine[3 - k] = v
    kern.store_vector(out, 4 * kern.global_id(), (mine[0], mine[1], mine[2], mine[3]))


def test_aligned_windows_move_in_one_instruction():
    ptx = fast_variant(stage, X, X)
    assert all(word in ptx for word in ("cp.async.cg", "cp.async.wait_all", "prefetch.global.L2", ".minnctapersm 4"))
    assert [width[0] for width in re.findall(r"(?:ld|st)\.(?:global|shared|local)\.(\w+)", ptx)] == ["v", "v"]
    old = fast_variant(stage, X, X, target="sm_75")
    assert "cp.async" not in old
    assert [width[0] for width in re.findall(r"(?:ld|st)\.(?:global|shared|local)\.(\w+)", old)] == ["v"] * 4


@kern.group_kernel
def synchronize(out, flags, reals, doubles):
    t = kern.thread_id()
    seen = kern.atomic.load(flags, 0, order="acquire")
    kern.atomic.add(flags, 1, kern.warp.match(seen), order="release", scope="group")
    kern.fence()
    kern.atomic.store(flags, 2, kern.atomic.min(flags, 3, seen, order="acq_rel"), order="release")
    reals[1] = kern.atomic.add(reals, 0, 1, order="acquire")
    kern.atomic.add(reals, 2, kern.atomic.add(doubles, 0, 1))
    out[t] = kern.warp.reduce(i32(t), kern.max)


ARGUMENTS = np.zeros(256, i32), np.zeros(4, u64), X, np.zeros(1, f64)


def test_atomics_keep_their_order_and_scope():
    ptx = fast_variant(synchronize, *ARGUMENTS)
    wanted = "ld.acquire.gpu.global red.release.cta.global.add.u64 fence.sc.gpu atom.acq_rel.gpu.global.min.u64 "
    wanted += "st.release.gpu.global match.any.sync.b64 redux.sync.max.s32 atom.relaxed.gpu.global.add.f64"
    assert [word for word in wanted.split() if word not in ptx] == []


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
@pytest.mark.parametrize("target", ["sm_50", "sm_60", "sm_75", "sm_80", "sm_120"])
def test_each_architecture_gets_instructions_that_it_has(target, tmp_path):
    """ptxas checks each instruction against the text's own `.target`, even where it makes code for a later card."""
    for kernel, args in [(synchronize, ARGUMENTS), (stage, (X, X))]:
        (tmp_path / "k.ptx").write_text(kernel.compile(*args, target=target, group_size=256).code)
        command = ["ptxas", f"-arch=sm_{max(int(target[3:]), 75)}", "k.ptx"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("shape", [(16, 16), (8, 8), (4, 64)])
def test_rows_stay_contiguous_across_barriers_on_the_cpu(shape):
    @kern.group_kernel
    def smooth(out, x, rounds):
        row, column = kern.global_id(0), kern.global_id(1)
        for _ in range(rounds):
            kern.group.barrier()
            out[row, column] = x[row, column]
            column += out.shape[1] // 8

    square = X.reshape(32, 32)
    for target in ("x86-64-v3", "x86-64-v4"):
        assert (
            "gather"
            not in smooth.options(checks=False).compile(square, square, 2, target=target, group_size=shape).code
        )
