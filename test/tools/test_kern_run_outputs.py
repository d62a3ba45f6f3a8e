"""kern-run replaces all of its outputs or none, and treats each as the user set it up."""

import os
import resource
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from kern_run import fails, folder, invoke, kernel, succeeds  # noqa: F401


def copy_to(name):
    return kernel("copy", 5, "x.npy", f"f32[5]:{name}")


def test_an_input_can_be_its_own_output():
    succeeds(kernel("fill", 3, 9, "x.npy:x.npy"))
    assert np.load("x.npy").tolist() == [9, 9, 9, 3, 4]
    assert os.listdir() == ["x.npy"]


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode():
    succeeds(copy_to("y.npy"), umask=0o027)
    assert stat.S_IMODE(os.stat("y.npy").st_mode) == 0o640
    os.chmod("y.npy", 0o604)
    succeeds(copy_to("y.npy"))
    assert stat.S_IMODE(os.stat("y.npy").st_mode) == 0o604


@pytest.mark.parametrize("exists", [False, True])
def test_symbolic_links_are_followed(exists):
    os.mkdir("far")
    os.symlink("real.npy", "far/near.npy")
    os.symlink("far/near.npy", "y.npy")
    if exists:
        Path("far/real.npy").write_text("old")
    succeeds(copy_to("y.npy"))
    assert os.path.islink("y.npy") and os.path.islink("far/near.npy")
    assert np.load("far/real.npy").tolist() == [0, 1, 2, 3, 4]


def test_a_pipe_is_written_and_not_replaced():
    assert invoke(copy_to("/dev/stdout")).stdout == Path("x.npy").read_bytes()


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_descriptor_is_written_where_it_stands(name, is_deleted):
    with open("log", "w+b", buffering=0) as log:
        log.write(b"earlier\n")
        if is_deleted:
            os.remove("log")
        subprocess.run(["kern-run", *map(str, copy_to(name)), "--time"], stdout=log, check=True)
        log.seek(0)
        assert log.read().startswith(b"earlier\n" + Path("x.npy").read_bytes() + b"device: ")
    assert set(os.listdir()) <= {"x.npy", "log"}


def test_a_full_stdout_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run(["kern-run", "--help"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"cannot write to stdout" in done.stderr


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("absent/y.npy", "No such file"),
        ("absent/", "No such file"),
        (".", "Is a directory"),
        ("x.npy/y.npy", "Not a directory"),
        ("y" * 300, "File name too long"),
        ("loop", "Too many levels of symbolic links"),
    ],
)
def test_an_unwritable_output_is_found_before_the_run(name, reason):
    os.symlink("loop", "loop")
    words = kernel("show_each", 5, f"x.npy:{name}")
    fails(words, f"cannot write '{name}': {reason}")
    assert invoke(words).stdout == b""


def test_two_arrays_cannot_share_an_output():
    fails(kernel("copy", 5, "x.npy:y.npy", "f32[5]:./y.npy"), "two different arrays")


def test_a_failed_write_of_the_second_output_keeps_the_first():
    Path("small.npy").write_text("precious")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    words = kernel("copy", 5, "x.npy:small.npy", "f32[1000000]:large.npy")
    fails(words, "cannot write 'large.npy': File too large", preexec_fn=limit_files)
