"""Runs clang-tidy on a built tree.

Most of clang-tidy's time goes into MLIR's headers, so the sources of one layer are linted together, as the includes of
one generated file.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """What sources must share to be linted together."""

    folder: Path
    suffix: str
    flags: tuple[str, ...]


def read_units(tree: Path, only: list[Path]) -> dict[Unit, list[Path]]:
    units = defaultdict(list)
    for entry in json.loads((tree / "compile_commands.json").read_text(encoding="utf-8")):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(tree) or source.is_relative_to(ROOT / "build"):
            continue  # Generated, or nanobind's.
        if not any(source.is_relative_to(path) for path in only):
            continue
        _, *words = shlex.split(entry["command"])
        flags = tuple(words[: words.index("-o")])
        top, second, *_ = source.relative_to(ROOT).parts
        units[Unit(Path(top, second) if top == "lib" else Path(top), source.suffix, flags)].append(source)
    return units


def lint(tree: Path, unit: Unit, sources: list[Path]) -> str:
    """Returns the findings; none is the empty string."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=unit.suffix, prefix="Unity", dir=tree) as unity:
        unity.writelines(f'#include "{source}"\n' for source in sources)
        unity.flush()
        command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", unity.name, "--", *unit.flags]
        result = subprocess.run(command, cwd=tree, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return ""

    # Each source compiles alone, so an error means that the private names of two clash. They are parted.
    broken = {Path(name) for name in COMPILE_ERROR.findall(result.stdout)}
    if broken and len(sources) > 1:
        moved = [source for source in sources[1:] if source in broken] or sources[len(sources) // 2 :]
        print(f"{unit.folder}: names clash, so {', '.join(source.name for source in moved)} go apart", flush=True)
        return lint(tree, unit, [source for source in sources if source not in moved]) + lint(tree, unit, moved)
    return result.stdout + result.stderr or f"clang-tidy ended with status {result.returncode} on {unit.folder}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs clang-tidy on a built tree.")
    parser.add_argument("tree", type=Path, help="the build tree")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT], help="the files or folders to lint")
    options = parser.parse_args()
    tree = options.tree.resolve()
    units = read_units(tree, [path.resolve() for path in options.paths])
    if not units:
        parser.error("the build compiles no source there")

    failed = 0
    largest_first = sorted(units, key=lambda unit: -sum(source.stat().st_size for source in units[unit]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(lambda unit: lint(tree, unit, sorted(units[unit])), largest_first):
            print(findings, end="", flush=True)
            failed += bool(findings)
    print(f"{sum(map(len, units.values()))} sources in {len(units)} units, of which {failed} have findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
