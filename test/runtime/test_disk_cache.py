"""What a second process finds on disk."""

import os
import shutil
import subprocess
from pathlib import Path

import kern
from kern import _native

SLOW = """
    @kern.kernel
    def tenths(i, out):
        out[i] = i * 0.1

    out = np.zeros(4, f32)
    tenths[4](out)
    assert out[3] == f32(3 * 0.1)
    try:
        tenths[5](out)
    except kern.KernelError:
        print(*kern.cache_info()[::2], "libkern-compiler" in open("/proc/self/maps").read())
"""


def test_a_hit_loads_no_compiler_for_either_variant_and_warns_again(program):
    first, second = program(SLOW), program(SLOW)
    assert (first.stdout, second.stdout) == ("1 0 True\n", "0 1 False\n")
    assert "main.py:8: PerformanceWarning" in first.stderr
    assert second.stderr == first.stderr


def test_a_folder_that_cannot_be_written_gives_one_warning(program, tmp_path):
    (tmp_path / "cache").touch()
    done = program("print(kern.sort(np.array([2, 1])), kern.scan(np.array([2, 1])))", PYTHONWARNINGS="always")
    assert done.stdout == "[1 2] [2 3]\n"
    assert done.stderr.count("cannot write the disk cache in") == 1


def test_the_default_folder_is_the_users(program, tmp_path):
    program(SLOW, KERN_CACHE_DIR="", XDG_CACHE_HOME="", HOME=str(tmp_path))
    assert len([*(tmp_path / ".cache/kern").glob("*/*")]) == 2


def test_a_library_from_a_folder_passes_the_cache_by(program, tmp_path):
    program(SLOW)
    assert program(SLOW, KERN_LIBRARY_DIR=str(tmp_path)).stdout == "1 0 True\n"


def test_another_compiler_finds_no_entry_and_is_refused_if_its_version_differs(program, tmp_path):
    built, copy = Path(_native.__file__).parent, tmp_path / "site/kern"
    (copy / "lib").mkdir(parents=True)
    for name in ("__init__.py", Path(_native.__file__).name, "lib/libkern-runtime.so"):
        shutil.copy(built / name, copy / name)
    command = ["clang-22", "-shared", "-x", "c", "-", "-o", copy / "lib/libkern-compiler.so"]
    source = 'const char *kern_compiler_version(void) { return "77.0.0"; }'
    subprocess.run(command, input=source, text=True, check=True, env=os.environ | {"LD_PRELOAD": ""})
    main = "try:\n    kern.sort(np.zeros(1))\nexcept kern.CompileError as error:\n    print(error)"
    assert program(main).stdout == ""
    said = program(main, PYTHONPATH=str(copy.parent)).stdout
    assert f"is of kern 77.0.0, but the runtime is of kern {kern.__version__}" in said
