"""Programs that run in a process of their own."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = "import os, sys\nimport numpy as np\nimport kern\nfrom kern import f32, i32, i64, u32\n"


@pytest.fixture
def program(tmp_path):
    """program(source, under=(), **env) runs it on the CPU, with the test's own disk cache, and must succeed."""

    def run(source, under=(), name="main.py", **env):
        (tmp_path / name).write_text(PRELUDE + textwrap.dedent(source), encoding="utf-8")
        env = os.environ | {"KERN_DEVICE": "cpu", "KERN_CACHE_DIR": str(tmp_path / "cache")} | env
        command = [*under, sys.executable, name]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", timeout=240)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run
