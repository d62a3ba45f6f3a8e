"""python -m latency SIDE MODE: prints the seconds that defining and calling `wave` take in this new process.

first    nothing comes before it
loaded   another kernel has loaded the compiler
cached   the side is asked to use its disk cache
call     the same, but defining it is not timed
"""

import importlib
import sys
import time

import numpy as np

from latency import SIZE

_, name, mode = sys.argv
side = importlib.import_module(f"latency.with_{name}")
if mode == "loaded":
    side.saxpy(1)  # Another kernel, so that the compiler is loaded and no cache holds this one.
start = time.perf_counter()
if mode in ("cached", "call"):
    call = side.define_wave(cache=True)
    start = time.perf_counter() if mode == "call" else start
    call()
else:
    side.wave()
seconds = time.perf_counter() - start
np.testing.assert_allclose(side.results()[1], np.sin(np.float32(0.1) * np.arange(SIZE, dtype=np.float32)), atol=1e-4)
print(seconds)
