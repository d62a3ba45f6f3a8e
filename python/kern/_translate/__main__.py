"""The command line: one file to a module of IR text, or the library's files to a JSON object of entries."""

import argparse
import json
import sys
from pathlib import Path

from .files import bundle_library, translate_file
from .text import TranslateError


def main() -> None:
    parser = argparse.ArgumentParser("python -m kern._translate", description="Translates Python to generic kern IR.")
    parser.add_argument("files", metavar="FILE.py", nargs="+", type=Path)
    parser.add_argument("--library", action="store_true", help="write a JSON object from entry name to IR text")
    parser.add_argument("-o", dest="output", metavar="OUT", type=Path, help="the file to write; else standard output")
    options = parser.parse_args()
    if len(options.files) > 1 and not options.library:
        parser.error("several files need --library")
    try:
        if options.library:
            text = json.dumps(bundle_library(options.files), indent=0, sort_keys=True) + "\n"
        else:
            text = translate_file(options.files[0])
    except TranslateError as error:
        sys.exit(str(error))
    if options.output is None:
        sys.stdout.write(text)
        return
    try:
        options.output.write_text(text, encoding="ascii")
    except OSError as error:
        sys.exit(f"{options.output}: error: cannot write the file: {error.strerror}")


if __name__ == "__main__":
    main()
