"""Prints the reference of ops and passes: utils/run python utils/reference.py > docs/reference.md"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LLVM = Path("/usr/lib/llvm-22")
SECTIONS = {
    "FunctionOps": "Kernels, functions and programs",
    "GenericOps": "Generic code",
    "ClassOps": "Classes and records",
    "NumericOps": "Numbers",
    "AggregateOps": "Tuples, structs and arrays",
    "ViewOps": "Views",
    "GroupOps": "Groups and warps",
    "AtomicOps": "Atomics",
    "TransferOps": "Transfers",
    "ProgramOps": "Algorithms and scratch",
    "MemOps": "Memory in the low-level form",
    "SyncOps": "Collectives in the low-level form",
    "MachineOps": "Instructions in the low-level form",
}
PREFACE = """# Ops and passes

[`utils/reference.py`](../utils/reference.py) writes this page from the [definitions](../include/kern/Dialect), so edit
those. [dialect.md](dialect.md) shows how the ops go together. After a name, `?` marks what is optional and `…` a list.
The two sections on the low-level form are for back ends, and may change between releases."""

Record = dict[str, Any]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def prose(record: Record) -> str:
    text = re.sub(r"^ {1,4}", "", record["description"], flags=re.MULTILINE)
    return re.sub(r" +$", "", text, flags=re.MULTILINE).strip()


def signature(op: Record, records: Record) -> str:
    parts: dict[str, list[str]] = {"Operands": [], "Attributes": [], "Regions": [], "Results": []}
    for field, usual in (("arguments", "Operands"), ("regions", "Regions"), ("results", "Results")):
        for reference, name in op[field]["args"]:
            kind = records[reference["def"]]
            kind = records[kind["constraint"]["def"]] if "constraint" in kind else kind
            classes = kind["!superclasses"]
            mark = "…" if "Variadic" in classes else "?" if "Optional" in classes or kind.get("isOptional") else ""
            parts["Attributes" if "Attr" in classes else usual].append(f"`{name or 'result'}`{mark}")
    return " ".join(f"{label}: {', '.join(names)}." for label, names in parts.items() if names)


def paragraphs(records: Record) -> Iterator[str]:
    def all_of(kind: str) -> list[Record]:
        return [records[name] for name in records["!instanceof"][kind]]

    yield PREFACE
    yield "## Passes"
    yield "[tools.md](tools.md#kern-opt) has their order."
    passes = re.findall(r"^ +(--(?:convert-)?kern-\S+) +- +(.*)", output_of("kern-opt", "--help"), re.MULTILINE)
    yield "\n".join(["| Flag | What it does |", "|---|---|", *(f"| `{flag}` | {text} |" for flag, text in passes)])

    yield "## Types"
    for record in all_of("TypeDef"):
        yield from (f"### `!kern.{record['mnemonic']}`", record["summary"].capitalize() + ".", prose(record))

    ops: dict[str, list[Record]] = {file: [] for file in SECTIONS}
    for op in sorted(all_of("Op"), key=lambda op: op["opName"]):
        ops[op["!locs"][-1].partition(".")[0]].append(op)
    for file, title in SECTIONS.items():
        yield f"## {title}"
        for op in ops[file]:
            yield from (f"### `kern.{op['opName']}`", f"{op['summary']}. {signature(op, records)}".strip(), prose(op))


def main() -> None:
    includes = f"-I{ROOT / 'include'}", f"-I{LLVM / 'include'}"
    dump = output_of(LLVM / "bin/llvm-tblgen", "--dump-json", *includes, ROOT / "include/kern/Dialect/Ops.td")
    sys.stdout.buffer.write(("\n\n".join(filter(None, paragraphs(json.loads(dump)))) + "\n").encode())


if __name__ == "__main__":
    main()
