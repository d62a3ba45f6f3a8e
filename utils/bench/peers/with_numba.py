"""The workloads in Numba. Every constant is cast, since a plain one would widen the arithmetic to float64."""

import math
from typing import Any

import numba
from numba import float32, int32, prange

from workloads import Array


def saxpy(n: int, a: float, x: Array, y: Array) -> None:
    for i in prange(n):
        y[i] = a * x[i] + y[i]


def wave(n: int, out: Array) -> None:
    for i in prange(n):
        out[i] = math.sin(float32(0.1) * float32(int32(i)))


def mandelbrot(height: int, width: int, left: float, top: float, pitch: float, limit: int, counts: Array) -> None:
    for turn in prange(height):
        # Each thread gets one run of turns. A step that is prime to the height spreads the costly rows among them.
        row = turn * 257 % height
        im = top - float32(row) * pitch
        for column in range(width):
            re = left + float32(column) * pitch
            x = y = float32(0)
            steps = 0
            while steps < limit and x * x + y * y <= float32(4):
                x, y = x * x - y * y + re, (x + x) * y + im
                steps += 1
            counts[row, column] = steps


def _normal_cdf(d: float) -> Any:
    t = float32(1) / (float32(1) + float32(0.2316419) * abs(d))
    inner = float32(1.781477937) + t * (float32(-1.821255978) + t * float32(1.330274429))
    series = t * (float32(0.319381530) + t * (float32(-0.356563782) + t * inner))
    tail = float32(0.3989422804) * math.exp(float32(-0.5) * (d * d)) * series
    return float32(1) - tail if d > 0 else tail


normal_cdf = numba.njit(_normal_cdf, inline="always")


def black_scholes(
    n: int, rate: float, volatility: float, spots: Array, strikes: Array, terms: Array, calls: Array
) -> None:
    for i in prange(n):
        spot, strike, years = spots[i], strikes[i], terms[i]
        spread = volatility * math.sqrt(years)
        d1 = (math.log(spot / strike) + (rate + float32(0.5) * (volatility * volatility)) * years) / spread
        calls[i] = spot * normal_cdf(d1) - strike * math.exp(-rate * years) * normal_cdf(d1 - spread)


def stencil(height: int, width: int, grid: Array, out: Array) -> None:
    for i in prange(1, height - 1):
        # Slices keep every index from 0 up, so Numba adds no code for negative ones.
        north, row, south, result = grid[i - 1, 1:], grid[i], grid[i + 1, 1:], out[i, 1:]
        centre, east = row[1:], row[2:]
        for j in range(width - 2):
            result[j] = float32(0.2) * (centre[j] + north[j] + south[j] + row[j] + east[j])


def probe(n: int, x: Array, exps: Array, logs: Array) -> None:
    for i in prange(n):
        exps[i] = math.exp(-x[i])
        logs[i] = math.log(x[i])
