"""The Python blocks of the README and the guides run, and print what the text blocks after them say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GUIDES = ["tutorial", "algorithms", "debug", "groups"]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def without_places(text):
    """Where an example lies in its file depends on those before it."""
    return re.sub(r'File ".*?", line \d+|\S+\.py:\d+', "PLACE", text)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in GUIDES)])
def test_examples_print_what_the_page_says(page, tmp_path):
    sources, outputs = zip(*EXAMPLE.findall((ROOT / page).read_text(encoding="utf-8")), strict=True)
    script = tmp_path / "tutorial.py"
    script.write_text('\nprint(end="\\f")\n'.join(sources), encoding="utf-8")
    command = [sys.executable, "-W", "error", script]
    done = subprocess.run(command, env=os.environ | {"KERN_DEVICE": "cpu"}, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert list(map(without_places, done.stdout.split("\f"))) == list(map(without_places, outputs))
