"""The programs that run the algorithms, and the one that finds the type of a user's function."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _cache
from ._language import typeof
from ._live.dtypes import from_text
from ._live.entry import Translation
from ._own_kernels import Program, Question
from ._registry import builtin, kernel_only


def _op(name: str) -> Callable[..., Any]:
    @builtin(name)
    def op(*arguments: object) -> None:
        raise kernel_only(name)

    return op


_scratch, _dispatch = _op("kern.scratch"), _op("kern.dispatch")
_reduce, _scan, _scan_exclusive = _op("kern._reduce"), _op("kern._scan"), _op("kern._scan_exclusive")
_sort, _sort_descending = _op("kern._sort"), _op("kern._sort_descending")
_sort_pairs, _sort_pairs_descending = _op("kern._sort_pairs"), _op("kern._sort_pairs_descending")
_argsort, _argsort_descending = _op("kern._argsort"), _op("kern._argsort_descending")
_histogram, _select, _partition = _op("kern._histogram"), _op("kern._select"), _op("kern._partition")
_select_indexed = _op("kern._select_indexed")


@Program
def reduce(x: Any, out: Any, op: Any, identity: Any, map: Any) -> None:
    _reduce(x, out, op, identity, map)


@Program
def scan(x: Any, out: Any, op: Any, identity: Any, map: Any, exclusive: Any) -> None:
    (_scan_exclusive if exclusive else _scan)(x, out, op, identity, map)


@Program
def sort(keys: Any, out: Any, descending: Any) -> None:
    (_sort_descending if descending else _sort)(keys, out)


@Program
def sort_pairs(keys: Any, values: Any, out: Any, moved: Any, descending: Any) -> None:
    (_sort_pairs_descending if descending else _sort_pairs)(keys, values, out, moved)


@Program
def argsort(keys: Any, out: Any, descending: Any) -> None:
    (_argsort_descending if descending else _argsort)(keys, out)


@Program
def histogram(x: Any, out: Any, bin: Any, *captures: Any) -> None:
    _histogram(x, out, None if bin is None else _bound(bin, captures))


def _bound(function: Any, captures: Any) -> Any:
    return lambda v: function(v, *captures)


@Program
def select(x: Any, kept: Any, count: Any, predicate: Any) -> None:
    _select(x, kept, count, predicate)


@Program
def partition(x: Any, kept: Any, rest: Any, count: Any, predicate: Any) -> None:
    _partition(x, kept, rest, count, predicate)


@Program
def unique(x: Any, kept: Any, count: Any) -> None:
    _select_indexed(x, kept, count, lambda v, i: i == 0 or not v == x[max(i - 1, 0)])  # noqa: SIM201


def call_on_copies(function: Any, values: Any) -> Any:
    """A function may change a parameter only if its argument is a variable."""
    first, second, third = (*values, None, None)[:3]
    if len(values) <= 2:
        return function(first) if len(values) == 1 else function(first, second)
    return function(first, second, third) if len(values) == 3 else function(*values)


def _first(x: Any) -> Any:
    return x[tuple(0 for _ in range(x.ndim))]


def _result(function: Any, *arrays: Any) -> None:
    """Only its IR is read, in which the scratch has the type of the function's result."""
    result = call_on_copies(function, tuple(_first(x) for x in arrays))
    if result is None or isinstance(result, tuple | str):
        raise TypeError("the function must return what an array can hold: a number or a struct")
    _dispatch(lambda i, array: None, 0, _scratch(0, typeof(result)))


def _read_result(job: _cache.Job, translation: Translation, target: str) -> np.dtype[Any]:
    ir = _cache.compile_job(job, target, emit="ir", stage="specialize").decode()
    (text,) = re.findall(r"kern\.scratch.* : !kern\.view<\?x(.*)>", ir)
    return from_text(text, translation.structs)


# The dtype of what a function gives for elements of some arrays.
result_type = Question(_result, _read_result).ask
