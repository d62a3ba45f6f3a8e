"""Kernels that are read from artifacts."""

from __future__ import annotations

import json
import os
from typing import Any

import numpy as np

from . import _native, _sharing
from ._compiled import layout_of
from ._devices import Device, Stream, devices, launch_device
from ._errors import ArtifactError, DeviceError, LaunchError, public, unburied


@public
class LoadedKernel(_native.Launcher):
    """A saved kernel, which is launched as its original was, but without compile-time arguments."""

    def __init__(self, artifact: bytes, name: str | None, file: str) -> None:
        self._artifact, self._file = artifact, file
        self._kind, self.target, note, entries = _native.describe_artifact(artifact)
        names = [entry[0] for entry in entries]
        if name not in names and (name is not None or len(names) > 1):
            raise ArtifactError(f"it holds {', '.join(names)}; name one, as in kern.load(path, {names[0]!r})")
        self._entry = 0 if name is None else names.index(name)
        self.name, self._rank, self._group, flat = entries[self._entry]
        super().__init__(self.name, bool(self._group), None, self._rank == 0)
        call = json.loads(note)["python"] if note.startswith('{"python": ') else {}
        self._parameters, self._captured = call.get("parameters", flat), call.get("captured", [])
        self._defaults = call.get("defaults", {})
        self._paths = call.get("paths", [[parameter] for parameter in flat])
        self._layouts = call.get("layouts")

    def __repr__(self) -> str:
        return f"<kernel {self._signature()} loaded for {self.target}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return LoadedKernel, (self._artifact, self.name, self._file)

    @unburied
    def __call__(self, *args: Any, **kwargs: Any) -> None:
        """Runs a program, which has no extents."""
        if self._rank != 0:
            raise LaunchError(f"a kernel is launched with its extents in brackets, as in `{self.name}[n](...)`")
        self[()](*args, **kwargs)

    def _signature(self) -> str:
        return f"{self.name}({', '.join([*self._parameters, *(f'{name}=' for name in self._captured)])})"

    def _match(self, binding: _native.Binding, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Each parameter's value and register."""
        names = {*self._parameters, *self._captured}
        found = {name: (value, binding.fixed(value)) for name, value in self._defaults.items() if name in names}
        positional = dict(zip(self._parameters, enumerate(args), strict=False))
        found |= {name: (value, binding.argument(position)) for name, (position, value) in positional.items()}
        found |= {name: (value, binding.argument(name)) for name, value in kwargs.items()}
        if len(args) > len(self._parameters) or found.keys() != names or positional.keys() & kwargs.keys():
            given = ", ".join([f"{len(args)} by position", *(f"{name}=" for name in kwargs)])
            raise LaunchError(
                f"the loaded kernel is {self._signature()}, but is given {given}. Compile-time arguments are left "
                "out, and what it captured is passed by name"
            )
        return found

    def _follow(self, binding: _native.Binding, path: list[Any], value: Any, register: int) -> tuple[Any, int]:
        for step in path[1:]:
            if isinstance(step, str):
                value, register = getattr(value, step, None), binding.attribute(register, step)
            elif isinstance(key := step[0], str):
                value, register = value.get(key) if isinstance(value, dict) else None, binding.entry(register, key)
            else:
                has_item = isinstance(value, tuple | list) and key < len(value)
                value, register = value[key] if has_item else None, binding.item(register, key)
        return value, register

    @unburied
    def _bind(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        rank: int,
        group: tuple[int, ...] | None,
        stream: Stream | None,
    ) -> _native.Binding:
        if (group or ()) != self._group:
            raise LaunchError(f"`{self.name}` was compiled for groups of {self._group}, but is launched with {group}")
        binding, arrays = _native.Binding(len(args), tuple(kwargs)), []
        found = self._match(binding, args, kwargs)
        for position, path in enumerate(self._paths):
            label = path[0] + "".join(f".{step}" if isinstance(step, str) else str(step) for step in path[1:])
            value, register = self._follow(binding, path, *found[path[0]])
            if _sharing.is_foreign(value):
                value, register = _sharing.own_kind(value, stream), binding.imported(register, _sharing.own_kind)
            layout = layout_of(getattr(value, "dtype", None))
            if (layout != self._layouts[position]) if self._layouts else isinstance(value, np.void):
                raise LaunchError(
                    f"`{label}` of the kernel `{self.name}` does not have the fields that it was saved for"
                )
            if isinstance(value, np.ndarray | _native.Array):
                binding.view(register, value)
                arrays.append(value)
            elif isinstance(value, np.void):
                binding.fields(register, value.dtype)
            elif isinstance(value, int | float | np.number | np.bool):
                binding.exact_type(register, type(value))
                binding.number(register)
            else:
                raise LaunchError(
                    f"`{label}` of the kernel `{self.name}` must be a number or an array, but is {value!r}"
                )
        binding.finish(self._module(launch_device(arrays, stream)))
        return binding

    def _module(self, device: Device) -> _native.Module:
        try:
            return _native.Module(device, self._artifact, self._entry)
        except ArtifactError as error:
            raise ArtifactError(f"{self._file}: {error}") from None


@public
@unburied
def load(path: str | os.PathLike[str], /, name: str | None = None) -> LoadedKernel:
    """The kernel or program in an artifact. `name` chooses among several. Load only code that you trust."""
    with open(path, "rb") as file:
        artifact = file.read()
    try:
        kernel = LoadedKernel(artifact, name, os.fspath(path))
        _native.count_devices(kernel._kind)
    except ArtifactError as error:
        raise ArtifactError(f"{os.fspath(path)}: {error}") from None
    except DeviceError as error:
        if any(_native.artifact_suits(artifact, device) for device in devices()):  # It has other targets too.
            return kernel
        present = _native.current_device()
        raise ArtifactError(
            f"{os.fspath(path)}: the artifact was compiled for {kernel._kind} ({kernel.target}), but the device is "
            f"{present.id} ({present.target}), and the {error}"
        ) from None
    return kernel
