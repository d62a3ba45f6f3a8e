"""The shapes of the algorithms on a CPU, which `tuning.py` explains. `utils/bench/sweep.py` tries others.

Spans must not depend on the number of cores where floats are added.
"""

_TABLE = (
    ("family", "cores"),
    ("vector", 0),
    ("span", 1 << 15),
    ("counters", (8, 16 << 10)),
    ("reduce", ((8, 0, 4, -1024),)),
    ("reduce in order", ((8, 1, 8, -1024), (16, 1, 2, -1024))),
    ("scan", ((8, 0, 64, 1),)),
    ("select", ((8, 0, 64, 1),)),
    ("histogram", ((8, 0, 1, 4),)),
    ("sort", ((8, 1, 2048, 2),)),
)


def table():
    return _TABLE
