"""How errors and warnings read, given what the compiler and the runtime report."""

import copy
import pickle
import traceback
import warnings
from types import SimpleNamespace

import pytest

import kern
from kern import _diagnostics
from kern._errors import Frame, unburied

ERROR, WARNING, NOTE = "error", "warning", "note"
NAMES = [name for name in kern.__all__ if name.endswith("Error")]


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "k: 1.py").write_text(text, encoding="utf-8")
        return str(tmp_path / "k: 1.py")

    return write


def report(diagnostics):
    def placed(place, **fields):
        return SimpleNamespace(file=place[0], line=place[1], column=place[2], **fields)

    def frames(calls):
        return [placed(place, function=name, parameters=types, omitted=n) for name, place, types, n in calls]

    said = [placed(at, severity=kind, message=text, frames=frames(c)) for kind, text, at, c in diagnostics]
    _diagnostics.report(said)
    for warning in _diagnostics.warnings_in(said):
        _diagnostics.warn(*warning)


def raised(*diagnostics):
    with pytest.raises(kern.CompileError) as caught:
        report(diagnostics)
    return caught.value


@pytest.mark.parametrize("name", NAMES)
def test_each_error_is_shown_and_pickled_by_its_public_name(name):
    error = pickle.loads(pickle.dumps(getattr(kern, name)("why")))
    assert isinstance(error, kern.Error)
    assert traceback.format_exception_only(error) == [f"kern.{name}: why\n"]


def test_a_compile_error_reads_like_a_traceback(write):
    file = write("def inner(x):\n    return x & 1\ndef outer(i, a):\n    a[i] = inner(a[i])\n")
    calls = [
        ("entry", ("", 0, 0), [], 0),
        ("outer", (file, 4, 12), [("i", "i64"), ("a", "View[f32, 1 axis]")], 0),
        ("inner", (file, 2, 12), [("x", "f32")], 0),
    ]
    error = raised(
        (WARNING, "slow", (file, 4, 1), []),
        (ERROR, "`&` needs integers", (file, 2, 12), calls),
        (NOTE, "cast it", (file, 2, 12), []),
        (NOTE, "declared here", (file, 1, 0), []),
        (ERROR, "another", (file, 1, 1), []),
        (NOTE, "about the other", (file, 1, 1), []),
    )
    text = f"""\
`&` needs integers
  File "{file}", line 4, in outer(i: i64, a: View[f32, 1 axis])
    a[i] = inner(a[i])
           ^
  File "{file}", line 2, in inner(x: f32)
    return x & 1
           ^
note: cast it
note: declared here
  File "{file}", line 1
    def inner(x):"""
    write("edited\n" * 4)
    for same in (error, pickle.loads(pickle.dumps(error)), copy.copy(error)):
        assert (str(same), same.cause, same.file, same.line, same.column) == (text, "`&` needs integers", file, 2, 12)


@pytest.mark.parametrize(
    ("before", "shown", "cells"),
    [("é = ", "é = ", 4), ("\t核心 = ", "核心 = ", 7), ("e\u0301 =\t", "e\u0301 = ", 4), ("'\x1b', ", "' ', ", 5)],
)
def test_the_caret_stands_under_its_character(write, before, shown, cells):
    error = kern.CompileError("why", [Frame(write(f"{before}bad\n"), 1, len(before.encode()) + 1)])
    assert str(error).splitlines()[2:] == [f"    {shown}bad", f"    {' ' * cells}^"]


def test_a_long_line_is_cut_around_the_caret(write):
    line, caret = str(kern.CompileError("why", [Frame(write("a" * 999 + "B" + "c" * 999), 1, 1000)])).splitlines()[2:]
    assert len(line) < 200 and line[caret.index("^")] == "B"


def test_a_place_that_cannot_be_read_is_still_named():
    assert str(kern.CompileError("why", [Frame("/no/such.py", 3, 1)])) == 'why\n  File "/no/such.py", line 3'
    assert (kern.CompileError("why").file, kern.CompileError("why").line) == (None, None)


def test_a_long_recursion_is_folded():
    calls = [(name, ("f.py", line, 1), [], 0) for name, line in [("even", 1), ("odd", 2)] * 250]
    calls[10] = (*calls[10][:3], 500)
    lines = str(raised((ERROR, "too deep", ("f.py", 2, 1), calls))).splitlines()
    assert lines[5:] == ["  [995 more calls of even, odd]", '  File "f.py", line 2, in odd']


def test_a_kernel_error_shows_its_lines(write):
    file = write("return a[k]\nout[i] = get(a)\n")
    error = kern.KernelError(f"{file}:1:8: in kernel 'k': x: 1: one\ntwo\n  called from {file}:2:10")
    assert (error.kernel, error.file, error.line) == ("k", file, 1)
    assert str(error).splitlines() == [
        *("in kernel 'k': x: 1: one", "two"),
        *(f'  File "{file}", line 2', "    out[i] = get(a)", "             ^"),
        *(f'  File "{file}", line 1', "    return a[k]", "           ^"),
    ]


def test_a_warning_is_placed_in_the_kernel_and_obeys_filters():
    slow = [(WARNING, "computes in f64", (__file__, 7, 1), [])]
    with pytest.warns(kern.PerformanceWarning, match="f64") as caught:
        report(slow)
    assert [(warning.filename, warning.lineno) for warning in caught] == [(__file__, 7)]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", module=__name__)
        report(slow)


def test_an_entry_point_drops_the_frames_below_it():
    def deep(n):
        return deep(n - 1) if n else report([(ERROR, "why", ("", 0, 0), [])])

    with pytest.raises(kern.CompileError) as caught:
        unburied(deep)(5)
    assert not {"deep", "report"} & {frame.name for frame in traceback.extract_tb(caught.value.__traceback__)}
