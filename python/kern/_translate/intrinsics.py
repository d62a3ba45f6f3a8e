"""The built-ins of groups, warps, atomics, windows and programs: their parameters, and the ops that they become."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from .text import Value, Writer


class Intrinsic(NamedTuple):
    parameters: str  # As they stand in a `def`. Every default is a literal.
    emit: Callable[[Writer, Mapping[str, Value]], Value]


def _value(parameters: str, op: str) -> Intrinsic:
    return Intrinsic(parameters, lambda out, given: out.value(op.format_map(given)))


def _statement(parameters: str, op: str) -> Intrinsic:
    def emit(out: Writer, given: Mapping[str, Value]) -> Value:
        out.statement(op.format_map(given))
        return out.literal(None)

    return Intrinsic(parameters, emit)


def _atomic(action: str, *values: str) -> Intrinsic:
    parameters = ", ".join(["view", "index", *values, "order='relaxed'", "scope='device'"])
    operands = "".join(f", {{{value}}}" for value in values)
    op = f"kern.atomic {action} {{view}}[{{index}}]{operands} options({{order}}, {{scope}})"
    return (_statement if action == "store" else _value)(parameters, op)


def _scan(team: str) -> Intrinsic:
    def emit(out: Writer, given: Mapping[str, Value]) -> Value:
        result, operands = out.temporary("the result of the scan"), "{v} by {op}".format_map(given)
        with out.region(f"kern.if {given['exclusive']}"):
            out.assign(result, out.value(f"kern.{team}.scan exclusive {operands} identity {given['identity']}"))
            out.next_region("else")
            out.assign(result, out.value(f"kern.{team}.scan {operands}"))
        return out.op("read", result)

    return Intrinsic("v, op, exclusive=False, identity=None", emit)


def _window(out: Writer, view: Value, index: Value, count: Value) -> Value:
    return out.value(f"kern.window {view}[{index}], {count}")


def _load_vector(out: Writer, given: Mapping[str, Value]) -> Value:
    return out.op("load_vector", _window(out, given["view"], given["index"], given["count"]))


def _store_vector(out: Writer, given: Mapping[str, Value]) -> Value:
    window = _window(out, given["view"], given["index"], out.length(given["values"]))
    out.statement(f"kern.store_vector {given['values']}, {window}")
    return out.literal(None)


def _copy_async(out: Writer, given: Mapping[str, Value]) -> Value:
    source, target = (
        _window(out, given[side], given[f"{side}_index"], given["count"]) for side in ("source", "target")
    )
    out.statement(f"kern.copy_async {source}, {target}")
    return out.literal(None)


def _scratch(out: Writer, given: Mapping[str, Value]) -> Value:
    plain, zeroed = (f"kern.scratch {word}({given['n']}, {given['dtype']})" for word in ("", "zeroed"))
    return out.choose("the scratch", given["zeroed"], lambda: out.value(zeroed), lambda: out.value(plain))


_FOLD = "{x} into {out} identity {identity} map {map} combine {op}"
_ALGORITHMS = {
    "reduce": ("x, out, op, identity, map", f"reduce {_FOLD}"),
    "scan": ("x, out, op, identity, map", f"scan inclusive {_FOLD}"),
    "scan_exclusive": ("x, out, op, identity, map", f"scan exclusive {_FOLD}"),
    **{
        name + suffix: (parameters, op.replace(" ", f" {word} ", 1))
        for suffix, word in (("", ""), ("_descending", "descending"))
        for name, parameters, op in (
            ("sort", "x, out", "sort {x} into {out}"),
            ("sort_pairs", "x, values, out, moved", "sort {x}, {values} into {out}, {moved}"),
            ("argsort", "x, out", "argsort {x} into {out}"),
        )
    },
    "histogram": ("x, out, bin", "histogram {x} into {out} bin {bin}"),
    "select": ("x, kept, count, keep", "select {x} into {kept}, {count} keep {keep}"),
    "select_indexed": ("x, kept, count, keep", "select indexed {x} into {kept}, {count} keep {keep}"),
    "partition": ("x, kept, rest, count, keep", "select {x} into {kept}, {rest}, {count} keep {keep}"),
}
_POSITIONS = ("thread_id", "group_id", "group_size", "group_count", "global_id")
_VOTES = ("group.all", "group.any", "group.count", "warp.all", "warp.any", "warp.ballot")
_EXCHANGES = {
    "group.broadcast": "thread",
    "warp.shuffle": "lane",
    "warp.shuffle_up": "d",
    "warp.shuffle_down": "d",
    "warp.shuffle_xor": "m",
}
_CHANGES = ("add", "sub", "min", "max", "and_", "or_", "xor", "exchange", "store")

INTRINSICS = {
    **{f"kern.{name}": _value("axis=None", f"kern.{name}({{axis}})") for name in _POSITIONS},
    **{f"kern.warp.{name}": _value("", f"kern.warp.{name}") for name in ("size", "count", "id", "lane")},
    **{f"kern.{name}": _value("p", f"kern.{name} {{p}}") for name in _VOTES},
    **{f"kern.{name}": _value(f"v, {to}", f"kern.{name} {{v}}, {{{to}}}") for name, to in _EXCHANGES.items()},
    **{f"kern.{team}.barrier": _statement("", f"kern.{team}.barrier") for team in ("group", "warp")},
    **{f"kern.{team}.reduce": _value("v, op", f"kern.{team}.reduce {{v}} by {{op}}") for team in ("group", "warp")},
    **{f"kern.{team}.scan": _scan(team) for team in ("group", "warp")},
    **{f"kern.atomic.{name}": _atomic(name.rstrip("_"), "v") for name in _CHANGES},
    "kern.atomic.load": _atomic("load"),
    "kern.atomic.compare_exchange": _atomic("compare_exchange", "expected", "new"),
    "kern.atomic.update": _atomic("update", "fn"),
    "kern.warp.match": _value("v", "kern.warp.match {v}"),
    "kern.shared": _value("shape, dtype", "kern.shared({shape}, {dtype})"),
    "kern.fence": _statement("scope='device'", "kern.fence({scope})"),
    "kern.load_vector": Intrinsic("view, index, count", _load_vector),
    "kern.store_vector": Intrinsic("view, index, values", _store_vector),
    "kern.copy_async": Intrinsic("target, target_index, source, source_index, count", _copy_async),
    "kern.wait_copies": _statement("", "kern.wait_copies"),
    "kern.prefetch": _statement("view, index", "kern.prefetch {view}[{index}]"),
    "kern.store_streaming": _statement("view, index, v", "kern.store streaming {v}, {view}[{index}]"),
    "kern.scratch": Intrinsic("n, dtype, zeroed=False", _scratch),
    "kern.compute_units": _value("", "kern.compute_units"),
    "kern._retype": _value("like, shape, dtype", "kern.retype {like}({shape}, {dtype})"),
    **{f"kern._{name}": _statement(parameters, f"kern.{op}") for name, (parameters, op) in _ALGORITHMS.items()},
}
