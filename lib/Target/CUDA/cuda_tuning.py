"""The shapes of the algorithms on CUDA, which `tuning.py` explains. `utils/bench/sweep.py` tries others.

The rows for 4 bytes, and for pairs of them, were timed in CUDA C++ on an H200. The others keep their bytes in a tile.
"""

_TABLE = (
    ("family", "single pass"),
    ("vector", 16),
    ("span", 1),
    ("counters", (32, 48 << 10)),
    ("reduce", ((2, 512, 2, 2), (4, 512, 4, 4), (8, 512, 4, 2))),
    ("reduce in order", ((16, 256, 4, -1024), (64, 128, 2, -1024))),
    ("scan", ((16, 128, 15, 0), (32, 128, 7, 0), (64, 128, 3, 0))),
    ("select", ((16, 256, 8, 0), (32, 256, 4, 0), (64, 128, 4, 0))),
    ("histogram", ((8, 1024, 4, 2), (16, 512, 2, 2))),
    ("sort", ((1, 512, 48, 1), (4, 512, 32, 2), (8, 384, 20, 2))),
    ("sort pairs", ((10, 256, 40, 2), (14, 256, 28, 2), (18, 256, 20, 2))),
)


def table():
    return _TABLE
