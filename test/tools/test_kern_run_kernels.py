"""What kern-run does with IR and artifacts, good and bad, and with kernels that print or fail."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from kern_run import KERNELS, fails, folder, kernel, succeeds  # noqa: F401

ARRAYS = ["x.npy", "f32[5]:y.npy"]


@pytest.fixture(autouse=True)
def old_output(tmp_path):
    (tmp_path / "y.npy").write_text("precious")


def translate(target="host"):
    subprocess.run(["kern-translate", KERNELS, "--to-artifact", f"--target={target}", "-o", "k.kern"], check=True)
    return Path("k.kern").read_bytes()


@pytest.mark.parametrize("name", ["copy", "copy_f32"])
def test_a_kernel_covers_its_extent_and_no_more(name):
    succeeds(kernel(name, 3, *ARRAYS))
    assert np.load("y.npy").tolist() == [0, 1, 2, 0, 0]


def test_an_extent_of_zero_runs_nothing():
    succeeds(kernel("copy", 0, *ARRAYS))
    assert np.load("y.npy").tolist() == [0] * 5


@pytest.mark.parametrize("shape", [(1_000_003,), (1, 300_001), (300_001, 1), (67, 71, 73)])
def test_launches_that_take_several_threads(shape, monkeypatch):
    monkeypatch.setenv("KERN_NUM_THREADS", "3")
    array = np.arange(np.prod(shape), dtype="i4").reshape(shape)
    np.save("x.npy", array)
    extents = ",".join(map(str, shape))
    succeeds(kernel("copy", extents, "x.npy", f"i32[{extents}]:y.npy"))
    assert np.array_equal(np.load("y.npy"), array)


def test_a_program():
    succeeds([KERNELS, "--program", "fill_all", 7, "u8[3]:y.npy"])
    assert np.load("y.npy").tolist() == [7, 7, 7]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_floats_print_with_the_digits_that_numpy_gives(dtype):
    size = np.dtype(dtype).itemsize
    values = np.frombuffer(np.random.default_rng(1).bytes(5000 * size), dtype)
    np.save("x.npy", values)
    lines = dict(line.split() for line in succeeds(kernel("show_each", len(values), "x.npy")).splitlines())
    # Where NumPy starts to show an exponent depends on its version, so both sides are read back.
    assert [repr(float(lines[str(i)])) for i in range(len(values))] == [repr(float(str(value))) for value in values]


def test_printed_lines_that_cannot_be_written():
    def fill_stdout():
        os.dup2(os.open("/dev/full", os.O_WRONLY), 1)

    fails(kernel("show_each", 5, "x.npy:y.npy"), "cannot write the lines", preexec_fn=fill_stdout)


@pytest.mark.parametrize("extent", [6, 2**62])
def test_an_access_out_of_bounds(extent):
    line = KERNELS.read_text().splitlines().index("  %value = kern.load %from[%i]") + 1
    fails(kernel("copy", extent, *ARRAYS), f"kernels.mlir:{line}:", "in kernel 'copy'", "out of bounds")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (kernel("absent", 5, *ARRAYS), "absent"),
        (kernel("copy", 5, "x.npy:y.npy"), "argument"),
        (kernel("copy_f32", 5, "x.npy:y.npy"), "takes 2 arguments"),
        (kernel("copy_f32", "5,1", *ARRAYS), "1 axis, but got 2 extents"),
        (kernel("copy_f32", 5, "x.npy", "f64[5]:y.npy"), "('to') of 'copy_f32' is !kern.view<?xf32>, but got an array"),
        (kernel("copy_f32", 5, "x.npy", "f32[5,1]:y.npy"), "2 axes, not 1"),
        (kernel("copy_f32", 5, 3, "f32[5]:y.npy"), "got the number 3"),
        (kernel("fill_u8", 5, 300, "u8[5]:y.npy"), "got 300, which does not fit"),
        (kernel("fill_u8", 5, 2.5, "u8[5]:y.npy"), "got 2.5, which does not fit"),
        (kernel("copy", 5, *ARRAYS, "--device", "tpu"), "unknown device 'tpu'"),
        (kernel("copy", 5, *ARRAYS, "--device", "cuda:99"), "is absent: "),
        (kernel("copy", 5, *ARRAYS, file="absent.mlir"), "cannot read 'absent.mlir': No such file"),
        (kernel("copy", 5, *ARRAYS, file="x.npy"), "x.npy: it is a .npy file"),
    ],
)
def test_a_wrong_request(words, message):
    fails(words, message)


def test_malformed_ir():
    Path("k.mlir").write_text("kern.kernel @copy[%i](%x) {\n  kern.store %nowhere, %x[%i]\n  kern.return\n}\n")
    fails(kernel("copy", 5, "x.npy:y.npy", file="k.mlir"), "k.mlir:2:", "error")


def test_ir_whose_comment_spells_the_identifier_of_an_artifact():
    Path("k.mlir").write_text("//  KERNELS\n" + KERNELS.read_text())
    succeeds(kernel("copy", 5, *ARRAYS, file="k.mlir"))
    assert np.load("y.npy").tolist() == [0, 1, 2, 3, 4]


def test_an_artifact_runs_on_its_own_kind_of_device(monkeypatch):
    translate()
    monkeypatch.setenv("KERN_DEVICE", "cuda")
    assert "device: cpu:0" in succeeds(kernel("copy_f32", 5, *ARRAYS, "--time", file="k.kern"))
    assert np.load("y.npy").tolist() == [0, 1, 2, 3, 4]


def test_wrong_requests_of_an_artifact():
    translate()
    fails(kernel("absent", 5, file="k.kern"), "k.kern: ", "called 'absent'", "'copy_f32'")
    fails(kernel("fill_all", 5, file="k.kern"), "'fill_all' is a program")
    fails(["k.kern", "--program", "copy_f32"], "'copy_f32' is a kernel")
    fails(kernel("copy_f32", 5, *ARRAYS, "--fast-math", file="k.kern"), "compiled already")
    fails(kernel("copy_f32", 6, *ARRAYS, file="k.kern"), "kernels.mlir:", "out of bounds")


def test_an_artifact_for_another_target():
    translate("sm_90")
    fails(kernel("copy_f32", 5, *ARRAYS, "--device", "cpu", file="k.kern"), "cuda (sm_90), but the device is cpu:0")


def test_a_damaged_artifact():
    whole = translate()

    def changed(place):
        return whole[:place] + bytes([whole[place] ^ 0x40]) + whole[place + 1 :]

    for contents in [whole[:4], whole[:8], whole[: len(whole) // 2], changed(1), changed(5), changed(len(whole) // 2)]:
        Path("k.kern").write_bytes(contents)
        fails(kernel("copy_f32", 5, *ARRAYS, file="k.kern"), "k.kern: ", "damaged")


def test_a_stored_artifact_of_format_1():
    stored = KERNELS.parent / "fixtures" / "format1.kern"
    succeeds(kernel("scale_f32", 4, 2.5, "x.npy:y.npy", file=stored))
    assert np.load("y.npy").tolist() == [0, 2.5, 5, 7.5, 4]
    assert succeeds(kernel("show_two", 1, -3, 0.1, file=stored)) == "-3 and 0.1\n"
    fails(kernel("scale_f32", 6, 2.5, "x.npy:y.npy", file=stored), "format1.mlir:7:", "index 5")


@pytest.mark.parametrize("start", ["//  KERNELS", "\n// KERNELS"])
def test_a_comment_may_spell_the_mark_of_an_artifact(start):
    Path("k.mlir").write_text(start + '\nkern.kernel @k[%i: si64]() {\n  kern.print "hello"\n  kern.return\n}')
    assert succeeds(kernel("k", 1, file="k.mlir")) == "hello\n"
