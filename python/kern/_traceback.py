"""Draws a kernel's chain of calls as Python draws a traceback."""

import linecache
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# The lines that each file had when its functions were compiled. The file may have changed since, or never existed.
compiled_lines: dict[str, list[str]] = {}

_REPEATS_SHOWN = 2  # How often a recursion shows each of its calls, before the rest is folded.
_WIDTH = 160  # The characters of a source line that are shown.


class Frame(NamedTuple):
    """A place in a function. Lines and columns count from 1, and 0 is unknown. Columns count UTF-8 bytes."""

    file: str
    line: int
    column: int = 0
    function: str = ""
    types: str = ""  # What the function was specialized for, as a list of parameters.
    omitted: int = 0  # The calls between this one and the next that the compiler left out.

    @classmethod
    def parse(cls, place: str) -> "Frame":
        """From `FILE`, `FILE:LINE` or `FILE:LINE:COLUMN`."""
        parts = re.fullmatch(r"(.*?)(?::([0-9]+))?(?::([0-9]+))?", place, re.DOTALL)
        assert parts
        return cls(parts[1], int(parts[2] or 0), int(parts[3] or 0))


def visible(frames: Iterable[Frame]) -> tuple[Frame, ...]:
    """Without the frames of code that kern generated, or that is private to it."""
    own = "<built-in>", "<kern", __file__.removesuffix("traceback.py")
    return tuple(frame for frame in frames if frame.file and not frame.file.startswith(own))


def render(frames: Sequence[Frame]) -> Iterator[str]:
    """The lines for frames that are given outermost first. The last frame, where the fault is, is always shown."""
    seen: dict[tuple[str, int, int], int] = {}
    folded: list[Frame] = []
    omitted = 0
    for depth, frame in enumerate(frames, 1):
        seen[frame[:3]] = count = seen.get(frame[:3], 0) + 1
        if count > _REPEATS_SHOWN and depth < len(frames):
            folded.append(frame)
            continue
        if hidden := omitted + sum(1 + call.omitted for call in folded):
            names = ", ".join(dict.fromkeys(call.function for call in folded if call.function))
            yield f"  [{hidden} more call{'s' * (hidden > 1)}{f' of {names}' * bool(names)}]"
        folded, omitted = [], frame.omitted
        yield from _render_frame(frame)


def _render_frame(frame: Frame) -> Iterator[str]:
    heading = f'  File "{frame.file}"' + f", line {frame.line}" * bool(frame.line)
    if frame.function:
        heading += f", in {frame.function}" + f"({frame.types})" * bool(frame.types)
    yield heading
    lines = compiled_lines.get(frame.file) or linecache.getlines(frame.file)
    line = lines[frame.line - 1].rstrip() if 0 < frame.line <= len(lines) else ""
    if not line:
        return
    data = line.encode("utf-8", "replace")
    before = data[: max(frame.column - 1, 0)].decode("utf-8", "ignore")
    after = line[len(before) :]
    before, after = (before.lstrip(), after) if before.strip() else ("", after.lstrip())
    if len(before) + len(after) > _WIDTH:
        before = "..." + before[-_WIDTH // 2 :] if len(before) > _WIDTH // 2 else before
        after = after[: _WIDTH // 2] + "..." if len(after) > _WIDTH // 2 else after
    yield f"    {_printable(before + after)}"
    if 0 < frame.column <= len(data):
        yield f"    {' ' * sum(map(_cells, _printable(before)))}^"


def _printable(text: str) -> str:
    """A tab's width depends on where the line is shown, and other control characters would move the cursor."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def _cells(character: str) -> int:
    """How many cells of a terminal it takes."""
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
