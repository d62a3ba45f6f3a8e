"""What annotations demand of arguments, however they are written."""

import sys

import numpy as np
import pytest

import kern
from kern import _annotations, _source, f32, f64, i32, u8

PRELUDE = """
import kern, numpy as np
from typing import *
from kern import View, f32, f64
T, Real, Wide = TypeVar("T"), TypeVar("Real", bound="kern.Float"), TypeVar("Wide", np.int32, f64)
"""
# The annotation: whether it wants an array, and which of u8, i32, f32, f64 and bool it admits.
MEANINGS = {
    "kern.Number": (False, [u8, i32, f32, f64]),
    "np.integer": (False, [u8, i32]),
    "f32": (False, [f32]),
    "'f32'": (False, [f32]),
    "Annotated[f32 | f64, 'metres']": (False, [f32, f64]),
    "Real": (False, [f32, f64]),
    "View": (True, [u8, i32, f32, f64, bool]),
    "View[T]": (True, [u8, i32, f32, f64, bool]),
    "View[Wide]": (True, [i32, f64]),
    "View[bool]": (True, [bool]),
    "View['f32'] | None": (True, [f32]),
    "Optional[View[kern.Integer]]": (True, [u8, i32]),
}
FUTURE = pytest.mark.parametrize("future", ["", "from __future__ import annotations"], ids=["evaluated", "postponed"])


def constraint(annotation, future):
    return _annotations.constraints(kern.source(f"{future}{PRELUDE}def f(x: {annotation}) -> f32: pass")["f"]).get("x")


@FUTURE
@pytest.mark.parametrize("annotation", MEANINGS)
def test_constraints(annotation, future):
    found = constraint(annotation, future)
    assert (found.view, [t for t in (u8, i32, f32, f64, bool) if found.admits(np.dtype(t))]) == MEANINGS[annotation]
    assert found.optional == ("None" in annotation or "Optional" in annotation)


@FUTURE
def test_other_annotations_mean_nothing(future):
    for annotation in (
        "int",
        "object",
        "np.ndarray",
        "'the gain, in dB'",
        "'Unknown'",
        "list[f32]",
        "f32 | str",
        "[1]",
    ):
        assert constraint(annotation, future) is None
    assert constraint("kern.Const", future).const and constraint("kern.Const[int]", future).const


@FUTURE
@pytest.mark.parametrize("annotation", ["View[str]", "View[View]", "'View[Unknown]'", "'kern.Flaot'", "'View[f32, 2]'"])
def test_a_constraint_that_makes_no_sense_is_not_dropped(annotation, future):
    with pytest.raises(kern.CompileError, match="the annotation of `x`"):
        constraint(annotation, future)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters need Python 3.12")
@FUTURE
def test_type_parameters_and_aliases(future):
    text = "import kern\ntype Row[E] = kern.View[E]\ntype Real = kern.Float\ndef f[T: Real](a: Row[T], b: T): pass"
    a, b = _annotations.constraints(kern.source(f"{future}\n{text}")["f"]).values()
    assert (a.view, a.types, b.view) == (True, (kern.Float,), False) and a.variable is b.variable


def test_quoted_annotations_see_the_enclosing_functions():
    def factory(dtype):
        def inner():
            def made(x: "kern.View[dtype]", y: "dtype"):
                pass

            _source.remember(made)
            return made

        return inner()

    for dtype in (f32, u8):
        assert [c.types for c in _annotations.constraints(factory(dtype)).values()] == [(np.dtype(dtype),)] * 2
