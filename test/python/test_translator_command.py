"""`python -m kern._translate`, as the build runs it."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest


@pytest.fixture
def command(tmp_path):
    """Writes the files, and runs the translator without site-packages, since it may need none."""

    def run(*arguments, **files):
        for stem, text in files.items():
            (tmp_path / f"{stem}.py").write_text(textwrap.dedent(text), encoding="utf-8")
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2] / "python")}
        words = [sys.executable, "-S", "-m", "kern._translate", *arguments]
        return subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return run


def test_a_module_goes_to_standard_output_or_to_a_file(command, tmp_path):
    printed = command("one.py", one="import kern\n@kern.kernel\ndef idle(i): pass").stdout
    assert printed == 'kern.kernel @idle[%i]() {\n  %0 = kern.var "i" = %i loc("one.py":3:1)\n} loc("one.py":3:1)\n'
    assert command("one.py", "-o", "one.mlir").stdout == ""
    assert (tmp_path / "one.mlir").read_text() == printed


def test_the_entries_of_a_library(command, tmp_path):
    done = command(
        "--library",
        tmp_path / "waves.py",
        tmp_path / "cuda.py",
        waves="""
            import kern, libclc

            @kern.outline
            def slow(x, scale=2):
                return libclc.sin(x) * (lambda: scale)() * (lambda: 1)()

            @kern.remap(kern.sin)
            @kern.remap(kern.and_, types=(kern.i8, kern.i8))
            def sin(x):
                return slow(x) if kern.supports("fma") else abs
        """,
        cuda="""
            import kern
            from kern import f32
            from waves import slow

            @kern.remap(kern.sin, types=(f32,), device="cuda", since="sm_75", needs=("fast_math",))
            def sin(x):
                return slow(kern.extern("__nv_sinf", f32, x), 1)
        """,
    )
    entries = json.loads(done.stdout)
    functions = "builtin.kern.abs cuda.sin waves.sin waves.slow waves.slow.default.scale waves.slow.lambda"
    assert set(entries) == {*functions.split(), "waves.slow.lambda$2", "rules.kern.sin", "rules.kern.and"}
    for name in functions.split():
        assert entries[name].startswith(f"kern.func @{name}(") and entries[name].count("kern.func") == 1
    assert entries["rules.kern.sin"].splitlines() == [
        'kern.remap "kern.sin" to @waves.sin loc("<kern>/waves.py":8:2)',
        'kern.remap "kern.sin"(f32) to @cuda.sin on "cuda" since "sm_75" needs ["fast_math"] loc("<kern>/cuda.py":6:2)',
    ]
    assert "attributes {outline, " in entries["waves.slow"] and "kern.call @libclc.sin(%" in entries["waves.slow"]
    assert 'kern.extern "__nv_sinf"(%' in entries["cuda.sin"] and "kern.call @waves.slow(" in entries["cuda.sin"]
    assert 'kern.supports "fma"' in entries["waves.sin"]
    assert str(tmp_path) not in done.stdout


def test_a_library_with_untranslatable_code_fails_and_leaves_the_output(command, tmp_path):
    (tmp_path / "out.json").write_text("before")
    done = command("--library", "-o", "out.json", "bad.py", bad="def f(x):\n    if False:\n        del x\n    return y")
    assert done.returncode == 1
    assert done.stderr.splitlines() == [
        "<kern>/bad.py:3:9: error: `del` is not supported in a kernel",
        "<kern>/bad.py:4:12: error: the name `y` is not defined",
    ]
    assert (tmp_path / "out.json").read_text() == "before"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.py"], "absent.py: error: cannot read the file: No such file"),
        (["."], ".: error: cannot read the file: Is a directory"),
        (["one.py", "-o", "absent/out.mlir"], "absent/out.mlir: error: cannot write the file"),
        (["one.py", "one.py"], "several files need --library"),
        (["--library", "one.py", "other/one.py"], "other/one.py: error: its entries would have the same names"),
    ],
)
def test_a_bad_command_line(command, arguments, message):
    done = command(*arguments, one="")
    assert done.returncode != 0
    assert message in done.stderr and "Traceback" not in done.stderr
