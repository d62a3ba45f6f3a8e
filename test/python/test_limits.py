"""Past each limit of docs/limits.md, a process with 2 GB of memory gets an error that names the limit and a line."""

import re
import resource
import subprocess
import sys

import pytest

SCRIPT = """
import sys
import numpy as np
import kern

try:
    run = kern.source(text := sys.stdin.read())["run"]
    run.compile(np.zeros(1, "f4"), target="x86-64-v4", **({"group_size": 32} if "group" in text else {}))
except kern.Error as error:
    sys.exit(str(error))
"""


def kernel(*lines, before=""):
    return f"import kern\n{before}\n@kern.kernel\ndef run(i, x):\n" + "".join(f"    {line}\n" for line in lines)


DOWN = "def down(v, n):\n    return down(v, n - 1) + 1 if n else v"
TWICE = "def twice(v, n):\n    return twice(twice(v, n - 1), n - 1) if n else v * v"
TREE = "def tree(v, n, k):\n    return tree(v, n - 1, 2 * k) + tree(v, n - 1, 2 * k + 1) if n else v"
CROWDED = "import kern\n@kern.group_kernel\ndef run(x):\n    i, s = kern.global_id(), kern.f64(0)\n" + "".join(
    [f"    v{k} = kern.f64(x[i + {k}]) * 0.1\n" for k in range(1800)]
    + [f"    s = s * 0.5 + v{k}\n" for k in range(1800)]
    + ["    x[i] = s\n"]
)
PAST = {
    "call depth": (kernel("x[i] = down(x[i], 1001)", before=DOWN), "more than 1000 deep"),
    "unrolling": (kernel("for k in kern.unroll(range(10**12)):", "    x[i] += k"), "more than 65536 copies"),
    "nested unrolling": (
        kernel("for j in kern.unroll(range(300)):", "    for k in kern.unroll(range(300)):", "        x[i] += k"),
        "more than 65536 copies",
    ),
    "specializations": (kernel("x[i] = tree(x[i], 40, 1)", before=TREE), "more than 100000 specializations"),
    "steps": (kernel("for k in kern.unroll(range(60000)):", *["    x[i] += k"] * 100), "steps to specialize"),
    "kernel size": (kernel("x[i] = twice(x[i], 60)", before=TWICE), "more than 1000000 ops"),
    "long expression": (kernel("x[i] = " + " + ".join(["x[i]"] * 2000)), "nested too deeply"),
    "long chain": (kernel("if x[i]: pass", *(f"elif x[i] > {k}: x[i] = 0" for k in range(1500))), "nested too deeply"),
    "rank": (kernel("a = kern.local((1,) * 9, kern.f32)", "x[i] = a.size"), "8"),
    "local array": (kernel("a = kern.local(10**9, kern.f32)", "x[i] = a[i]"), "65536"),
    "stack": (CROWDED, "the limit is 393216"),
    "tuple": (kernel("a = (x[i],) * 10**9", "x[i] = a[i]"), "16384"),
}


@pytest.mark.parametrize("limit", PAST)
def test_the_refusal(limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))

    text, words = PAST[limit]
    # AddressSanitizer reserves terabytes.
    is_sanitized = "libclang_rt.asan" in open("/proc/self/maps").read()
    command = [sys.executable, "-c", SCRIPT]
    result = subprocess.run(
        command, input=text, capture_output=True, text=True, preexec_fn=None if is_sanitized else cap
    )
    assert result.returncode == 1 and words in result.stderr and "Traceback" not in result.stderr, result.stderr[-2000:]
    assert re.search(r"line \d+|:\d+", result.stderr), result.stderr[:2000]
