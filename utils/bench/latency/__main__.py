"""python -m latency SIDE first|loaded: prints the seconds that the first call of `wave` takes in this new process."""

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
side.wave()
seconds = time.perf_counter() - start
np.testing.assert_allclose(side.results()[1], np.sin(np.float32(0.1) * np.arange(SIZE, dtype=np.float32)), atol=1e-4)
print(seconds)
