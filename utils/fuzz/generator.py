"""Random programs: free of races, sure to end, and with one right result.

Every variable keeps one type and is set at the top, so any statement can be cut. v0 to v3 are each thread's own. The
whole group agrees on u0 to u3.
"""

import math
import random
import re

from expressions import GROUP, THREAD, WARP, Expressions
from stage import FLOATS, INTEGERS, Stage
from tree import BLOCK, STATEMENT, Node

STRAY = "# It may be out of bounds."


class Generator(Expressions):
    def __init__(self, stage: Stage, seed: int) -> None:
        super().__init__(stage, random.Random(f"program {seed}"))
        self.uses = {feature for feature in ("pair", "local", "view", "atomics", "helper") if self.draw.random() < 0.3}
        self.may_fail = self.draw.random() < 0.04
        self.left = self.pick([1, 2, 3, 4, 6, 12])  # Statements.
        self.loops = 0

    def statement(self, form: str, team: int = THREAD, own: str = "", *blocks: Node) -> Node:
        return self.fill(STATEMENT, form, team, self.pick([0, 1, 1, 2, 2, 3]), own, blocks)

    def value(self, k: int) -> str:
        return "tame($T)" if self.types[k] in FLOATS and not self.stage.wild else "$T"

    def assignment(self, team: int) -> Node:
        k = self.draw.randrange(4)
        value, own = self.value(k), self.types[k]
        if team == GROUP and self.draw.random() < 0.15:
            return self.statement(f"u{k} = {value}", GROUP, own)
        forms = [f"v{k} = {value}"] * 3 + [f"v{k} += {value}", "flag = $B", "v3 += 1"]
        forms += [f"v{k} = {self.value(k).replace('$T', 'helper($T)')}"] * 2 * (k == 2 and "helper" in self.uses)
        if k < 3:
            forms += [f"{self.owned(k)} = {value}", f"records[i].{'abc'[k]} = {value}"]
        if "local" in self.uses and k == 2:
            forms += [f"cells[$I % 5] = {value}", f"cells[2] += {value}", f"cells[$I % 5 :].fill({value})"] * 2
        if "pair" in self.uses and k < 2:
            forms += [["pair.a = $T", "pair = pair.turned($T)"], [f"pair.put({value})", f"pair = Pair(v0, {value})"]][
                k
            ] * 3
        if "view" in self.uses:
            step = self.pick(["1", "2", "-1", "-3", "$I % 3 + 1"])
            forms += [f"view = x0[$I % 20 - 10 : $I : {step}]", "view = view[1:]", "view = view[::-1]"]
            forms += ["view = y0[:, i]", "view = x0.reshape(-1, 4).T[$I & 3]"]
        if self.may_fail and k < 3:
            places = ["i + n", "4 * i + n + 7", "i - n", "$I % 50", *(counter for counter, _ in self.counters)]
            stray = self.pick([f"v{k} += x{k}[{self.pick(places)}]"] * 3 + ["assert $B or $B or n < 2"])
            forms += [f"{stray}  {STRAY}"] * 6
        return self.statement(self.pick(forms), THREAD, own)

    def atomic(self) -> Node:
        """Each row of `counts` and `peaks` has one operation, so the order does not matter."""
        row, name = self.pick(list(enumerate(["add", "sub", "min", "max", "and_", "or_", "xor"])))
        cell = self.pick(["0", "$I & 1"])
        forms = [f"kern.atomic.{name}(counts, ({row}, {cell}), {self.stage.counter}($A))"] * 3
        forms += [f"kern.atomic.{['min', 'max'][row % 2]}(peaks, ({row % 2}, {cell}), tame(f32($A)))"]
        forms += [f"kern.atomic.add(peaks, (2, {cell}), f32($I % 5))"]
        return self.statement(self.pick([*forms, f"kern.atomic.update(counts, (0, {cell}), lambda old: old + 3)"]))

    def collective(self, team: int) -> Node:
        k, threads = self.draw.randrange(4), math.prod(self.stage.shape)
        own, value = self.types[k], self.value(k)
        op = self.pick(["kern.min", "kern.max", "later", *["kern.add", "kern.xor", "kern.mul"] * (own in INTEGERS)])
        fold = self.pick([f"reduce({value}, {op})", f"scan({value}, {op})", f"scan({value}, kern.max, exclusive=True)"])
        shuffle = f"kern.warp.shuffle{self.pick(['', '_up', '_down', '_xor'])}"
        amount = self.pick(["1", "5", "n", "$I % 40 - 3"])
        forms = [f"v{k} = {shuffle}({value}, {amount})", f"v{k} = kern.warp.{fold}"] * 2 + ["kern.warp.barrier()"]
        forms += ["v3 = i64(kern.warp.ballot($B))", "v3 = i64(kern.warp.match($Z & 3))", "flag = kern.warp.all($B)"]
        forms += [f"pair = {shuffle}(pair, {amount})"] * ("pair" in self.uses)
        if team == GROUP:
            forms += [f"v{k} = exchange({value}, {threads}, {amount})", f"v{k} = kern.group.{fold}"] * 2
            forms += [f"u{k} = kern.group.broadcast({value}, u3 % {threads})", "u3 = kern.group.count($B)"]
            forms += [f"u{k} = kern.group.reduce({value}, {op})", "flag = kern.group.any($B)", "kern.group.barrier()"]
            update = f"kern.atomic.{self.pick(['add', 'max', 'xor'])}"
            forms += [f"v3 = i64(tally({update}, {self.stage.counter}($A), $I))"]
        return self.statement(self.pick(forms), THREAD, own)

    def loop(self, team: int, depth: int) -> Node:
        self.loops += 1
        k, threads = f"k{self.loops}", math.prod(self.stage.shape)
        heads = [
            "range($I % 5)",
            "range(n)",
            "range(3)",
            "range($I % 7 - 2, $I % 6)",
            "range(6, $I % 4, -2)",
            "(n, u3)",
        ]
        heads = [f"for {k} in {head}:" for head in heads]
        heads += [f"{k} = $I % 4\nwhile {k} > 0{more}:\n    {k} -= 1" for more in ("", " and $B")]
        heads += [f"for {k}, e in enumerate(x0[: $I % 4]):\n    v3 += i64(e)"]
        if team == THREAD:
            first = "thread()" if self.stage.has_groups else "i"
            heads += [f"for {k} in range({first}, {2 * threads} + n, {threads}):\n    v0 += x0[{k}]"]
            heads += [f"for {k} in range(4 * i, 4 * i + $I % 6):\n    v1 = kern.max(v1, x1[{k}])"]
            heads += (
                [f"for {k} in range(4 * i - n // 4, 4 * i + 6 + n):\n    v0 += x0[{k}]  {STRAY}"] * 9 * self.may_fail
            )
        head = self.statement(self.pick(heads), team)
        self.counters.append((k, team))
        body = self.block(team, depth - 1, loop=team)
        self.counters.pop()
        if self.draw.random() < 0.85:
            return Node(STATEMENT, "{0}\n{1}", (head, body))
        return Node(STATEMENT, "{0}\n{1}\nelse:\n{2}", (head, body, self.block(team, depth - 1, loop=None)))

    def block(self, team: int, depth: int, loop: int | None) -> Node:
        """`loop` is the team of the innermost loop, whose threads must leave it together."""
        statements = []
        for _ in range(self.draw.randint(1, 3)):
            self.left -= 1
            inner = max(team, self.pick([GROUP, WARP, THREAD] if self.stage.has_groups else [GROUP, *[THREAD] * 3]))
            kinds = ["assignment"] * 3 + ["atomic"] * ("atomics" in self.uses) + ["exit"]
            kinds += ["collective"] * 4 * (self.stage.has_groups and team != THREAD)
            match self.pick(kinds + ["if", "if", "loop", "loop"] * (depth > 0 and self.left > 0)):
                case "if":
                    sides = [self.block(inner, depth - 1, loop) for _ in range(self.pick([1, 2]))]
                    form = "if $B:\n{0}" + "\nelse:\n{1}" * (len(sides) > 1)
                    statements.append(self.statement(form, inner, "", *sides))
                case "loop":
                    statements.append(self.loop(inner, depth))
                case "exit" if loop == team:
                    statements.append(self.statement(f"if $B:\n    {self.pick(['break', 'continue'])}", team))
                case "exit" if not self.stage.has_groups and team == THREAD:
                    statements.append(self.statement("if $B:\n    y0[0, i] = v0\n    return"))
                case "atomic":
                    statements.append(self.atomic())
                case "collective":
                    statements.append(self.collective(team))
                case _:
                    statements.append(self.assignment(team))
        return Node(BLOCK, parts=tuple(statements))

    def helper(self) -> Node:
        """A closure with early returns, which also searches for the least of some values that may not exist."""
        own, far = self.types[2], self.pick(["math.inf", "100.0"]) if self.types[2] in FLOATS else "100"
        lines = ["def helper(p):", f"best, which = {own}({far}), 0", "for j, e in enumerate(x2[: n + 1]):"]
        lines += [f"    d = {own}(kern.sqrt(f32(p + e))) if $B else {own}({far})", "    if d < best:"]
        lines += ["        best, which = d, j", *["    if $B:", "        return p"] * self.pick([0, 0, 1])]
        return self.statement("\n    ".join([*lines, f"return best + {own}(which)"]))

    def program(self) -> Node:
        body = [self.helper()] if "helper" in self.uses else []
        while self.left > 0:
            body += self.block(GROUP, 4, loop=None).parts
        # Branches and later assignments hide many results, so one is sure to be seen.
        place, own = self.pick([("y1[i, 3]", self.types[1]), ("y2[3, i]", self.types[2])])
        body.append(self.fill(STATEMENT, f"{place} = $T", THREAD, 2, own))
        text = "\n".join(map(str, body))
        first = [f"v{k}, u{k} = x{k}[i], x{k}[{k + 1}]" for k in range(3)] + ["v3, u3, flag = i, n, bool(i & 2)"]
        extras = {"pair": "Pair(v0, v1)", "cells": f"kern.local(5, {self.types[2]})", "view": "x0[n:]"}
        first += [f"{name} = {value}" for name, value in extras.items() if name in text]
        results = {"v0": "y0[0, i]", "v1": "y1[i, 0]", "v2": "y2[0, i]", "u0": "y0[1, i]", "u1": "y1[i, 1]"}
        results |= {"u2": "y2[1, i]", "pair.a": "y0[2, i]", "pair.b": "y1[i, 2]", "cells[i % 5]": "y2[2, i]"}
        changed = {
            name: place for name, place in results.items() if re.search(rf"(?m)^ *{re.split('[.[]', name)[0]}\b", text)
        }
        last = [f"{place} = {name}" for name, place in changed.items()]
        last += [f"y0[3, i] += {self.types[0]}(v3 ^ v3 >> 32) + {self.types[0]}(u3 + i64(flag))"]
        top = Node(STATEMENT, "\n".join(first))
        return Node(BLOCK, parts=(top, *body, *(Node(STATEMENT, line) for line in last)))
