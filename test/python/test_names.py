"""What `import kern` offers, and how live objects are told to be built-ins."""

import ast
import builtins
import functools
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kern
from kern._builtins import name_of
from kern._translate import spellings

PUBLIC = {*kern._home_of, *kern._SUBMODULES}


def test_editors_see_the_names_that_exist():
    stub = ast.parse(Path(kern.__file__).with_suffix(".pyi").read_text())
    homes = {
        alias.asname: node.module for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names
    }
    assert homes == kern._home_of | dict.fromkeys(kern._SUBMODULES)
    assert PUBLIC == {name for name in dir(kern) if not name.startswith("_")}


def test_public_names_are_shown_without_their_private_modules():
    for name in kern._home_of:
        assert getattr(kern, name).__module__ in ("kern", "numpy"), name
        assert getattr(kern, name).__doc__, name


def test_the_reference_has_every_name():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    assert PUBLIC <= set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))


def test_importing_everything_leaves_the_built_ins_alone():
    assert not set(kern.__all__) & set(vars(builtins))


def test_a_name_from_another_library_leads_to_ours():
    for theirs, ours in [("uint8", "u8"), ("arctan2", "atan2"), ("jit", "kernel"), ("zeros", "device().zeros")]:
        with pytest.raises(AttributeError, match=re.escape(f"use kern.{ours}")):
            getattr(kern, theirs)


def test_importing_loads_nothing_else():
    program = "import sys, kern; print(*sorted(name for name in sys.modules if name.startswith(('kern', 'numpy'))))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "kern\n"


def test_every_spelling_of_a_built_in_is_recognized():
    for name in (*spellings.OPS, *spellings.ALIASES, *spellings.FORMULAS, *spellings.TYPE_CLASSES):
        first, *rest = name.split(".")
        root = {"kern": kern, "numpy": np, "math": math}.get(first) or getattr(builtins, first, None)
        if thing := functools.reduce(lambda owner, part: getattr(owner, part, None), rest, root):
            assert spellings.canonical(name_of(thing)) == spellings.canonical(name)


def test_other_objects_are_named_or_not():
    things = np.float32, np.longlong, np.bool_, int, open, np.zeros, kern.unroll, lambda: 0, [], math.pi, math
    names = "kern.f32", "kern.i64", "numpy.bool", "int", "open", "numpy.zeros", "kern.unroll", None, None, None, None
    assert tuple(map(name_of, things)) == names
