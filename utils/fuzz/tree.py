"""Programs as trees of text, and how to make one smaller."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

BLOCK, STATEMENT = "block", "statement"


@dataclass(frozen=True)
class Node:
    sort: str  # BLOCK, STATEMENT, or the type of an expression.
    form: str = ""  # With {0}, {1}... for the parts. A block has none, and indents its statements.
    parts: tuple["Node", ...] = ()

    def __str__(self) -> str:
        if self.sort == BLOCK:
            return textwrap.indent("\n".join(map(str, self.parts)) or "pass", "    ")
        return self.form.format(*self.parts)

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def without(self, position: int, *instead: "Node") -> "Node":
        return replace(self, parts=(*self.parts[:position], *instead, *self.parts[position + 1 :]))


def smaller(node: Node) -> Iterator[Node]:
    """Every tree that one cut makes, the largest cuts first. Some may not be valid programs."""
    if node.sort == BLOCK:
        for position in reversed(range(len(node.parts))):
            yield node.without(position)
        for position, statement in enumerate(node.parts):
            yield from (node.without(position, *body.parts) for body in statement.parts if body.sort == BLOCK)
    elif node.sort != STATEMENT and node.parts:
        yield Node(node.sort, f"{node.sort}(1)")
        yield from (inner for part in node.parts for inner in part.walk() if inner.sort == node.sort)
    for position, part in enumerate(node.parts):
        yield from (node.without(position, less) for less in smaller(part))


def shrink(node: Node, still_fails: Callable[[Node], bool]) -> Node:
    """A tree from which no single cut fails. A round goes on from the place of each cut that it keeps."""
    while True:
        start, tried = node, 0
        while tried < len(cuts := list(smaller(node))):
            if still_fails(cuts[tried]):
                node = cuts[tried]
            else:
                tried += 1
        if node is start:
            return node
