"""The shapes of the algorithms on OpenCL and Vulkan, which `tuning.py` explains. `utils/bench/sweep.py` tries others.

These never wait for another group. Spans must not depend on the compute units, which on a CPU are its threads.
"""

_TABLE = (
    ("family", "multi pass"),
    ("vector", 16),
    ("span", 1 << 12),
    ("counters", (16, 16 << 10)),
    ("reduce", ((2, 256, 1, -1024), (8, 256, 2, -1024))),
    ("reduce in order", ((16, 128, 2, -1024), (64, 64, 1, -1024))),
    ("scan", ((16, 128, 3, -1024), (64, 64, 1, -1024))),
    ("select", ((16, 128, 4, -1024),)),
    ("histogram", ((8, 256, 1, -256),)),
    ("sort", ((8, 128, 15, -512),)),
)


def table():
    return _TABLE
