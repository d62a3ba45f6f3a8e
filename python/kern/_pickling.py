"""Sends kernels and operators to other processes.

What can be imported goes by name. For the rest cloudpickle sends the code, and with it go the texts that it was
compiled from and the remap rules, without which the other process could not compile it, or would compile something
else.
"""

from __future__ import annotations

import io
import marshal
import pickle
import sys
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from . import _native, _remap, _source
from ._errors import CompileError


def has_name(thing: Any) -> bool:
    """Whether its name leads to it in this process."""
    owner: Any = sys.modules.get(getattr(thing, "__module__", ""))
    for name in getattr(thing, "__qualname__", "").split("."):
        owner = getattr(owner, name, None)
    return owner is thing


def _is_importable(thing: Any) -> bool:
    module = getattr(thing, "__module__", None)
    by_value = cloudpickle.list_registry_pickle_by_value()
    return module != "__main__" and has_name(thing) and not any(f"{module}.".startswith(f"{one}.") for one in by_value)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, to_host: bool) -> None:
        super().__init__(file)
        self.texts: dict[str, set[str]] = {}
        self.met: set[int] = set()
        self._to_host = to_host

    def reducer_override(self, thing: Any) -> Any:
        if self._to_host and isinstance(thing, _native.Array):
            return thing.numpy().__reduce__()  # type: ignore[attr-defined]
        if isinstance(thing, _native.Launcher) and hasattr(thing, "function") and not _is_importable(thing):
            return _parts_of(thing)
        if isinstance(thing, CodeType):  # cloudpickle would drop the name of its file.
            return marshal.loads, (marshal.dumps(thing),)
        self.met.add(id(thing))
        if isinstance(thing, FunctionType) and not _is_importable(thing):
            self._add_text(thing)
        return super().reducer_override(thing)

    def _add_text(self, function: FunctionType) -> None:
        try:
            text = _source.text_of(function)
        except CompileError:
            return  # It matters only if a kernel calls it, and is reported then.
        self.texts.setdefault(function.__code__.co_filename, set()).add(text)


def dumps(value: object, to_host: bool = False) -> bytes:
    """With `to_host`, device arrays arrive as NumPy's, which suit any device."""
    file = io.BytesIO()
    pickler = _Pickler(file, to_host)
    pickler.dump(value)
    # A replacement may call a function that has rules too. One pickler writes them all, so that they share objects.
    left = dict(_remap.current())
    while due := [key for key, subject in left.items() if _is_wanted(key, subject, pickler)]:
        pickler.dump([left.pop(key) for key in due])
    pickler.dump(None)
    return pickle.dumps((pickler.texts, file.getvalue()))


def _is_wanted(key: int | str, subject: _remap.Subject, pickler: _Pickler) -> bool:
    """What is imported is not looked into, so it may call anything else that can be."""
    return isinstance(key, str) or key in pickler.met or _is_importable(subject.function)


def loads(payload: bytes) -> Any:
    texts, stream = pickle.loads(payload)
    for file, versions in texts.items():
        for text in versions:
            _source.offer(file, text)
    unpickler = pickle.Unpickler(io.BytesIO(stream))
    value = unpickler.load()
    while subjects := unpickler.load():
        for subject in subjects:
            _remap.adopt(subject)
    return value


def _parts_of(kernel: Any) -> tuple[Any, ...]:
    return type(kernel), (kernel.function, kernel._options, kernel._is_method)


def _rebuild(payload: bytes) -> Any:
    kind, arguments = loads(payload)
    return kind(*arguments)


def reduce_kernel(kernel: Any) -> str | tuple[Any, ...]:
    name: str = getattr(kernel, "__qualname__", "")
    return name if _is_importable(kernel) else (_rebuild, (dumps(_parts_of(kernel)),))
