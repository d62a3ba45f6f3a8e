"""The Python blocks of the README and the guides run, and print what the text blocks after them say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GUIDES = ["tutorial", "algorithms", "debug", "groups", "programs"]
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


def test_the_reference_is_what_its_script_prints():
    done = subprocess.run([sys.executable, ROOT / "utils/reference.py"], capture_output=True, check=True)
    assert done.stdout == (ROOT / "docs/reference.md").read_bytes()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
