"""kern-run reads every numeric .npy that NumPy writes, and names the cause for any other file."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from kern_run import fails, folder, kernel, succeeds  # noqa: F401

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
PASS_THROUGH = kernel("nothing", 1, "in.npy:out.npy")


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(text, data=bytes(64)):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


def check_round_trip(contents):
    Path("in.npy").write_bytes(contents)
    succeeds(PASS_THROUGH)
    given, result = np.load("in.npy"), np.load("out.npy")
    expected = given.astype(given.dtype.newbyteorder("="), order="C")
    assert (result.dtype, result.shape, result.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_every_type_in_either_byte_order(code, order):
    check_round_trip(saved((np.arange(24) % 7 * 13).astype(order + code).reshape(2, 3, 4).T))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_format_version(version):
    check_round_trip(saved(np.array([1.5, -0.0, np.nan, np.inf]), version))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 0, 2), (5, 1), (70, 33), (2, 1, 3, 2, 1, 2, 3, 2)])
def test_every_shape_in_either_order(shape, order):
    check_round_trip(saved(np.arange(np.prod(shape, dtype=int), dtype="i4").reshape(shape).copy(order)))


def test_headers_of_other_writers():
    check_round_trip(with_header('{"shape":(2,3),"fortran_order":True,"descr":"=i2"}', bytes(range(12))))


def test_a_header_from_python_2():
    Path("in.npy").write_bytes(with_shape("(2L, 3L)"))
    succeeds(PASS_THROUGH)
    assert np.load("out.npy").shape == (2, 3)


def test_the_first_of_several_arrays_in_one_file():
    check_round_trip(saved(np.arange(3)) + saved(np.ones(9)))


def test_any_byte_but_zero_is_true():
    np.save("in.npy", np.array([0, 1, 2, 255], "u1").view(bool))
    succeeds(PASS_THROUGH)
    assert np.load("out.npy").view("u1").tolist() == [0, 1, 1, 1]


def test_a_pipe():
    array = np.arange(100_000)
    succeeds(kernel("nothing", 1, "/dev/stdin:out.npy"), input=saved(array))
    assert np.array_equal(np.load("out.npy"), array)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(2, "c8"), "complex numbers (dtype '<c8')"),
        (np.zeros(2, np.longdouble), "long doubles"),
        (np.zeros(2, [("a", "f4"), ("b", "i2")]), "structured dtype"),
        (np.array([None]), "Python objects"),
        (np.array(["text"]), "strings"),
        (np.zeros(2, "M8[s]"), "dates"),
        (np.zeros((1,) * 9), "9 axes, but kern takes 8 at most"),
    ],
)
def test_arrays_that_kern_cannot_hold(array, message):
    np.save("in.npy", array)
    fails(PASS_THROUGH, "argument 1", "in.npy", message)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive(save):
    save("in.npz", np.zeros(2))
    fails(kernel("nothing", 1, "in.npz"), "in.npz: it is a .npz or zip archive")


DAMAGED = {
    "empty": (b"", "the file is empty"),
    "text": (b"1,2,3\n", "not a .npy file"),
    "version": (b"\x93NUMPY\x04\x00" + bytes(99), "format version 4.0"),
    "long header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}", "cut short within its header"),
    "short data": (saved(np.zeros(9))[:-1], "needs 72 bytes of data, but it has 71"),
    "no dict": (with_header("[]"), "expected '{'"),
    "no keys": (with_header("{}"), "lacks 'descr', 'fortran_order' or 'shape'"),
    "other key": (with_header("{'size': 3}"), "unknown key"),
    "open string": (with_header("{'descr"), "expected a string"),
    "dtype": (with_shape("()").replace(b"<f4", b"<i3"), "unknown dtype"),
    "order": (with_shape("()").replace(b"False", b"Maybe"), "expected 'False'"),
    "negative": (with_shape("(-1,)"), "numbers from 0"),
    "fraction": (with_shape("(1.5,)"), "expected ')'"),
    "past 64 bits": (with_shape(f"({2**64},)"), "numbers from 0"),
    "product wraps": (with_shape(f"({2**31}, {2**31})"), "too large"),
    "empty but absurd": (with_shape(f"(0, {2**62})"), "too large"),
    "terabytes": (with_shape(f"({2**40},)"), "cut short"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file(name):
    contents, message = DAMAGED[name]
    Path("in.npy").write_bytes(contents)
    Path("out.npy").write_text("precious")
    fails(PASS_THROUGH, "in.npy", message)


def test_every_truncation():
    contents = saved(np.arange(2))
    for size in [*range(1, 14), *range(len(contents) - 20, len(contents))]:
        Path("in.npy").write_bytes(contents[:size])
        fails(PASS_THROUGH, "damaged", "cut short")
