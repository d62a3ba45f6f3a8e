"""Statements and expressions, where neighbouring indices take different paths. Each function is its own oracle."""

import numpy as np
import pytest

from harness import f32, i32, i64, same


def ladder(a, b):
    if a > 6:
        grade = a - b
    elif b > 6:
        grade = 50 if a % 2 else 60 if a else 70
    elif a == b:
        return -1, -2
    else:
        grade = 0
        if a < b:
            grade += 5
    return grade, (a, b) < (b, 4)


def logic(a, b):
    either, both = a or b or -1, a and b and a - b
    return either, both, not (a > 3 or b < 2), 1 < a < b <= 8, a == b != 4, (a, b) == (b, a)


def dividing_only_where_it_is_safe(a, b):
    return (b != 0 and a // b > 1), (100 % (a - b) if a != b else -1)


def greatest_common_divisor(a, b):
    a, b, rounds = 7 * a + 3, 5 * b, 0
    while b:
        a, b = b, a % b
        rounds += 1
    return a, rounds


def exits_at_two_depths(a, b):
    score = 0
    for row in range(a + 2):
        if row == b:
            continue
        column = 0
        while column < row:
            column += 1
            if (row + column) % 3 == 0:
                continue
            if column * a > 20:
                break
            score += column
        if score > 8 * b + 9:
            break
        score += 100 * (column == row)
    return score, row


def first_pair_with_this_sum(a, b):
    for x in range(1, a):
        for y in range(x, b):
            if x * x + y * y in (25, 50):
                return x, y
        if x > 4:
            return 0, x
    return -a, -b


def searches_with_else(a, b):
    hits = 0
    for j in range(3):
        for k in range(a):
            if k * j == b:
                break
        else:
            if j == a:
                break
            hits += 10
            continue
        hits += 1
    else:
        hits += 1000
    while b > 0:
        b -= 3
    else:
        hits += 5000
    return hits, b


def endless_loop_that_returns(a, b):
    x = a * 11 + b
    while True:
        if x % 7 == 0:
            return x, 7
        x += a + 1
        if x > 150:
            return x, 0


def ranges(a, b):
    up = down = either = 0
    for j in range(a, b):
        up = up * 3 + j
    for j in range(a, b - 4, -2):
        down = down * 3 + j
    for j in range(a - 5, b - 5, 3 if a % 2 else -1):
        either = either * 3 + j
    return up, down, either, len(range(b, a, -3))


def ranges_at_the_limits(a, b):
    top, count, last = 2**63 - 1, 0, 0
    for j in range(top - a, top, b + 1):
        count, last = count + 1, j
    for j in range(-top + a, -top - 1, -b - 2):
        count += 100
    for j in range(-top, top - b, 2**62 + a):
        count += 10000
    for j in reversed(range(-top - 1, -top + a, b + 1)):
        count, last = count + 1000000, j
    return count, last


def counters_are_ordinary_variables(a, b):
    j, seen = -1, 0
    for j in range(a):
        seen += j
        j *= b
        a = 0
    return j, seen, a


def values_that_leave_a_loop_early(a, b):
    previous, current, spare = 0, 1, b
    for _ in range(12):
        if current > 10 * a:
            break
        previous, current, spare = current, previous + current, previous
    return previous, current, spare


def constants_that_stop_being_constant(a, b):
    flag, step, total = True, 1, 0
    for _ in range(a):
        total += step if flag else -b
        flag, step = not flag, step * 2
    return total, flag, step


def exits_from_unrolled_loops(a, b):
    total = 0
    for weight in (3, a, 5, b):
        if weight == 2:
            continue
        if weight > 7:
            break
        for offset in (0, 1):
            if a + offset == 6:
                return -weight, offset
        total = total * 10 + weight
    else:
        total = -total
    return total, weight


def tuples_and_targets(a, b):
    nested = ((a, b), a * b, (1, (2, b)))
    (x, y), _, (_, (_, z)) = nested
    p = q = x + z
    [r, s] = nested[0][::-1]
    primes = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29)
    return p, q - y, r, s, nested[-1][1][-2], primes[a], (a, b, 9)[b % 3], len(nested[1:])


def iteration_helpers(a, b):
    total = 0
    for n, j in enumerate(range(a, 0, -1), start=b):
        if j == 3:
            continue
        total = total * 2 + n * j
    for j, k, m in zip(range(a), (4, b, 6, 7), range(9, b, -1)):
        total += j * k + m
    else:
        total += 1
    for n, (j, k) in enumerate(zip(reversed(range(1, b, 2)), reversed((a, 1, 2)))):
        total = total * 3 + n + j * k
    for j, (n, k) in zip(range(b), enumerate(range(a))):
        total += j * n * k
    return total, sum(range(a), b), a in range(1, b, 2), a not in (1, b), max(range(-1, a)), min((a, 4, b))


def every_augmented_assignment(a, b):
    a += 9
    a **= 2
    a <<= b
    a -= 1
    a //= 3
    a *= 5
    a %= 1009
    a |= 2
    a ^= b
    a &= ~8
    a >>= 1
    return (a,)


def nested_functions(a, b):
    def scaled(x, by=2, *, plus=1 + 2):
        return x * by + plus + a

    def compose(f, g):
        return lambda x: f(g(x))

    def factorial(n):
        return b + 1 if n == 0 else n * factorial(n - 1)

    total = 0
    for j in range(b):
        shifted = compose(scaled, lambda x: x + j)
        total = (lambda f: f(total) % 1000)(shifted)
    return total, scaled(b), scaled(1, b), scaled(plus=b, x=2), factorial(4)


ORACLES = [
    ladder,
    logic,
    dividing_only_where_it_is_safe,
    greatest_common_divisor,
    exits_at_two_depths,
    first_pair_with_this_sum,
    searches_with_else,
    endless_loop_that_returns,
    ranges,
    ranges_at_the_limits,
    counters_are_ordinary_variables,
    values_that_leave_a_loop_early,
    constants_that_stop_being_constant,
    exits_from_unrolled_loops,
    tuples_and_targets,
    iteration_helpers,
    every_augmented_assignment,
    nested_functions,
]

# How the two operands reach the function: from memory, the same in all threads, or from the index.
DRIVERS = {
    "divergent": ("a[i], b[i]", 100),
    "half-uniform": ("j // 10, b[i]", 10),
    "uniform": ("a[j], b[j]", 1),
    "constant": ("i64(7), i", 10),
}


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("function", ORACLES)
def test_agrees_with_python(dev, function, driver):
    operands, extent = DRIVERS[driver]
    a, b = np.divmod(np.arange(100), 10)
    if driver == "divergent":
        order = np.random.default_rng(0).permutation(100)
        a, b = a[order], b[order]
    elif driver == "constant":
        a, b = np.full(100, 7), np.arange(100) % 10
    module = dev.module(
        function,
        f"""
        @kern.kernel
        def drive(i, out, a, b):
            for j in range(0, len(a), {extent}):
                for row, result in enumerate({function.__name__}({operands})):
                    out[row, j + i] = result
        """,
    )
    want = np.array([function(x, y) for x, y in zip(a.tolist(), b.tolist(), strict=True)], i64).T
    out = np.zeros(want.shape, i64)
    module.run("drive", extent, out, a, b)
    same(out, want, a=a, b=b)


def record(log, i, value):
    log[i] = log[i] * 10 + value
    return value


def effects(i, log, out):
    out[i, record(log, i, 1)] = record(log, i, 2)
    out[i, record(log, i, 0)] += record(log, i, 3)
    if record(log, i, i % 2) and record(log, i, i % 3) or record(log, i, 4) < record(log, i, i % 7) < record(log, i, 6):
        return
    out[i, 2] = record(log, i, 7) if i % 5 else record(log, i, 8) + record(log, i, 9)


def test_operands_are_evaluated_once_in_order_and_only_if_needed(dev):
    module = dev.module(record, effects, "@kern.kernel\ndef drive(i, log, out): effects(i, log, out)")
    got, want = ([np.zeros(45, i64), np.zeros((45, 3), i32)] for _ in range(2))
    module.run("drive", 45, *got)
    for i in range(45):
        effects(i, *want)
    same(got[0], want[0])
    same(got[1], want[1])


def escape_time(x, y):
    real = imaginary = f32(0)
    for step in range(60):
        if real * real + imaginary * imaginary > 4:
            return step, real
        real, imaginary = real * real - imaginary * imaginary + x, 2 * real * imaginary + y
    return -1, real


def test_a_finished_thread_keeps_its_floats(dev):
    x, y = np.random.default_rng(0).uniform(-1.5, 1, (2, 333)).astype(f32)
    got = dev.evaluate(["escape_time(x, y)[0]", "escape_time(x, y)[1]"], f32, escape_time, x=x, y=y)
    same(got, np.array(list(map(escape_time, x, y)), f32).T, x=x, y=y)


def test_a_store_to_one_place_from_one_thread(dev):
    module = dev.module("""
        @kern.kernel
        def find(i, out, x, wanted):
            if x[i] == wanted:
                out[0] = i
                out[1] = 1
            if x[i] < 0:
                out[2] = 1
    """)
    x, out = np.random.default_rng(0).permutation(1000), np.zeros(3, i64)
    module.run("find", 1000, out, x, 421)
    same(out, [x.tolist().index(421), 1, 0])


def test_hundreds_of_loops_in_a_row(dev):
    """So many blocks that LLVM's loop passes get help."""
    module = dev.module("""
        @kern.kernel
        def shrink(i, x):
            v = x[i]
            for k in kern.unroll(range(200)):
                for _ in range(v % 3):
                    while v > 1000:
                        v //= 2
                    v += k
                v = (v * 3 + 1) % 100_003
            x[i] = v
    """)

    def shrink(v):
        for k in range(200):
            for _ in range(v % 3):
                while v > 1000:
                    v //= 2
                v += k
            v = (v * 3 + 1) % 100_003
        return v

    x = np.arange(37, dtype=i64)
    module.run("shrink", 37, x)
    same(x, [shrink(v) for v in range(37)])
