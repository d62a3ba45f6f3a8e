"""Tries a user's operator on a few elements, since one that is not associative gives a wrong answer silently."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._elementwise import element
from ._errors import OperatorError
from ._operands import Operands
from ._own_kernels import Question, WithCallbacks

_SAMPLES = 64
_TRIED = 6
# Rounding may part the two groupings by this many units in the last place of the largest number in sight.
_ULPS = 256
_CALLER = 5


@dataclass
class _Verdict:
    is_settled: bool = False
    counter_example: NDArray[Any] | None = None


_verdicts: weakref.WeakValueDictionary[str, _Verdict] = weakref.WeakValueDictionary()


def _subject(op: Any, dtype: Any) -> None:
    """Its text tells one operator and type from another."""


_verdict_of = Question(_subject, lambda job, *_: _verdicts.setdefault(job.source, _Verdict())).ask


def _sample(k: int, samples: Any, x: Any, map: Any) -> None:
    # Even steps would meet the same value every time in data with their period.
    step = x.size // len(samples)
    item = element(x, k * step + k * k * 7919 % step if k < len(samples) - 1 else x.size - 1)
    samples[k] = item if map is None else map(item)


def _combine(op: Any, lefts: Any, i: int, rights: Any, j: int) -> Any:
    """The operator may change its operands, so it gets copies."""
    left, right = lefts[i], rights[j]
    return op(left, right)


def _try(index: Any, results: Any, values: Any, op: Any) -> None:
    i, j, k = index
    both = results[i, j, k]
    both[0], both[1] = _combine(op, values, i, values, j), _combine(op, values, j, values, k)
    both[0], both[1] = _combine(op, both, 0, values, k), _combine(op, values, i, both, 1)


_take_samples, _try_triples = WithCallbacks(_sample, "map"), WithCallbacks(_try, "op")


def _numbers(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """An array like this one for each number in an element."""
    if not array.dtype.names:
        yield array
    for name in array.dtype.names or ():
        for index in np.ndindex(array.dtype[name].shape):
            yield from _numbers(array[name][(..., *index)])


def _distinct(call: Operands, x: Any, map: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    samples = call.new((min(x.size, _SAMPLES),), dtype)
    _take_samples[len(samples)](samples, x, map, stream=call.stream)
    values = samples.numpy(stream=call.stream)
    bits = np.stack([part.view(f"u{part.itemsize}").astype(np.uint64) for part in _numbers(values)], axis=1)
    firsts = np.sort(np.unique(bits, axis=0, return_index=True)[1])
    spread: NDArray[Any] = values[firsts[np.linspace(0, len(firsts) - 1, min(len(firsts), _TRIED)).astype(int)]]
    return spread


def _differences(results: NDArray[Any], values: NDArray[Any]) -> NDArray[np.bool_]:
    """For each triple, whether its two groupings differ by more than rounding."""
    differs = np.zeros(results.shape[:3], bool)
    floats = [abs(part[np.isfinite(part)]) for part in _numbers(values) if part.dtype.kind == "f"]
    scale = max((float(part.max(initial=0)) for part in floats), default=0)
    for part in _numbers(results):
        left, right = part[..., 0], part[..., 1]
        if part.dtype.kind != "f":
            differs |= left != right
            continue
        with np.errstate(all="ignore"):
            left, right = left.astype(float), right.astype(float)
            tolerance = min(_ULPS * float(np.finfo(part.dtype).eps), 0.01)
            differs |= abs(left - right) > tolerance * np.maximum(np.maximum(abs(left), abs(right)), scale)
    return differs


def _find_counter_example(call: Operands, op: Any, values: NDArray[Any]) -> tuple[NDArray[Any], str] | None:
    count, on_device = len(values), call.new(values.shape, values.dtype)
    on_device.copy_from(values, stream=call.stream)
    triples = call.new((count, count, count, 2), values.dtype)
    _try_triples[count, count, count](triples, on_device, op, stream=call.stream)
    results = triples.numpy(stream=call.stream)
    wrong = np.argwhere(_differences(results, values))
    if len(wrong) == 0:
        return None
    triple = max(wrong, key=lambda places: len(set(places)))
    (a, b, c), (left, right) = values[triple], results[tuple(triple)]
    return values[triple], (
        f"kern.{call.name}: the operator `{getattr(op, '__name__', op)}` is not associative, so the result would "
        f"depend on how the work is shared out. With a = {a!s}, b = {b!s} and c = {c!s}, op(op(a, b), c) is {left!s} "
        f"but op(a, op(b, c)) is {right!s}. Both operands may be partial results. To change each element first, pass "
        f"that as map=, as in kern.{call.name}(x, map=lambda v: v * v)"
    )


def require_associative(call: Operands, x: Any, op: Any, map: Any, dtype: np.dtype[Any]) -> None:
    """A counter-example is tried again at every call, since what the operator captures may have changed."""
    verdict: _Verdict = _verdict_of(op, dtype)
    if verdict.is_settled:
        return
    found = None
    if verdict.counter_example is not None:
        found = _find_counter_example(call, op, verdict.counter_example)
    if not found and x.size > 0:
        values = _distinct(call, x, map, dtype)
        found = _find_counter_example(call, op, values)
        verdict.is_settled = not found and len(values) >= (2 if dtype.kind == "b" else 3)
    if not found:
        return
    if any(part.dtype.kind == "f" for part in _numbers(found[0])):
        verdict.is_settled = True
        warnings.warn(found[1], RuntimeWarning, _CALLER)
    else:
        verdict.counter_example = found[0]
        raise OperatorError(found[1])
