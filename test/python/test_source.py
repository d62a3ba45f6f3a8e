"""Finding a live function's syntax tree, wherever its text is, and never finding another's."""

import ast
import functools
import importlib
import importlib.util
import linecache
import os
import py_compile
import subprocess
import sys
import textwrap
import zipfile

import pytest

import kern
from kern import _definitions, _source


def find(function):
    return _source.find(function.__code__, function.__globals__)


def body(function):
    node = find(function).node
    return ast.unparse(node.body if isinstance(node, ast.Lambda) else node.body[-1])


def refusal(function):
    with pytest.raises(kern.CompileError) as caught:
        find(function)
    return caught.value.cause


def load(path, data=None):
    if data is not None:
        path.write_bytes(data if isinstance(data, bytes) else textwrap.dedent(data).encode())
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def in_place(monkeypatch):
    """Forbids parsing the whole file, which would take as long as compiling a kernel."""
    monkeypatch.setattr(_definitions, "_anywhere", lambda *_: pytest.fail("the whole file was parsed"))


def test_functions_in_every_kind_of_scope(tmp_path, in_place):
    module = load(
        tmp_path / "scopes.py",
        '''
        from __future__ import annotations
        import math
        from os import path
        table = {}

        def same(*_, **__):
            return lambda f: f

        def top(x: Unknown, y=lambda: 1, *rest, z: int = 2) -> Unknown:
            """Text that looks like code:

        def top(x): pass
            """
        # A comment at the margin.
            return math.sin(x) + table.get(x) + path.join(x) + top(x)

        class Outer:
            class Inner:
                @staticmethod
                @same(
                    1,
                )
                def method(self):
                    return self.__hidden + super().other()

        def factory(n):
            def nested(x):
                def deeper(v: Unknown):
                    nonlocal n
                    n += v
                return nested(x) + n
            return nested

        if table:
            def twice(): return 1
        else:
            def twice(): return 2
        ''',
    )
    assert body(module.top) == "return math.sin(x) + table.get(x) + path.join(x) + top(x)"
    assert body(module.Outer.Inner.method) == "return self._Inner__hidden + super().other()"
    assert body(module.factory(1)) == "return nested(x) + n"
    assert body(module.twice) == "return 2"
    node, file, *_ = find(module.Outer.Inner.method)
    assert (file, node.body[0].lineno, node.body[0].col_offset) == (module.__file__, 25, 12)


def test_a_wrapper_is_found_and_not_what_it_wraps():
    def doubled(function):
        @functools.wraps(function)
        def wrapper(x):
            return 2 * function(x)

        return wrapper

    assert body(doubled(lambda x: x)) == "return 2 * function(x)"


def test_a_function_that_holds_a_class():
    def outer():
        class Inner:
            pass

        return Inner

    assert body(outer) == "return Inner"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters need Python 3.12")
def test_a_function_with_type_parameters(in_place):
    assert body(kern.source("def f[T: int](x: T) -> T:\n    return T(x)")["f"]) == "return T(x)"


def test_lambdas_that_share_a_line(tmp_path, in_place):
    module = load(
        tmp_path / "lambdas.py",
        """
        row = ["lambda é: 0", lambda x: x + 1, lambda x: (x + 1.0), lambda x: x + True, lambda x: x + 1]
        curried = lambda x: lambda x: lambda y=lambda: 5: x - y
        long = (0, lambda a, b: (
            a,  # lambda
            b,
        ))
        """,
    )
    assert [*map(body, module.row[1:])] == ["x + 1", "x + 1.0", "x + True", "x + 1"]
    assert [find(f).node.col_offset for f in module.row[1:]] == [23, 40, 61, 81]
    assert body(module.curried(0)) == "lambda y=lambda: 5: x - y"
    assert body(module.curried(0)(0)) == "x - y"
    assert body(module.long[1]) == "(a, b)"


def test_lambdas_that_differ_only_in_a_constant():
    functions = lambda: 0.0, lambda: -0.0, lambda: 0, lambda: None, lambda: (), lambda *a: 0, lambda **a: 0
    assert [ast.unparse(find(f).node) for f in functions] == [
        *("lambda: 0.0", "lambda: -0.0", "lambda: 0", "lambda: None", "lambda: ()", "lambda *a: 0", "lambda **a: 0")
    ]


def test_asserts_that_pytest_rewrote(in_place):
    def checked(x):
        assert x.real > 0 and os.getpid(), "too small"

    assert body(checked) == "assert x.real > 0 and os.getpid(), 'too small'"


TEXT = "# é\ndef other():\n    pass\n\ndef f(é):\n    return 'é', é\n"
SAVED = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "byte-order-mark": TEXT.encode("utf-8-sig"),
    "latin-1": TEXT.replace("# é", "# coding: latin-1").encode("latin-1"),
    "form-feed": TEXT.replace("\n\n", "\n\f\n\f").replace("# é", "# \u2028\x85\f").encode(),
    "tabs": TEXT.replace("    ", "\t").encode(),
    "no-last-newline": TEXT.rstrip().encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_editors_save_them(tmp_path, form):
    function = load(tmp_path / "données 核.py", SAVED[form]).f
    assert (body(function), find(function).node.lineno) == ("return ('é', é)", 5)


@pytest.mark.parametrize("edited", ["def f(x):\n    return x + 2\n", "def f(x):\n    return x + 1.0\n", "def f(:", "#"])
def test_an_edited_file_is_refused(tmp_path, edited):
    module = load(tmp_path / "edited.py", "def f(x):\n    return x + 1\n")
    (tmp_path / "edited.py").write_text(edited)
    assert "edited.py was edited after it was imported" in refusal(module.f)


def test_an_edit_elsewhere_in_the_file_does_no_harm(tmp_path):
    text = "def f(x):\n    return x + 1\ng = lambda x: x + 2\n"
    module = load(tmp_path / "moved.py", text)
    (tmp_path / "moved.py").write_text(f"def f(x):\n    return x + 3\ng = lambda x: x + 4\n{text}")
    assert (body(module.f), body(module.g)) == ("return x + 1", "x + 2")


def test_a_remembered_text_outlives_edits_and_reloads(tmp_path):
    path, modules = tmp_path / "kept.py", []
    for n in (1, 22, 333):
        modules.append(load(path, f"def f():\n    return {n}\n"))
        _source.remember(modules[-1].f)
    path.unlink()
    assert [body(module.f) for module in modules] == ["return 1", "return 22", "return 333"]


def test_a_zip_file(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as bundle:
        bundle.writestr("zipped_kernels.py", "def f(x):\r\n    return x + 1\r\n")
    monkeypatch.syspath_prepend(tmp_path / "bundle.zip")
    assert body(importlib.import_module("zipped_kernels").f) == "return x + 1"


def test_bytecode_without_its_source(tmp_path):
    (tmp_path / "gone.py").write_text("def f(): pass")
    py_compile.compile(tmp_path / "gone.py", tmp_path / "gone.pyc")
    (tmp_path / "gone.py").unlink()
    assert "gone.py cannot be read" in refusal(load(tmp_path / "gone.pyc").f)


def test_a_notebook_compiles_each_statement_alone(monkeypatch):
    cell, names = "import math\ndef f(x):\n    return math.sin(x)\n", {}
    monkeypatch.setitem(linecache.cache, "<cell>", (len(cell), None, cell.splitlines(True), "<cell>"))
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), names)
    assert body(names["f"]) == "return math.sin(x)"


def test_a_statement_that_ipython_times():
    names = {"_ih": ["", "get_ipython().run_line_magic('timeit', '-n1 -r 1 f = lambda x: x + 3')", "1 +"]}
    exec(compile("f = lambda x: x + 3", "<magic-timeit>", "exec"), names)
    assert body(names["f"]) == "x + 3"


def test_what_has_no_source_says_what_to_do():
    assert "kern.source(text)" in refusal(eval("lambda x: x + 12345"))

    async def waits():
        pass

    assert "`async`" in refusal(waits)


def test_text_given_to_kern_source():
    first, again, other = (kern.source(f"\ufeff\r\n    def f():\r\n        return {n}\r\n")["f"] for n in (1, 1, 2))
    linecache.clearcache()
    assert [body(first), body(other)] == ["return 1", "return 2"]
    assert find(first).file == find(again).file != find(other).file
    with pytest.raises(SyntaxError):
        kern.source("def f(:")
    with pytest.raises(TypeError, match="str"):
        kern.source(b"x = 1")


PROGRAM = """\
import ast, kern._source
def f(x):
    return x + 7

print(ast.unparse(kern._source.find(f.__code__, globals()).node.body[0]))
"""


def run(*words, stdin=None):
    return subprocess.run([sys.executable, *words], input=stdin, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("words", [["-c", PROGRAM, "-c", "x"], [f"-Bc{PROGRAM}"], ["-OO", "-c", PROGRAM]])
def test_the_command_line(words):
    assert run(*words).stdout == "return x + 7\n"


def test_without_columns():
    program = PROGRAM.replace("def f(x):\n    return x + 7", "g, f = lambda x: 1, lambda x: 2").replace("[0]", "")
    assert run("-X", "no_debug_ranges", "-c", program).stdout == "2\n"


def test_standard_input_and_the_repl():
    assert "standard input" in run("-", stdin=PROGRAM).stderr
    done = run("-i", stdin=PROGRAM)
    assert done.stdout == "return x + 7\n" if sys.version_info >= (3, 13) else "3.13" in done.stderr


def test_a_doctest(tmp_path):
    lines = [f"{'... ' if line[:1] in ' ' else '>>> '}{line}\n" for line in PROGRAM.splitlines()]
    (tmp_path / "page.txt").write_text("".join(lines) + "return x + 7\n")
    done = run("-m", "doctest", "-v", tmp_path / "page.txt")
    assert (done.returncode, "3 passed" in done.stdout) == (0, True), done.stdout
