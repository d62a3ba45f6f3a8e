"""Where the time of kernels, copies and compiling goes."""

from __future__ import annotations

import json
import os
import time
from typing import Any, NamedTuple, Self

from . import _native
from ._devices import Device
from ._errors import public


class _Span(NamedTuple):
    name: str
    category: str
    place: str  # A device, or the host.
    lane: int  # A stream, or a thread.
    start: float  # Seconds since the profile was entered.
    seconds: float


@public
class ProfileRow(NamedTuple):
    """All the work of one name on one device. `kind` is "kernel", "copy" or "compile"."""

    name: str
    kind: str
    device: str
    calls: int
    seconds: float


@public
class Profile:
    """The work that was queued within a `with` block. Printing it gives a table; reading it waits for that work."""

    def __init__(self, all_threads: bool) -> None:
        self._all_threads = all_threads
        self._pending: list[Any] = []
        self._spans: list[_Span] = []
        self._origin = time.perf_counter()
        self._clocks: dict[Device, tuple[_native.Event, float]] = {}

    def __enter__(self) -> Self:
        _native.listen(self._pending, self._all_threads)
        return self

    def __exit__(self, *exception: object) -> None:
        _native.stop_listening(self._pending)

    def _clock(self, device: Device) -> tuple[_native.Event, float]:
        """An event, and when it happened. On a stream of its own, that is as soon as it is recorded."""
        if device not in self._clocks:
            stream = device.stream()
            event = stream.record()
            event.synchronize()
            self._clocks[device] = event, time.perf_counter() - self._origin
        return self._clocks[device]

    def _collect(self) -> list[_Span]:
        pending = self._pending[:]
        del self._pending[: len(pending)]
        for name, category, device, lane, start, end in pending:
            if device is None:
                self._spans.append(_Span(name, category, "host", lane, start - self._origin, end - start))
                continue
            event, moment = self._clock(device)
            began = moment - event._seconds_since(start)
            self._spans.append(_Span(name, category, device.id, lane, began, end._seconds_since(start)))
        return self._spans

    @property
    def rows(self) -> list[ProfileRow]:
        """The longest first."""
        times: dict[tuple[str, str, str], list[float]] = {}
        for span in self._collect():
            times.setdefault((span.name, span.category, span.place), []).append(span.seconds)
        rows = (ProfileRow(*key, len(seconds), sum(seconds)) for key, seconds in times.items())
        return sorted(rows, key=lambda row: -row.seconds)

    def __str__(self) -> str:
        lines = [("name", "kind", "device", "calls", "total ms", "mean ms")]
        for name, kind, device, calls, seconds in self.rows:
            lines.append((name, kind, device, str(calls), f"{1e3 * seconds:.3f}", f"{1e3 * seconds / calls:.3f}"))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(f"{text:{align}{width}}" for text, align, width in zip(line, "<<<>>>", widths, strict=True))
            for line in lines
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a trace in Chrome's JSON format, which Perfetto opens, with a track for each stream."""
        events: list[dict[str, Any]] = []
        places: dict[str, int] = {}
        lanes: dict[tuple[str, int], int] = {}
        ends: dict[int, int] = {}
        spans = sorted(self._collect(), key=lambda span: span.start)
        for span in spans:
            if span.place not in places:
                places[span.place] = len(places) + 1
                events.append({"ph": "M", "name": "process_name", "pid": len(places), "args": {"name": span.place}})
            track = {"pid": places[span.place], "tid": lanes.setdefault((span.place, span.lane), len(lanes) + 100)}
            if track["tid"] not in ends:
                number = sum(place == span.place for place, _ in lanes)
                label = f"{'thread' if span.place == 'host' else 'stream'} {number}"
                events.append({"ph": "M", "name": "thread_name", **track, "args": {"name": label}})
            # Perfetto drops spans of one track that overlap, as rounding could make them. It counts nanoseconds.
            start = max(round(1e9 * (span.start - spans[0].start)), ends.get(track["tid"], 0))
            length = round(1e9 * span.seconds)
            ends[track["tid"]] = start + length + 2
            times = {"ts": start / 1e3, "dur": length / 1e3}
            events.append({"ph": "X", "name": span.name, "cat": span.category, **track, **times})
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"traceEvents": events}, file)


@public
def profile(*, all_threads: bool = False) -> Profile:
    """`with kern.profile() as p:` times the kernels, copies and compiling of this thread, or of all."""
    return Profile(all_threads)
