"""Finds the syntax tree of a live function.

A text is only ever a candidate. It counts once its function compiles to the code that Python is running, so an edited
file, a reused cell name or a neighbouring lambda cannot give a wrong kernel.
"""

import ast
import importlib.util
import linecache
import os
import re
import sys
import textwrap
import weakref
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from ._annotations import remember_scope
from ._definitions import definition_in
from ._errors import CompileError, Frame, public
from ._traceback import compiled_lines


class Source(NamedTuple):
    node: ast.FunctionDef | ast.Lambda  # With the file's lines and columns. It is shared, and must not be changed.
    file: str
    text: str  # Of the whole file.


_found: dict[int, Source] = {}  # By the id of a code object, while that lives: equal code may lie in several files.
_versions: dict[str, dict[tuple[int, int], str]] = {}  # The texts that each file has had, by time and size.


def find(code: CodeType, names: Mapping[str, Any] | None = None) -> Source:
    """The definition that the code was compiled from. `names` are the function's globals."""
    if known := _found.get(id(code)):
        return known
    tried: list[str] = []
    for text in _texts(code, names or {}):
        if not text or text in tried:
            continue
        tried.append(text)
        lines = _split(text)
        node = definition_in(lines, code, names or {})
        if isinstance(node, ast.AsyncFunctionDef):
            raise CompileError.at(f"`{code.co_name}` is an `async` function, which a kernel cannot run", code)
        if node:
            weakref.finalize(code, _found.pop, id(code), None)
            return _found.setdefault(id(code), Source(node, _name(code.co_filename, lines), text))
    raise CompileError(_why_not(code, bool(tried)), [Frame(code.co_filename, 0, function=code.co_name)])


def text_of(function: FunctionType) -> str:
    return find(function.__code__, function.__globals__).text


def offer(file: str, text: str) -> None:
    """Adds a text that the file had in another process."""
    _versions.setdefault(file, {})[-1, hash(text)] = text


def remember(function: FunctionType) -> None:
    """Keeps what may be gone by the function's first launch: its file's text, and what its annotations name."""
    _read(function.__code__.co_filename)
    remember_scope(function)


@public
def source(text: str, /) -> dict[str, Any]:
    """Runs Python text so that kernels can be made of its functions, and returns its names. It may be indented."""
    if not isinstance(text, str):
        raise TypeError(f"`kern.source` takes Python text as a str, but got a value of type {type(text).__name__}")
    text = textwrap.dedent("\n".join(_split(text.removeprefix("\ufeff"))))
    # The name is part of what is compiled, so the same text must get the same one.
    file = _name(f"<source-{zlib.crc32(text.encode('utf-8', 'replace')):08x}>", _split(text))
    linecache.cache[file] = len(text), None, [f"{line}\n" for line in _split(text)], file
    _versions[file] = {(0, 0): text}
    names: dict[str, Any] = {}
    exec(compile(text, file, "exec", dont_inherit=True), names)
    return names


def _split(text: str) -> list[str]:
    """As Python's parser does: `splitlines` also breaks at form feeds."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _name(file: str, lines: list[str]) -> str:
    """The name under which errors will find these lines. Many texts may be called `<stdin>` or `<string>`."""
    file = file.encode("utf-8", "backslashreplace").decode()  # As the compiler will give it back.
    name, count = file, 1
    while file.endswith(">") and compiled_lines.setdefault(name, lines) != lines:
        count += 1
        name = f"{file[:-1]} {count}>"
    compiled_lines[name] = lines
    return name


def _read(file: str) -> None:
    with suppress(OSError, ValueError, SyntaxError):
        status = os.stat(file)
        version = status.st_ctime_ns, status.st_size
        if os.path.isfile(file) and version not in _versions.get(file, ()):
            with open(file, "rb") as stream:
                _versions.setdefault(file, {})[version] = importlib.util.decode_source(stream.read())


def _texts(code: CodeType, names: Mapping[str, Any]) -> Iterator[str | None]:
    file = code.co_filename
    _read(file)
    yield from reversed([*_versions.get(file, {}).values()])
    yield "".join(linecache.getlines(file, dict(names)))  # Notebooks, doctests and zip files.
    if interactive := getattr(linecache, "_getlines_from_code", None):  # The REPL, from Python 3.13.
        yield "".join(interactive(code))
    if file == "<string>":
        for word in sys.orig_argv[1:]:  # The command of `python -c`, which may be joined to its option.
            yield word.partition("c")[2] if word.startswith("-") else word
    if file.startswith(("<timed ", "<magic-timeit")):
        yield from _timed_texts(names.get("_ih", ()))
    if file == "<dynamic-code>":  # cloudpickle has copied it, perhaps from this very process.
        yield from [text for texts in [*_versions.values()] for text in texts.values()]
        yield from map("\n".join, [*compiled_lines.values()])
    # Cached bytecode may name the place where it was compiled, and a file may change faster than its time does.
    with suppress(OSError, ImportError, KeyError, AttributeError, ValueError, SyntaxError):
        yield names["__loader__"].get_source(names["__spec__"].name if names["__spec__"] else names["__name__"])
    with suppress(OSError, KeyError, TypeError, ValueError, SyntaxError), open(names["__file__"], "rb") as stream:
        yield importlib.util.decode_source(stream.read())


def _timed_texts(cells: Sequence[str]) -> Iterator[str]:
    """What IPython's `%time` and `%timeit` ran. Its history has it as a string within a cell, after any options."""
    for cell in reversed(cells):
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(cell)) if "_magic('time" in cell else ():
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield textwrap.dedent(re.sub(r"^(-\w+ +(\d+ +)?)*", "", node.value))


def _why_not(code: CodeType, has_text: bool) -> str:
    file, subject = code.co_filename, f"the source of `{code.co_name}`"
    if not file.startswith("<") and has_text:
        return (
            f"{subject} is no longer what Python is running: {file} was edited after it was imported, or an import "
            "hook rewrote it. Reload the module, or start Python again"
        )
    if not file.startswith("<"):
        return f"{subject} is needed to compile it, but {file} cannot be read. Ship the .py file with the program"
    if file.startswith("<frozen"):
        return f"`{code.co_name}` is part of Python itself and has no source, so a kernel cannot call it"
    if file == "<dynamic-code>":
        return f"{subject} was lost when it was pickled. Put it in a module, or send it within a kernel or by kern.dask"
    if file.startswith("<stdin") and not hasattr(sys, "ps1"):
        reason = "Python keeps no text that it reads from standard input"
    elif file.startswith(("<stdin", "<console")):
        reason = "this REPL keeps no text (Python's own does from 3.13)"
    else:
        reason = "Python keeps no text that is given to `exec`, `eval` or `compile`"
    return f"{subject} is needed to compile it, but {reason}. Put it in a file, or run it with `kern.source(text)`"
