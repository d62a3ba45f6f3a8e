"""The operators that reduces, scans and atomics know by name."""


def by_add(x, y):
    return x + y


def by_sub(x, y):
    return x - y


def by_mul(x, y):
    return x * y


def by_min(x, y):
    return min(x, y)


def by_max(x, y):
    return max(x, y)


def by_and(x, y):
    return x & y


def by_or(x, y):
    return x | y


def by_xor(x, y):
    return x ^ y
