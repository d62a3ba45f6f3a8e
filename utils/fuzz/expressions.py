"""Random expressions that every device must compute to the same bits, and that mean the same in plain Python."""

import math
import random
import re
from collections.abc import Sequence

from stage import FLOATS, INTEGERS, SLOTS, Stage, edges
from tree import Node

# Who agrees on a value, or is together at a statement.
GROUP, WARP, THREAD = range(3)

# In a form, $T is a part of the form's own type, $I an i64, $B a bool, $F any float, $Z any integer and $A any number.
# @T is the name of the type, and #T a constant of it.
_NUMBER_FORMS = [
    *["($T + $T)", "($T - $T)", "($T * $T)", "@T($A)", "($T if $B else $T)"] * 2,
    *["(-$T)", "abs($T)", "kern.min($T, $T)", "kern.max($T, $T)", "kern.where($B, $T, $T)", "($T + 3)", "(5 - $T)"],
    *["@T($B)", "($T or $T)", "($T * #T)"],
]
_INTEGER_FORMS = [
    *["($T // $T)", "($T % $T)", "($T // #T)", "($T % #T)", "($T // 4)", "($T % 7)", "($T & 15)", "(~$T)"],
    *["($T & $T)", "($T | $T)", "($T ^ $T)", "($T << $T)", "($T >> $T)", "($T << 2)", "($T >> 3)", "($T >> ($T & 7))"],
    *["kern.popcount($T)", "kern.clz($T)", "kern.ctz($T)", "kern.mul_hi($T, $T)", "kern.fmod($T, $T)", "@T($Z)"],
]
_FLOAT_FORMS = [
    *["($T / $T)", "($T * 0.1)", "($T / 3)", "kern.sqrt($T)", "kern.fma($T, $T, $T)", "($T * $T + $T)", "@T($F * $F)"],
    *["kern.floor($T)", "kern.ceil($T)", "kern.trunc($T)", "kern.rint($T)", "kern.fmin($T, $T)", "kern.fmax($T, $T)"],
    "kern.copysign($T, number($T))",
]
# These are long in every back end.
_RARE_FLOAT_FORMS = ["($T % $T)", "($T // $T)", "kern.fmod($T, $T)", "kern.ieee_remainder($T, $T)"]
_WILD_FORMS = ["kern.nextafter($T, $T)", "kern.ldexp($T, i32($I % 300 - 150))"]
_TRUTH_FORMS = ["($B and $B)", "($B or $B)", "(not $B)", "bool($B ^ $B)", "bool($Z & 1)", "bool($I % 3 == 0)"]
_TRUTH_FORMS += ["bool($Z < $Z)", "bool(0 < $I < 9)", "bool(kern.isnan($F))"]
_HOLE = re.compile(r"[$#][TIBFZA]")


def literal(value: float) -> str:
    return repr(value) if math.isfinite(value) else repr(value).replace("inf", "math.inf").replace("nan", "math.nan")


class Expressions:
    def __init__(self, stage: Stage, draw: random.Random) -> None:
        self.stage, self.draw, self.pick = stage, draw, draw.choice
        self.types = [*stage.types, "i64"]
        self.counters: list[tuple[str, int]] = []  # Of the loops around, each with who agrees on it.
        self.uses: set[str] = set()  # Of "pair", "local" and "view", those that this program may use.

    def fill(self, sort: str, form: str, team: int, depth: int, own: str = "", more: Sequence[Node] = ()) -> Node:
        """A node of the form. `more` are its first parts, and `own` is the type of $T if that is not `sort`."""
        parts, own = list(more), own or sort
        choices = {"T": [own], "I": ["i64"], "B": ["bool"], "A": self.types}
        choices["F"] = [name for name in self.types if name in FLOATS] or ["f32"]
        choices["Z"] = [name for name in self.types if name in INTEGERS]

        def part(hole: re.Match[str]) -> str:
            name = self.pick(choices[hole[0][1]])
            parts.append(self.constant(name) if hole[0][0] == "#" else self.of(name, team, depth))
            return f"{{{len(parts) - 1}}}"

        return Node(sort, _HOLE.sub(part, form.replace("@T", own)), tuple(parts))

    def constant(self, name: str) -> Node:
        return Node(name, f"{name}({literal(self.pick([*edges(name, self.stage.wild), 1, 2, 3, 4, 5, 8, 10, 100]))})")

    def of(self, name: str, team: int, depth: int) -> Node:
        """An expression of the type, on which the team agrees."""
        if name == "bool":
            return self.truth(team, depth)
        if depth <= 0 or self.draw.random() < 0.15:
            return self.leaf(name, team, depth)
        forms = _NUMBER_FORMS + (_INTEGER_FORMS if name in INTEGERS else _FLOAT_FORMS)
        if name in FLOATS and self.draw.random() < 0.1:
            forms = _RARE_FLOAT_FORMS + _WILD_FORMS * self.stage.wild
        elif self.draw.random() < 0.04 and name[1:] != "8":
            twin = f"f{name[1:]}" if name in INTEGERS else f"u{name[1:]}"
            if name in INTEGERS:
                return self.fill(name, f"kern.bitcast(number($T), {name})", team, depth - 1, own=twin)
            if self.stage.wild:
                return self.fill(name, f"number(kern.bitcast($T, {name}))", team, depth - 1, own=twin)
        return self.fill(name, self.pick(forms), team, depth - 1)

    def truth(self, team: int, depth: int) -> Node:
        if depth > 0 and self.draw.random() < 0.4:
            return self.fill("bool", self.pick(_TRUTH_FORMS), team, depth - 1)
        if team == THREAD and self.draw.random() < 0.2:
            last = self.stage.threads - 1
            return Node("bool", self.pick(["flag", "flag", f"bool(0 < i < {last})", f"bool(i < {last // 2} + n)"]))
        test = self.pick(["<", "<=", "==", "!=", ">=", ">"])
        return self.fill("bool", f"bool($T {test} $T)", team, depth - 1, own=self.pick(self.types))

    def leaf(self, name: str, team: int, depth: int) -> Node:
        if self.draw.random() < 0.15:
            return self.constant(name)
        team = self.pick([team, team, team, GROUP])
        own = [k for k, other in enumerate(self.types) if other == name]
        k = self.pick(own if own and self.draw.random() < 0.85 else range(4))
        forms = self.indices(team) if k == 3 else self.elements(k, team, nested=depth >= 0)
        form = self.pick(forms)
        return self.fill(name, form if self.types[k] == name else f"{name}({form})", team, depth - 1, self.types[k])

    def indices(self, team: int) -> list[str]:
        forms = ["n", "u3", *[f"i64({counter})" for counter, agreed in self.counters if agreed <= team] * 2]
        if self.stage.has_groups:
            forms += ["kern.group_id(-1)", *["kern.warp.id()"] * 2 * (team >= WARP)]
            forms += ["kern.warp.lane()", "kern.thread_id(-1)", "kern.thread_id(0)"] * (team == THREAD)
        return forms + ["i", "i", "v3", "v3", "(i + n)", "(2 * i + 1)", "(n - i)"] * (team == THREAD)

    def elements(self, k: int, team: int, nested: bool) -> list[str]:
        """Reads of the type at `k`, which may have parts if they are `nested`."""
        length = self.stage.length
        forms = [f"u{k}", f"u{k}", f"x{k}[n]", *["m"] * (k == 2), *[f"x{k}[$I % {length}]"] * nested]
        forms += [f"x{k}[{counter} % {length}]" for counter, agreed in self.counters if agreed <= team]
        if team != THREAD:
            return forms
        place = self.pick(["i", "i", "i + 1", "i + n", "2 * i", "3 * i + 2", f"{length - 1} - i"])
        forms += [*[f"v{k}"] * 5, *[f"x{k}[{place}]"] * 3, f"records[i].{'abc'[k]}", self.owned(k, nested)]
        if nested:
            forms += [f"x{k}.reshape(-1, 4)[i, $I & 3]", f"x{k}.reshape(4, -1).T[i][$I & 3]"] * (k < 2)
            forms += ["item(view, $I, $T)"] * 4 * (k == 0 and "view" in self.uses)
            forms += ["cells[$I % 5]", "cells[2]"] * 2 * (k == 2 and "local" in self.uses)
        return forms + [f"pair.{'ab'[k % 2]}"] * 3 * (k < 2 and "pair" in self.uses)

    def owned(self, k: int, nested: bool = True) -> str:
        slot = self.pick([str(self.draw.randrange(SLOTS)), *[f"$I % {SLOTS}"] * nested])
        return f"y1[i, {slot}]" if k == 1 else f"y{k}[{slot}, i]"
