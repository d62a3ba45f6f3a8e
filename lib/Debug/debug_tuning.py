"""The shapes of the algorithms on plain `debug`: a GPU's variants, in tiles so small that short arrays span many."""

_TABLE = (
    ("family", "single pass"),
    ("vector", 16),
    ("span", 1),
    ("counters", (2, 4 << 10)),
    ("reduce", ((8, 64, 2, -4),)),
    ("reduce in order", ((8, 64, 2, -4),)),
    ("scan", ((8, 64, 1, 0),)),
    ("select", ((8, 64, 1, 0),)),
    ("histogram", ((8, 64, 1, -4),)),
    ("sort", ((8, 256, 4, 0),)),
    ("sort pairs", ((8, 256, 4, 0),)),
)


def table():
    return _TABLE
