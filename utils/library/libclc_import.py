"""Turns scalar functions of libclc's bitcode into concrete kern functions.

The functions that kern uses have no loops, so each becomes straight-line code: every block is computed, and a phi
selects by the edge that was taken. Blocks thus run on values that libclc would have kept from them, and so do inactive
SIMD lanes. To make that harmless, table indices are clamped, shift counts are masked and conversions saturate.
"""

import graphlib
import re
import struct
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

FLOATS = {"float": "f32", "double": "f64"}
FORMATS = {"f32": "<f", "f64": "<d"}
BINARY = {
    "add": "addi", "sub": "subi", "mul": "muli", "sdiv": "divsi", "and": "andi", "or": "ori", "xor": "xori",
    "shl": "shli", "lshr": "shrui", "ashr": "shrsi", "fadd": "addf", "fsub": "subf", "fmul": "mulf", "fdiv": "divf",
}  # fmt: skip
CASTS = {
    "bitcast": "bitcast", "trunc": "trunci", "zext": "extui", "sext": "extsi", "sitofp": "sitofp", "uitofp": "uitofp",
    "fptrunc": "truncf", "fpext": "extf",
}  # fmt: skip
INTRINSICS = {
    "fabs": "math.absf", "abs": "math.absi", "copysign": "math.copysign", "fma": "math.fma", "sqrt": "math.sqrt",
    "floor": "math.floor", "ceil": "math.ceil", "trunc": "math.trunc", "rint": "math.roundeven", "ctlz": "math.ctlz",
    "smin": "arith.minsi", "smax": "arith.maxsi", "umin": "arith.minui", "umax": "arith.maxui",
}  # fmt: skip
TWO_PARAMETERS = ("atan2", "hypot", "pow")
# Flags, attributes and metadata. They only promise things, so dropping them is safe.
NOISE = re.compile(
    r"\b(tail|noundef|nsw|nuw|nusw|nneg|exact|disjoint|samesign|inbounds|nnan|ninf|nsz|arcp|contract|afn|reassoc) "
    r"|\b(range|nofpclass|addrspace)\(.*?\) |, (align \d|!).*| #\d+| *;.*"
)
TYPED_VALUE = re.compile(r"\b(float|double|i\d+) ([^\s,)]+)")


class UnsupportedError(Exception):
    """libclc has something that this importer does not know."""


@dataclass(frozen=True)
class Value:
    name: str
    type: str

    @property
    def width(self) -> int:
        return int(self.type[1:])


@dataclass(frozen=True)
class Pointer:
    """The address `table + offset + index * stride`, in bytes."""

    table: bytes
    offset: int = 0
    index: Value | None = None
    stride: int = 0


def pack(type_: str, literal: str) -> bytes:
    """The bytes of an LLVM float literal, which is decimal or the bits of a double."""
    number = struct.unpack(">d", bytes.fromhex(literal[2:].zfill(16)))[0] if "x" in literal else float(literal)
    return struct.pack(FORMATS[type_], number)


def parse_table(initializer: str) -> bytes:
    if initializer.startswith('c"'):
        return re.sub(rb"\\(\\|..)", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]),
                      initializer[2:-1].encode())  # fmt: skip
    initializer = initializer.replace("<2 x float> zeroinitializer", "float 0, float 0").replace(">", "")
    initializer = initializer.replace("<2 x float", "")
    return b"".join(pack(FLOATS[type_], literal) for type_, literal in TYPED_VALUE.findall(initializer[1:-1]))


class Function:
    """Translates one function."""

    def __init__(self, initializers: dict[str, str]) -> None:
        self.initializers = initializers
        self.lines: list[str] = []
        self.emitted: dict[str, str] = {}
        self.values: dict[str, Value] = {}
        self.pointers: dict[str, Pointer] = {}
        self.edges: dict[tuple[str, str], Value] = {}

    def emit(self, text: str, type_: str) -> Value:
        """Every op is pure and stands in one block, so one with the same text is reused."""
        if text not in self.emitted:
            self.emitted[text] = f"%{len(self.emitted)}"
            self.lines.append(f"  {self.emitted[text]} = {text}")
        return Value(self.emitted[text], type_)

    def apply(self, op: str, *operands: Value) -> Value:
        type_ = operands[-1].type
        return self.emit(f"{op} {', '.join(x.name for x in operands)} : {type_}", type_)

    def convert(self, op: str, x: Value, type_: str) -> Value:
        return self.emit(f"{op} {x.name} : {x.type} to {type_}", type_)

    def compare(self, predicate: str, x: Value, y: Value) -> Value:
        return self.emit(f"arith.cmp{x.type[0]} {predicate}, {x.name}, {y.name} : {x.type}", "i1")

    def constant(self, type_: str, literal: int | str) -> Value:
        if type_ in FORMATS:
            literal = "0x" + pack(type_, str(literal))[::-1].hex().upper()
        return self.emit(f"arith.constant {literal} : {type_}", type_)

    def operand(self, type_: str, text: str) -> Value:
        if text.startswith("%"):
            return self.values[text]
        literal = {"true": "1", "false": "0", "poison": "0", "undef": "0"}.get(text, text)
        return self.constant(FLOATS.get(type_, type_), literal)

    def operands(self, text: str) -> list[Value]:
        return [self.operand(*match) for match in TYPED_VALUE.findall(text)]

    def pointer(self, name: str) -> Pointer:
        return Pointer(parse_table(self.initializers[name])) if name.startswith("@") else self.pointers[name]

    def offset_pointer(self, text: str) -> Pointer:
        match = re.fullmatch(r"(float|double|i8|<2 x float>), ptr (\S+), i64 (\S+)", text)
        if not match:
            raise UnsupportedError(f"getelementptr {text}")
        base, size = self.pointer(match[2]), {"i8": 1, "float": 4}.get(match[1], 8)
        if not match[3].startswith("%"):
            return replace(base, offset=base.offset + int(match[3]) * size)
        if base.index:
            raise UnsupportedError("an address with two run-time indices")
        return replace(base, index=self.values[match[3]], stride=size)

    def load(self, type_: str, pointer: Pointer) -> Value:
        """Makes a table of what each index would read, which also serves unaligned loads of another type."""
        if not pointer.index:
            raise UnsupportedError("a load from a fixed address")
        size, element = int(type_[1:]) // 8, type_ if type_ in FORMATS else "u" + type_
        starts = range(pointer.offset, len(pointer.table) - size + 1, pointer.stride)
        data = b"".join(pointer.table[start : start + size] for start in starts).hex().upper()
        shape = f"{len(starts)}x{element}"
        table = self.emit(f'kern.table dense<"0x{data}"> : tensor<{shape}>', f"!kern.view<{shape}, constant>")
        index = self.apply("arith.minui", pointer.index, self.constant("i64", len(starts) - 1))
        index = self.convert("kern.bitcast", index, "si64")
        item = self.emit(f"kern.load unchecked {table.name}[{index.name}] : {table.type}", element)
        return item if element == type_ else self.convert("kern.bitcast", item, type_)

    def shift(self, op: str, x: Value, count: Value, is_constant: bool) -> Value:
        if not is_constant:
            count = self.apply("arith.andi", count, self.constant(x.type, x.width - 1))
        return self.apply(op, x, count)

    def classify(self, x: Value, classes: int) -> Value:
        """`llvm.is.fpclass`: bits 0 and 1 stand for NaN, and bits 2 to 9 for the ranges from -inf up to +inf."""
        integer, fraction = f"i{x.width}", 23 if x.width == 32 else 52
        sign = 1 << x.width - 1
        infinity = sign - (1 << fraction)
        positive = [(0, 0), (1, (1 << fraction) - 1), (1 << fraction, infinity - 1), (infinity, infinity)]
        ranges = [(low - sign, high - sign) for low, high in reversed(positive)] + positive
        bits = self.convert("arith.bitcast", x, integer)
        tests = [self.compare("uno", x, x)] if classes & 3 else []
        for low, high in (bounds for bit, bounds in enumerate(ranges, 2) if classes >> bit & 1):
            distance = self.apply("arith.subi", bits, self.constant(integer, low))
            tests.append(self.compare("ule", distance, self.constant(integer, high - low)))
        return self.either(tests)

    def either(self, conditions: list[Value]) -> Value:
        result = conditions[0]
        for condition in conditions[1:]:
            result = self.apply("arith.ori", result, condition)
        return result

    def call(self, text: str) -> Value:
        match = re.fullmatch(r"\w+ @llvm\.([\w.]+)\.\w+\((.*, \w+ (\d+)|.*)\)", text)
        name, last = (match[1], match[3]) if match else ("", None)
        x = self.operands(match[2]) if match else []
        if name in INTRINSICS:
            return self.apply(INTRINSICS[name], *(operand for operand in x if operand.type != "i1"))
        if name == "fmuladd":
            # It may be fused or not, and fusing is slow on a target without the instruction.
            return self.apply("arith.addf", self.apply("arith.mulf", x[0], x[1]), x[2])
        if name in ("minimumnum", "maximumnum"):
            beaten = self.compare("ogt" if name == "minimumnum" else "olt", x[0], x[1])
            return self.apply("arith.select", self.either([beaten, self.compare("uno", x[0], x[0])]), x[1], x[0])
        if name == "fshl" and last and 0 < int(last) < x[0].width:
            low = self.apply("arith.shrui", x[1], self.constant(x[0].type, x[0].width - int(last)))
            return self.apply("arith.ori", self.apply("arith.shli", x[0], x[2]), low)
        if name == "is.fpclass" and last:
            return self.classify(x[0], int(last))
        raise UnsupportedError(f"call {text}")

    def phi(self, block: str, text: str) -> Value:
        type_ = text.split()[0]
        (first, _), *others = re.findall(r"\[ (\S+), %(\S+) \]", text)
        result = self.operand(type_, first)
        for value, source in others:
            result = self.apply("arith.select", self.edges[source, block], self.operand(type_, value), result)
        return result

    def compute(self, block: str, op: str, text: str) -> Value:
        words = text.replace(",", "").split()
        if op in BINARY:
            x, y = (self.operand(words[0], word) for word in words[1:])
            is_constant = not words[2].startswith("%")
            if op == "sdiv" and not is_constant:
                raise UnsupportedError("a division by a run-time integer")
            if op in ("shl", "lshr", "ashr"):
                return self.shift(f"arith.{BINARY[op]}", x, y, is_constant)
            return self.apply(f"arith.{BINARY[op]}", x, y)
        if op in CASTS:
            return self.convert(f"arith.{CASTS[op]}", self.operand(*words[:2]), FLOATS.get(words[3], words[3]))
        match op:
            case "fptosi":
                signed = self.convert("kern.cast", self.operand(*words[:2]), "s" + words[3])
                return self.convert("kern.bitcast", signed, words[3])
            case "icmp" | "fcmp":
                return self.compare(words[0], *(self.operand(words[1], word) for word in words[2:]))
            case "fneg":
                return self.apply("arith.negf", *self.operands(text))
            case "select":
                return self.apply("arith.select", *self.operands(text))
            case "freeze":
                return self.operand(*words)
            case "load":
                return self.load(FLOATS.get(words[0], words[0]), self.pointer(words[2]))
            case "call":
                return self.call(text)
            case "phi":
                return self.phi(block, text)
        raise UnsupportedError(f"{op} {text}")

    def branch(self, block: str, text: str) -> None:
        true = self.constant("i1", 1)
        reached = self.either([taken for (_, to), taken in self.edges.items() if to == block] or [true])
        conditions = [*self.operands(text), true][:1]
        conditions.append(self.apply("arith.xori", conditions[0], true))
        for target, condition in zip(successors(text), conditions, strict=False):
            self.edges[block, target] = self.apply("arith.andi", reached, condition)

    def translate(self, name: str, parameters: str, body: str) -> str:
        for (type_, register), label in zip(TYPED_VALUE.findall(parameters), ("%x", "%y"), strict=False):
            self.values[register] = Value(label, FLOATS[type_])
        signature = ", ".join(f"{x.name}: {x.type}" for x in self.values.values())
        # The first block has no label, and takes the first number that no parameter has.
        pieces = [str(len(self.values)), *re.split(r"^(\S+):$", body, flags=re.MULTILINE)]
        blocks = dict(zip(pieces[::2], pieces[1::2], strict=True))
        try:
            order = [*graphlib.TopologicalSorter({b: successors(text) for b, text in blocks.items()}).static_order()]
        except graphlib.CycleError:
            raise UnsupportedError("a loop") from None
        results = []
        for block in reversed(order):
            for register, op, text in re.findall(r"^ +(?:(\S+) = )?(\w+) ?(.*)", blocks[block], re.MULTILINE):
                if op == "br":
                    self.branch(block, text)
                elif op == "ret":
                    results += self.operands(text)
                elif op == "getelementptr":
                    self.pointers[register] = self.offset_pointer(text)
                else:
                    self.values[register] = self.compute(block, op, text)
        if len(results) != 1:
            raise UnsupportedError("several returns")
        self.lines.append(f"  kern.return {results[0].name} : {results[0].type}")
        return "\n".join([f"kern.func @libclc.{name}({signature}) -> {results[0].type} {{", *self.lines, "}\n"])


def successors(text: str) -> list[str]:
    return re.findall(r"label %([^\s,]+)", text)


def mangle(name: str) -> str:
    """OpenCL's symbol for a name such as `atan2_f32`."""
    function, _, type_ = name.rpartition("_")
    if type_ not in FORMATS:
        raise UnsupportedError(f"libclc.{name} must end in _f32 or _f64")
    return f"_Z{len(function)}{function}" + ("f" if type_ == "f32" else "d") * (2 if function in TWO_PARAMETERS else 1)


def load(bitcode: Path, tools: Path, names: list[str]) -> dict[str, str]:
    """The IR text of each named function, by its entry's name."""
    symbols = {name: mangle(name) for name in names}
    extract: list[str | Path] = [tools / "llvm-extract", "--recursive", "--rglob=.*", bitcode]
    extract += [f"--func={symbol}" for symbol in symbols.values()]
    extracted = subprocess.run(extract, check=True, stdout=subprocess.PIPE).stdout
    simplify: list[str | Path] = [tools / "opt", "-S", "--passes=function(scalarizer,instsimplify,lower-switch,adce)"]
    module = subprocess.run(simplify, input=extracted, check=True, stdout=subprocess.PIPE).stdout.decode()

    initializers = dict(re.findall(r"^(@\S+) = .*? constant \[.*?\] (.*), align", module, re.MULTILINE))
    module = NOISE.sub("", module)
    entries = {}
    for name, symbol in symbols.items():
        definition = re.search(rf"^define .*@{symbol}\((.*)\).*\n((?s:.*?))^}}", module, re.MULTILINE)
        assert definition, "llvm-extract fails if a function is missing"
        try:
            entries[f"libclc.{name}"] = Function(initializers).translate(name, definition[1], definition[2])
        except UnsupportedError as error:
            raise UnsupportedError(f"cannot import libclc.{name} from {bitcode}: it has {error}") from None
    return entries
