"""`python -m kern`."""

import os
import re
import subprocess
import sys

import kern
from kern import _native


def listing(*arguments, **environment):
    command = [sys.executable, "-m", "kern", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_every_kind_is_listed_or_has_its_reason():
    done = listing(KERN_DEVICE="cpu", CUDA_VISIBLE_DEVICES="")
    assert (done.returncode, done.stderr) == (0, "")
    title, *lines = done.stdout.splitlines()
    rows = dict(line.split(maxsplit=1) for line in lines)
    assert title == f"kern {kern.__version__}"
    assert {name.partition(":")[0] for name in rows} == set(_native.known_kinds())
    assert re.fullmatch(rf"{re.escape(kern.device('cpu').name)} \(.* threads?\), the default", rows["cpu:0"])
    assert re.fullmatch(r"absent: (?!device 'cuda').{10,}", rows["cuda"])


def test_a_bad_default_is_an_error_after_the_list():
    done = listing(KERN_DEVICE="abacus")
    assert (done.returncode, "cpu:0" in done.stdout, "the default" in done.stdout) == (1, True, False)
    assert "abacus" in done.stderr and "Traceback" not in done.stderr


def test_arguments():
    assert listing("--version").stdout == f"kern {kern.__version__}\n"
    assert listing("--bogus").returncode == 2
