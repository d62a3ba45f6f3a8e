"""The command line of kern-run: options, numbers, shapes and file names."""

import os
import re
import shutil

import numpy as np
import pytest
from kern_run import KERNELS, fails, folder, kernel, succeeds  # noqa: F401


def test_help_shows_each_form():
    assert succeeds(["--help"]).count("kern-run FILE") == 2


def test_list_devices_accounts_for_every_kind():
    text = succeeds(["--list-devices"])
    assert re.search(r"^cpu:0 \(.*x86-64-v\d, \d+ threads?\), the default$", text, re.M)
    for kind in ["cuda", "opencl", "vulkan", "debug"]:
        assert re.search(rf"^({kind}:0 \(|device '{kind}' is absent: \w)", text, re.M)


def test_options_take_either_form_in_any_place():
    words = ["--extent=5", KERNELS, "-2.5", "--device=cpu:0", "--kernel=fill", "--group-size", "8,4", "x.npy:y.npy"]
    assert succeeds([*words, "--fast-math", "--no-checks"]) == ""
    assert np.load("y.npy").tolist() == [-2.5] * 5


def test_time_names_the_device_and_both_times():
    text = succeeds(kernel("nothing", 1, "x.npy", "--time"))
    assert re.fullmatch(r"device: cpu:0 .*\ncompile: [\d.]+ ms\nkernel: [\d.]+ ms\n", text)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "expected a FILE"),
        ([KERNELS], "either --kernel NAME or --program NAME"),
        (kernel("copy", 1, "--program", "p"), "either --kernel NAME or --program NAME"),
        ([KERNELS, "--kernel", "copy"], "--kernel needs --extent"),
        ([KERNELS, "--kernel", "--extent", 1], "--kernel needs a value"),
        ([KERNELS, "--program", "p", "--extent", 1], "--program takes no --extent"),
        (kernel("copy", 1, "--extnet"), "unknown option '--extnet'"),
        (kernel("copy", 1, "--time=yes"), "--time takes no value"),
        (kernel("copy", 1, "--extent", 2), "--extent is given twice"),
        (kernel("copy", -1), "found '-1'"),
        (kernel("copy", "4x4"), "found '4x4'"),
        (kernel("copy", "4,"), "found ''"),
        (kernel("copy", 2**63), "from 0 to 2^63 - 1"),
        (kernel("copy", "1,1,1,1"), "1 to 3 numbers"),
        (kernel("copy", 1, "--group-size", 0), "no group can have the shape 0"),
        (["--list-devices", KERNELS], "takes nothing else"),
    ],
)
def test_a_malformed_command_line(words, message):
    fails(words, message, "--help", status=2)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("3", "3"),
        ("-9223372036854775808", "-9223372036854775808"),
        ("18446744073709551615", "18446744073709551615"),
        ("true", "True"),
        ("bool=0", "False"),
        ("-.5", "-0.5"),
        ("1e20", "1e+20"),
        ("-inf", "-inf"),
        ("nan", "nan"),
        ("f32=3", "3.0"),
        ("f16=0.1", "0.1"),
        # Just above a tie in f32, and on it once rounded to f64.
        ("f32=1.00000005960464477539062500001", "1.0000001"),
        ("i8=-128", "-128"),
        ("ui8=+255", "255"),
    ],
)
def test_numbers(text, shown):
    assert succeeds(kernel("show", 1, text)) == f"value {shown}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("u8=256", "256 does not fit u8"),
        ("u64=-1", "-1 does not fit u64"),
        ("i8=-129", "-129 does not fit i8"),
        ("i32=2.5", "2.5 is not a decimal integer"),
        ("f32=1e39", "1e39 does not fit f32"),
        ("f16=65520", "65520 does not fit f16"),
        ("1e999", "does not fit f64"),
        (str(2**64), "does not fit i64"),
        ("f32=", "'' is not a number"),
        ("f32=2,5", "'2,5' is not a number"),
        ("bool=2", "not true or false"),
        ("f24=1", "'f24' is not a type"),
        ("float[3]:y.npy", "'float' is not a type"),
        ("f32[3:y.npy", "expected a shape"),
        ("f32[3]y.npy", "expected a shape"),
        ("f32[-3]:y.npy", "found '-3'"),
        (f"f32[{2**62}]:y.npy", "too large"),
        ("f32[1,1,1,1,1,1,1,1,1]", "9 axes"),
        ("x.npy:", "output is missing"),
        (":y.npy", "input is missing"),
        ("absent.npy:y.npy", "cannot read 'absent.npy': No such file"),
        (".", "cannot read '.': Is a directory"),
    ],
)
def test_a_malformed_argument(text, message):
    fails(kernel("nothing", 1, text), "argument 1", message)


@pytest.mark.parametrize(
    ("text", "shape", "dtype"), [("u16[2, 3]", (2, 3), "u2"), ("f64[]", (), "f8"), ("bool[0]", (0,), "b1")]
)
def test_zeros(text, shape, dtype):
    succeeds(kernel("nothing", 1, f"{text}:y.npy"))
    np.testing.assert_array_equal(np.load("y.npy"), np.zeros(shape, dtype), strict=True)


def test_zeros_beyond_memory():
    fails(kernel("nothing", 1, f"u8[{2**62}]:y.npy"), "out of memory", f"{2**62} bytes")


@pytest.mark.parametrize(
    "name", ["a b.npy", "größe 数.npy", "12:30.npy", "f32=1.npy", "f32[2].npy", "-x.npy", "$(x)'\"%s", "\udcff.npy"]
)
def test_awkward_file_names(name):
    os.rename("x.npy", name)
    succeeds(kernel("nothing", 1, "--", f"{name}:out:{name}"))
    assert np.load(f"out:{name}").tolist() == [0, 1, 2, 3, 4]


def test_a_colon_that_could_mean_two_things():
    shutil.copy("x.npy", "x.npy:y.npy")
    fails(kernel("nothing", 1, "x.npy:y.npy"), "could be 'x.npy' or 'x.npy:y.npy'")


def test_one_file_given_twice_is_one_array():
    with open("both.mlir", "w") as file:
        file.write("kern.kernel @k[%i](%v, %a, %b) {\n kern.store %v, %a[%i]\n kern.return\n}\n")
    succeeds(kernel("k", 5, 7, "x.npy", "./x.npy:y.npy", file="both.mlir"))
    assert np.load("y.npy").tolist() == [7] * 5
    assert np.load("x.npy").tolist() == [0, 1, 2, 3, 4]
