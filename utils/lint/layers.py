"""Checks that each layer includes only what it may, and what the libraries of a build tree link and export."""

import re
import subprocess
import sys
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A layer uses those before it, unless ONLY says less.
LAYERS = [
    "ABI",
    "Dialect",
    "Library",
    "Analysis",
    "Transforms",
    "Conversion",
    "Target",
    "Compiler",
    "Runtime",
    "Debug",
    "CAPI",
]
ONLY = {"ABI": [], "Runtime": ["ABI"]}
LLVM_FOLDERS = {"llvm", "llvm-c", "mlir", "mlir-c", "lld"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]|\s*include\s+"([^"]+)"')


def layer_of(path: Path) -> str | None:
    """The folder that holds a file of the checkout, if that is under include/ or lib/."""
    match path.relative_to(ROOT).parts:
        case ("include", "kern-c", "runtime.h"):
            return "Runtime"  # Its statuses and arguments are the runtime's own types, so a launch converts nothing.
        case ("include", "kern-c", *_):
            return "CAPI"
        case ("include", "kern", layer, _, *_) | ("lib", layer, _, *_):
            return layer
    return None


def include_faults(path: Path) -> Iterator[str]:
    name, layer = path.relative_to(ROOT), layer_of(path)
    if layer not in LAYERS:
        yield f"{name}: is in none of the layers ({', '.join(LAYERS)})"
        return
    allowed = [layer, *ONLY.get(layer, LAYERS[: LAYERS.index(layer)])]
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not (found := INCLUDE.match(line)):
            continue
        header = found[1] or found[2]
        beside = (path.parent / header).resolve()
        used = layer_of(beside if beside.is_file() and beside.is_relative_to(ROOT) else ROOT / "include" / header)
        if used and used not in allowed:
            yield f"{name}:{number}: {layer} may not use {used}, but includes {header}"
        elif layer in ONLY and header.split("/")[0] in LLVM_FOLDERS:
            yield f"{name}:{number}: {layer} may not use LLVM, but includes {header}"


def module_faults(path: Path) -> Iterator[str]:
    """The Python module is a user of the C API like any other."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        header = (found := INCLUDE.match(line)) and (found[1] or found[2])
        if header and (header.split("/")[0] in {"kern", *LLVM_FOLDERS} or header.startswith("..")):
            yield f"{path.relative_to(ROOT)}:{number}: the module may use only the C API, but includes {header}"


def output_lines(*command: str | Path) -> list[str]:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def library_faults(library: Path, may_hold_llvm: bool, prefix: str = "kern_") -> Iterator[str]:
    if not library.is_file():
        yield f"{library}: has not been built"
        return
    exported = output_lines("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    if not exported:
        yield f"{library}: exports nothing"
    yield from (f"{library}: exports {symbol}" for symbol in exported if not symbol.startswith(prefix))
    for line in output_lines("readelf", "--dynamic", library):
        if needed := re.search(r"\(NEEDED\).*\[(lib(LLVM|MLIR|lld|kern-compiler).*)\]", line):
            yield f"{library}: needs the shared {needed[1]}"
    if not may_hold_llvm:
        symbols = output_lines("nm", "--demangle", "--format=just-symbols", library)
        if foreign := [symbol for symbol in symbols if re.search(r"\b(llvm|mlir|lld)::|^LLVM", symbol)]:
            yield f"{library}: holds LLVM's code, such as {foreign[0]}"


def main(tree: Path) -> int:
    paths = sorted(path for folder in ("include", "lib") for path in (ROOT / folder).rglob("*"))
    sources = [path for path in paths if path.suffix in (".h", ".hpp", ".c", ".cpp", ".td", ".def", ".inc")]
    faults = [fault for path in sources for fault in include_faults(path)]
    faults += library_faults(tree / "lib/libkern-runtime.so", may_hold_llvm=False)
    faults += library_faults(tree / "lib/libkern-compiler.so", may_hold_llvm=True)
    module = sorted(path for path in (ROOT / "python/src").rglob("*") if path.is_file())
    faults += [fault for path in module for fault in module_faults(path)]
    native = tree / f"python/kern/_native{EXTENSION_SUFFIXES[0]}"
    faults += library_faults(native, may_hold_llvm=False, prefix="PyInit_")
    print(*faults, f"{len(sources) + len(module)} sources and 3 libraries have {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: layers.py BUILD_TREE")
    sys.exit(main(Path(sys.argv[1])))
