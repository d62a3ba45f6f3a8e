"""The build step that turns the library's Python files, and what they call of libclc, into a C++ table of IR text."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import libclc_import


def translate(sources: list[Path]) -> dict[str, str]:
    """The files are gathered in one folder, so that a target's rules can import from the library."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[2] / "python")}
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copy(source, folder) for source in sources]
        command = [sys.executable, "-m", "kern._translate", "--library", *copies]
        done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment)
    entries: dict[str, str] = json.loads(done.stdout)
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libclc", type=Path, required=True, help="the file nvptx64--.bc")
    parser.add_argument("--llvm-tools", type=Path, required=True, help="the folder of llvm-extract and opt")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()

    try:
        entries = translate(options.sources)
        called = {name for text in entries.values() for name in re.findall(r'@"?libclc\.(\w+)', text)}
        entries |= libclc_import.load(options.libclc, options.llvm_tools, sorted(called))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # The tool has said why.
    except libclc_import.UnsupportedError as error:
        sys.exit(f"{parser.prog}: {error}")

    rows = (f'{{"{name}"sv, R"kern_entry({text})kern_entry"sv}},\n' for name, text in sorted(entries.items()))
    table = "".join(rows).encode()
    # Most changes to the translator leave the table as it is, and then nothing need be compiled or linked.
    if not options.output.exists() or options.output.read_bytes() != table:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        options.output.write_bytes(table)


if __name__ == "__main__":
    main()
