"""Checks that each block of IR in a page is in the file that the link before it names, comments apart."""

import re
import sys
from pathlib import Path


def code(text):
    return "\n".join(line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("//"))


page = Path(sys.argv[1])
text = page.read_text(encoding="utf-8")
for block in re.finditer(r"```mlir\n(.*?)```", text, re.DOTALL):
    link = re.findall(r"\]\(([^)]*\.mlir)\)", text[: block.start()])[-1]
    if code(block[1]) not in code((page.parent / link).read_text(encoding="utf-8")):
        sys.exit(f"{page}: this example is not in {link}:\n{block[1]}")
    print(link)
