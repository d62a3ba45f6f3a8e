"""Times other shapes for a row of a device's tuning table: utils/run python utils/bench/sweep.py WORK

Each shape is compiled from a changed copy of the table, so nothing is rebuilt, and each result is checked.
"""

import argparse
import itertools
import os
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

import kern
from algorithm_workloads import KEYS, WORK, Entrant, Work
from harness import ROOT, BenchmarkError, format_seconds, race
from kern._translate.files import bundle_library
from suites.algorithms import OTHER_SIZES, SIZES, FromC, arrays_for, turn_of, verify

TABLES = {
    "cpu": "Target/CPU/cpu_tuning.py",
    "cuda": "Target/CUDA/cuda_tuning.py",
    "debug": "Debug/debug_tuning.py",
    "opencl": "Target/Portable/portable_tuning.py",
    "vulkan": "Target/Portable/portable_tuning.py",
}
# The bytes by which each work's row is found.
SIZE_OF = {"reduce": 4, "scan": 4, "select": 4, "histogram": 1, "sort_u32": 4, "sort_u64": 8, "sort_pairs": 10}

Row = tuple[int, ...]


def around(value: int, *factors: float) -> list[int]:
    return sorted({value, *(round(value * factor) or value for factor in factors)})


def entrant_for(table: dict[str, Any], path: Path, launcher: FromC, work: Work, arrays: list[kern.Array]) -> Entrant:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, path.name)
        source.write_text(f"def table():\n    return {tuple(table.items())!r}\n", encoding="utf-8")
        for name, text in bundle_library([source]).items():
            Path(folder, f"{name}.mlir").write_text(text, encoding="utf-8")
        os.environ["KERN_LIBRARY_DIR"] = folder
        entrant = launcher.entrant(work, arrays)
    verify(entrant, work, arrays)
    return entrant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=list(SIZE_OF))
    parser.add_argument("--device", choices=list(TABLES), help="default: the fastest present")
    parser.add_argument("--size", type=int, metavar="POWER", help="the length, as a power of two")
    parser.add_argument("--keys", choices=list(KEYS), default="uniform")
    parser.add_argument("--rounds", type=int, default=5)
    for column in ("threads", "items", "groups"):
        parser.add_argument(f"--{column}", type=int, nargs="+", help="default: the table's, and some near it")
    options = parser.parse_args()

    device = kern.device(options.device)
    path = ROOT / "lib" / TABLES[device.kind]
    table = dict(runpy.run_path(str(path))["table"]())
    name = options.work.replace("_", " ")
    name = name if name in table else name.split()[0]
    limit, threads, items, groups = next(
        (row for row in table[name] if SIZE_OF[options.work] <= row[0]), table[name][-1]
    )
    shapes = itertools.product(
        options.threads or ([threads] if device.kind == "cpu" else around(threads, 0.5, 2)),
        options.items or around(items, 0.5, 0.75, 1.25, 1.5, 2),
        options.groups or around(groups, 0.5, 2),
    )

    work = WORK[options.work](2 ** (options.size or SIZES.get(device.kind, OTHER_SIZES)[-1]), options.keys)
    arrays, entrants = arrays_for(work, device), dict[Row, Entrant]()
    with tempfile.TemporaryDirectory() as folder:
        launcher = FromC(device, Path(folder))
    for row in ((limit, *shape) for shape in shapes):
        try:
            entrants[row] = entrant_for(table | {name: (row,)}, path, launcher, work, arrays)
        except BenchmarkError as error:
            print(f"{row}: {error}", file=sys.stderr)
    seconds = race({row: turn_of(entrant, device) for row, entrant in entrants.items()}, options.rounds)
    print(f'The row of "{name}" in {path.relative_to(ROOT)}, as (bytes, threads, items, groups), on {device.name}:')
    for timed in sorted(seconds, key=seconds.__getitem__):
        mark = "   the present one" * (timed[1:] == (threads, items, groups))
        print(f"{timed!s:<26}{format_seconds(seconds[timed])}{mark}")


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, kern.Error) as error:
        sys.exit(f"error: {error}")
