"""The programs of program_workloads.py, written plainly: nothing here is blocked, prefetched or vectorized by hand.

A function with a program's name takes `kernel`, which adds the run's options to one, and then the peers' arguments. It
gives a call of the program.
"""

import math
from typing import TypeAlias

import kern
from kern import f32, u32, u64
from kern.linalg import dot, vec
from program_workloads import AMBIENT, BOUNCES, FAR, HASH_FACTOR, LIGHT, NEAR, SKY, SOFTENING

Vector: TypeAlias = vec(3, f32)  # type: ignore[valid-type]


@kern.struct
class Body:
    place: Vector
    mass: f32


@kern.kernel
def attract(i, bodies, accelerations):
    own, total = bodies[i].place, Vector(0, 0, 0)
    for body in bodies:
        d = body.place - own
        inverse = 1 / math.sqrt(dot(d, d) + SOFTENING)
        total += d * (body.mass * inverse * (inverse * inverse))
    accelerations[i] = total


def nbody(kernel, n, bodies, accelerations):
    bodies, accelerations = bodies.view(Body.dtype).reshape(n), accelerations.view(Vector.dtype).reshape(n)
    return lambda: kernel(attract)[n](bodies, accelerations)


@kern.kernel
def multiply(row, starts, columns, values, x, y):
    total = 0.0
    for k in range(starts[row], starts[row + 1]):
        total += values[k] * x[columns[k]]
    y[row] = total


def spmv(kernel, rows, *arrays):
    return lambda: kernel(multiply)[rows](*arrays)


@kern.struct
class Sphere:
    centre: Vector
    radius: f32
    albedo: f32
    mirror: f32

    def distance_from(self, origin, direction):
        offset = self.centre - origin
        along = dot(offset, direction)
        square = along * along - (dot(offset, offset) - self.radius * self.radius)
        if square <= 0:
            return FAR
        distance = along - math.sqrt(square)
        return distance if distance > NEAR else FAR


def trace(spheres, direction):
    origin, light = Vector(0, 0, 0), Vector(*LIGHT)
    total, weight = f32(0), f32(1)
    for _ in range(BOUNCES):
        nearest, which = f32(FAR), 0
        for number, sphere in enumerate(spheres):
            distance = sphere.distance_from(origin, direction)
            if distance < nearest:
                nearest, which = distance, number
        if nearest == FAR:
            return total + weight * SKY
        sphere = spheres[which]
        origin += direction * nearest
        normal = (origin - sphere.centre) * (1 / sphere.radius)
        facing = dot(normal, light)
        if facing <= 0 or any(other.distance_from(origin, light) < FAR for other in spheres):
            facing = 0.0
        total += weight * (sphere.albedo * (AMBIENT + facing))
        if sphere.mirror == 0:
            break
        weight *= sphere.mirror
        direction -= normal * (2 * dot(direction, normal))
    return total


@kern.kernel
def render(index, spheres, image):
    (row, column), (height, width) = index, image.shape
    pitch = 1 / f32(height)
    aim = Vector((column - width // 2) * pitch, (height // 2 - row) * pitch, 1)
    image[index] = trace(spheres, aim * (1 / math.sqrt(dot(aim, aim))))


def ray_tracer(kernel, height, width, count, spheres, image):
    spheres = spheres.view(Sphere.dtype).reshape(int(count))
    return lambda: kernel(render)[height, width](spheres, image)


def probe(key, step, bits):
    return ((key * HASH_FACTOR >> (32 - bits)) + u32(step)) & ((u32(1) << bits) - 1)


@kern.kernel
def clear(i, slots):
    slots[i] = 0


@kern.kernel
def insert(i, bits, slots, keys, values):
    entry = u64(keys[i]) << 32 | values[i]
    for step in range(len(slots)):
        if kern.atomic.compare_exchange(slots, probe(keys[i], step, bits), 0, entry) == 0:
            return
    raise RuntimeError("the table is full")


@kern.kernel
def look_up(i, bits, slots, queries, found):
    key, entry = queries[i], u64(0)
    for step in range(len(slots)):
        entry = slots[probe(key, step, bits)]
        if entry == 0 or u32(entry >> 32) == key:
            break
    found[i] = u32(entry)


def hash_table(kernel, n, bits, slots, keys, values, queries, found):
    def run():
        kernel(clear)[len(slots)](slots)
        kernel(insert)[n](bits, slots, keys, values)
        kernel(look_up)[n](bits, slots, queries, found)

    return run


@kern.kernel
def relax(index, grid, out):
    (i, j, k), (depth, height, width) = index, grid.shape
    value = grid[index]
    if 0 < i < depth - 1 and 0 < j < height - 1 and 0 < k < width - 1:
        around = grid[i - 1, j, k] + grid[i + 1, j, k] + grid[i, j - 1, k] + grid[i, j + 1, k]
        value = 0.4 * value + 0.1 * (around + grid[i, j, k - 1] + grid[i, j, k + 1])
    out[index] = value


def stencil_3d(kernel, depth, height, width, grid, out):
    return lambda: kernel(relax)[depth, height, width](grid, out)


@kern.group_kernel
def normalize(scores, out):
    x, y = scores[kern.group_id()], out[kern.group_id()]
    first, step = kern.thread_id(), kern.group_size()
    most, total = f32(-math.inf), f32(0)
    for k in range(first, len(x), step):
        most = max(most, x[k])
    most = kern.group.reduce(most, kern.max)
    for k in range(first, len(x), step):
        y[k] = math.exp(x[k] - most)
        total += y[k]
    scale = 1 / kern.group.reduce(total, kern.add)
    for k in range(first, len(x), step):
        y[k] *= scale


def softmax(kernel, rows, width, scores, out):
    device = kern.device()
    size = device.warp_size if device.kind == "cpu" else 128
    return lambda: kernel(normalize)[rows, size](scores, out)
