"""A worker changes its own set of processors while it sleeps, but ends with the one that the user gave."""

import subprocess
import sys

SCRIPT = """
import os, time
import numpy as np
import kern

run = kern.source("import kern\\n@kern.kernel\\ndef run(i, x): x[i] = kern.sin(x[i])")["run"]

def launch():
    with kern.device("cpu"):
        run[2**20](np.zeros(2**20, "f4"))
    time.sleep(0.1)

def threads():
    return map(int, os.listdir("/proc/self/task"))

for processor in sorted(every := os.sched_getaffinity(0))[:2]:
    launch()
    for thread in threads():
        os.sched_setaffinity(thread, {processor})
    launch()
    assert all(os.sched_getaffinity(thread) == {processor} for thread in threads())
    for thread in threads():
        os.sched_setaffinity(thread, every)
"""


def test_pinning_holds():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
