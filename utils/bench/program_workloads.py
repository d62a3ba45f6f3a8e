"""The data of six whole programs, and what NumPy makes of it. A GPU gets more of it.

Every contestant runs the same algorithm on the same layout. peers/programs/scene.h has the constants too.
"""

from collections.abc import Callable

import numpy as np

from workloads import Argument, Array, Task, Verdict, aligned, equal_to, judge_floats, ulp_error, uniform

SOFTENING = 0.01
NEAR, FAR = 1e-3, 1e30
BOUNCES = 4
AMBIENT, SKY = 0.1, 0.3
LIGHT = (0.48, 0.8, -0.36)
HASH_FACTOR = 2654435761


def unwritten(*shape: int) -> Array:
    return aligned(np.full(shape, np.nan, np.float32))


def dot(a: Array, b: Array) -> Array:
    total: Array = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    return total


def nbody(gpu: bool) -> Task:
    """The pull of all bodies on each. A body is x, y, z and mass."""
    n = 32768 if gpu else 8192
    bodies = uniform(1, -1, 1, (n, 4))
    bodies[:, 3] = (bodies[:, 3] + 2) / n
    places, sums = bodies.T[:3].copy(), np.zeros((3, n), np.float32)
    for body in bodies:
        d = body[:3, None] - places
        inverse = 1 / np.sqrt(dot(d, d) + SOFTENING)
        sums += d * (body[3] * inverse * (inverse * inverse))
    return Task("nbody", (n,), [bodies, unwritten(n, 3)], judge_floats(sums.T, equal_to(sums.T)))


def spmv(gpu: bool) -> Task:
    """A matrix of compressed rows times a vector. A row has 4 to 28 entries, within 4,096 of the diagonal."""
    n, random = 2**22 if gpu else 2**20, np.random.default_rng(1)
    lengths = random.integers(4, 29, n)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    rows = np.repeat(np.arange(n), lengths)
    columns = np.sort(rows * n + (rows + random.integers(-4096, 4096, rows.size)) % n) % n
    values, x, y = uniform(2, -1, 1, rows.size), uniform(3, -1, 1, n), np.zeros(n, np.float32)
    products = values * x[columns]
    for k in range(lengths.max()):
        longer = np.flatnonzero(lengths > k)
        y[longer] += products[starts[longer] + k]
    arguments: list[Argument] = [aligned(starts, np.int32), aligned(columns, np.int32), values, x, unwritten(n)]
    return Task("spmv", (n,), arguments, judge_floats(y, equal_to(y)))


def nearest_spheres(spheres: Array, origin: Array, direction: Array) -> tuple[Array, Array]:
    nearest, which = np.full(origin.shape[1], FAR, np.float32), np.zeros(origin.shape[1], int)
    for number, sphere in enumerate(spheres):
        offset = sphere[:3, None] - origin
        along = dot(offset, direction)
        square = along * along - (dot(offset, offset) - sphere[3] * sphere[3])
        rays = np.flatnonzero(square > 0)
        distance = along[rays] - np.sqrt(square[rays])
        nearer = (distance > NEAR) & (distance < nearest[rays])
        nearest[rays[nearer]], which[rays[nearer]] = distance[nearer], number
    return nearest, which


def render(spheres: Array, height: int, width: int) -> Array:
    rows, columns = np.indices((height, width), np.float32).reshape(2, -1)
    pitch, light = np.float32(1) / height, np.array(LIGHT, np.float32)[:, None]
    aim = np.stack([(columns - width // 2) * pitch, (height // 2 - rows) * pitch, np.ones_like(rows)])
    origin, direction = np.zeros_like(aim), aim * (1 / np.sqrt(dot(aim, aim)))
    pixels, weight, total = np.arange(rows.size), np.ones_like(rows), np.zeros_like(rows)
    for _ in range(BOUNCES):
        nearest, which = nearest_spheres(spheres, origin, direction)
        hits = nearest < FAR
        total[pixels[~hits]] += weight[~hits] * SKY
        sphere, pixels, weight, direction = spheres[which[hits]].T, pixels[hits], weight[hits], direction[:, hits]
        origin = origin[:, hits] + direction * nearest[hits]
        normal = (origin - sphere[:3]) * (1 / sphere[3])
        facing = np.where(nearest_spheres(spheres, origin, light)[0] < FAR, 0, np.maximum(dot(normal, light), 0))
        total[pixels] += weight * (sphere[4] * (AMBIENT + facing))
        direction = direction - normal * (2 * dot(direction, normal))
        mirrors = sphere[5] > 0
        pixels, weight = pixels[mirrors], (weight * sphere[5])[mirrors]
        origin, direction = origin[:, mirrors], direction[:, mirrors]
    return total.reshape(height, width)


def ray_tracer(gpu: bool) -> Task:
    """Shadows and reflections among 64 spheres, each x, y, z, radius, albedo and the share of light that it mirrors."""
    height, width = (1536, 2048) if gpu else (768, 1024)
    random = np.random.default_rng(1)
    spheres = aligned(random.uniform((-6, -2, 6, 0.3, 0.3, 0.2), (6, 4, 14, 0.9, 0.9, 0.7), (64, 6)))
    spheres[::2, 5] = 0
    spheres[0] = 0, -23, 10, 20, 0.7, 0.2
    image = render(spheres, height, width)

    def judge(result: Array) -> Verdict:
        # At the rim of a sphere or a shadow, any rounding can change what a ray meets.
        wrong = float(np.mean(~(np.abs(result - image) < 2e-3)))
        return Verdict(f"{wrong:.2%} of the pixels differ", wrong <= 0.002, np.array_equal(result, image))

    return Task("ray_tracer", (height, width), [np.int32(len(spheres)), spheres, unwritten(height, width)], judge)


def hash_table(gpu: bool) -> Task:
    """Empties a table, fills half by linear probing, and looks up as many keys, of which half are there.

    A slot is a key above its value, and 0 if it is empty.
    """
    bits, random = 25 if gpu else 23, np.random.default_rng(1)
    n = 2 ** (bits - 1)
    keys = random.choice(2**32 - 1, 2 * n, replace=False) + 1
    values, asked = random.integers(1, 2**32, n), random.integers(0, 2 * n, n)
    expected = np.where(asked < n, values[asked % n], 0)

    def judge(result: Array) -> Verdict:
        wrong = int(np.sum(result != expected))
        return Verdict(f"{wrong} values differ", not wrong, not wrong)

    arrays = [aligned(array, np.uint32) for array in (keys[:n], values, keys[asked], np.ones(n))]
    return Task("hash_table", (n,), [np.int32(bits), aligned(np.ones(2 * n), np.uint64), *arrays], judge)


def stencil_3d(gpu: bool) -> Task:
    """A step of the heat equation on seven points. The faces keep their values."""
    shape = (512,) * 3 if gpu else (256,) * 3
    grid = uniform(1, -1, 1, shape)
    expected, inner, low, high = grid.copy(), slice(1, -1), slice(0, -2), slice(2, None)
    around = grid[low, inner, inner] + grid[high, inner, inner] + grid[inner, low, inner] + grid[inner, high, inner]
    around = around + grid[inner, inner, low] + grid[inner, inner, high]
    expected[inner, inner, inner] = 0.4 * grid[inner, inner, inner] + 0.1 * around
    return Task("stencil_3d", shape, [grid, unwritten(*shape)], judge_floats(expected, equal_to(expected)))


def softmax(gpu: bool) -> Task:
    """Along rows of 1,024. The order of its sum is free, so a result is exact if it is within 16 ulp."""
    shape = (65536 if gpu else 4096, 1024)
    scores = uniform(1, -8, 8, shape)
    powers = np.exp((scores - scores.max(axis=1, keepdims=True)).astype(np.float64))
    expected = powers / powers.sum(axis=1, keepdims=True)

    def judge(result: Array) -> Verdict:
        error = ulp_error(result, expected)
        return Verdict(f"off by {error:.0f} ulp", error <= 256, error <= 16)

    return Task("softmax", shape, [scores, unwritten(*shape)], judge)


PROGRAMS: dict[str, Callable[[bool], Task]] = {
    make.__name__: make for make in (nbody, spmv, ray_tracer, hash_table, stencil_3d, softmax)
}
