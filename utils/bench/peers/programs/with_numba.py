"""The programs in Numba, but for the hash table: Numba has no atomics on the CPU.

Indices are unsigned where they come from data, so that Numba adds no code for negative ones.
"""

import math
from typing import Any

import numba
import numpy as np
from numba import float32, prange, uint32

from program_workloads import AMBIENT, BOUNCES, FAR, LIGHT, NEAR, SKY, SOFTENING
from workloads import Array

BLOCK = 256


def nbody(n: int, bodies: Array, accelerations: Array) -> None:
    # With the block as the inner loop, LLVM vectorizes without reordering a sum.
    for block in prange(n // BLOCK):
        own = np.ascontiguousarray(bodies[block * BLOCK : (block + 1) * BLOCK].T)
        x, y, z = own[0], own[1], own[2]
        ax, ay, az = np.zeros(BLOCK, float32), np.zeros(BLOCK, float32), np.zeros(BLOCK, float32)
        for j in range(n):
            bx, by, bz, mass = bodies[j, 0], bodies[j, 1], bodies[j, 2], bodies[j, 3]
            for i in range(BLOCK):
                dx, dy, dz = bx - x[i], by - y[i], bz - z[i]
                inverse = float32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + float32(SOFTENING))
                pull = mass * inverse * (inverse * inverse)
                ax[i] += dx * pull
                ay[i] += dy * pull
                az[i] += dz * pull
        for i in range(BLOCK):
            accelerations[block * BLOCK + i] = ax[i], ay[i], az[i]


def spmv(rows: int, starts: Array, columns: Array, values: Array, x: Array, y: Array) -> None:
    for row in prange(rows):
        total = float32(0)
        for k in range(uint32(starts[row]), uint32(starts[row + 1])):
            total += values[k] * x[uint32(columns[k])]
        y[row] = total


def _distance_to(spheres: Array, s: int, origin: Any, direction: Any) -> Any:
    x, y, z = spheres[s, 0] - origin[0], spheres[s, 1] - origin[1], spheres[s, 2] - origin[2]
    along = x * direction[0] + y * direction[1] + z * direction[2]
    square = along * along - (x * x + y * y + z * z - spheres[s, 3] * spheres[s, 3])
    if square <= 0:
        return float32(FAR)
    distance = along - math.sqrt(square)
    return distance if distance > float32(NEAR) else float32(FAR)


distance_to = numba.njit(_distance_to, inline="always")


def ray_tracer(height: int, width: int, count: int, spheres: Array, image: Array) -> None:
    pitch, light = float32(1) / float32(height), (float32(LIGHT[0]), float32(LIGHT[1]), float32(LIGHT[2]))
    for turn in prange(height):
        row = np.int64(turn * 257 % height)
        for column in range(width):
            dx, dy = float32(column - width // 2) * pitch, float32(height // 2 - row) * pitch
            dz = float32(1) / math.sqrt(dx * dx + dy * dy + float32(1))
            dx, dy = dx * dz, dy * dz
            x = y = z = total = float32(0)
            weight = float32(1)
            for _ in range(BOUNCES):
                nearest, which = float32(FAR), 0
                for s in range(count):
                    distance = distance_to(spheres, s, (x, y, z), (dx, dy, dz))
                    if distance < nearest:
                        nearest, which = distance, s
                if nearest == float32(FAR):
                    total += weight * float32(SKY)
                    break
                sphere = spheres[which]
                x, y, z, scale = x + dx * nearest, y + dy * nearest, z + dz * nearest, float32(1) / sphere[3]
                nx, ny, nz = (x - sphere[0]) * scale, (y - sphere[1]) * scale, (z - sphere[2]) * scale
                facing = max(nx * light[0] + ny * light[1] + nz * light[2], float32(0))
                for s in range(count if facing > 0 else 0):
                    if distance_to(spheres, s, (x, y, z), light) < float32(FAR):
                        facing = float32(0)
                        break
                total += weight * (sphere[4] * (float32(AMBIENT) + facing))
                if sphere[5] == 0:
                    break
                weight *= sphere[5]
                twice = float32(2) * (dx * nx + dy * ny + dz * nz)
                dx, dy, dz = dx - nx * twice, dy - ny * twice, dz - nz * twice
            image[row, column] = total


def stencil_3d(depth: int, height: int, width: int, grid: Array, out: Array) -> None:
    for i in prange(depth):
        for j in range(height):
            row, result = grid[i, j], out[i, j]
            if i == 0 or i == depth - 1 or j == 0 or j == height - 1:
                for k in range(width):
                    result[k] = row[k]
                continue
            result[0], result[width - 1] = row[0], row[width - 1]
            front, back, north, south = grid[i - 1, j, 1:], grid[i + 1, j, 1:], grid[i, j - 1, 1:], grid[i, j + 1, 1:]
            centre, east, inner = row[1:], row[2:], result[1:]
            for k in range(width - 2):
                around = front[k] + back[k] + north[k] + south[k] + row[k] + east[k]
                inner[k] = float32(0.4) * centre[k] + float32(0.1) * around


def softmax(rows: int, width: int, scores: Array, out: Array) -> None:
    for row in prange(rows):
        x, y = scores[row], out[row]
        top, total = x[0], float32(0)
        for k in range(width):
            top = max(top, x[k])
        for k in range(width):
            y[k] = math.exp(x[k] - top)
            total += y[k]
        scale = float32(1) / total
        for k in range(width):
            y[k] *= scale
