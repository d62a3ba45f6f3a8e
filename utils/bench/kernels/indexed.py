"""The index kernels in Python. Each does what the .mlir kernel of its name does, operation for operation."""

import math

import kern


@kern.kernel
def saxpy(i, a, x, y):
    y[i] = a * x[i] + y[i]


@kern.kernel
def wave(i, out):
    out[i] = math.sin(kern.f32(0.1) * i)


def escape_time(re, im, limit):
    x = y = kern.typeof(re)(0)
    steps = kern.typeof(limit)(0)
    while steps < limit:
        xx, yy = x * x, y * y
        if xx + yy > 4:
            break
        x, y = xx - yy + re, (x + x) * y + im
        steps += 1
    return steps


@kern.kernel
def mandelbrot(index, left, top, pitch, limit, counts):
    row, column = index
    counts[row, column] = escape_time(left + column * pitch, top - row * pitch, limit)


def normal_cdf(d):
    """Formula 26.2.17 of Abramowitz and Stegun."""
    t = 1.0 / (1.0 + 0.2316419 * abs(d))
    series = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = 0.3989422804 * math.exp(-0.5 * (d * d)) * series
    return 1.0 - tail if d > 0.0 else tail


@kern.kernel
def black_scholes(i, rate, volatility, spots, strikes, terms, calls):
    spot, strike, years = spots[i], strikes[i], terms[i]
    spread = volatility * math.sqrt(years)
    d1 = (math.log(spot / strike) + (rate + 0.5 * (volatility * volatility)) * years) / spread
    d2 = d1 - spread
    present = strike * math.exp(-rate * years)
    calls[i] = spot * normal_cdf(d1) - present * normal_cdf(d2)


def mean_around(grid, i, j):
    return 0.2 * (grid[i, j] + grid[i - 1, j] + grid[i + 1, j] + grid[i, j - 1] + grid[i, j + 1])


@kern.kernel
def stencil(index, grid, out):
    i, j = index
    height, width = grid.shape
    if 0 < i < height - 1 and 0 < j < width - 1:
        out[i, j] = mean_around(grid, i, j)


@kern.kernel
def stencil_interior(index, grid, out):
    i, j = index[0] + 1, index[1] + 1
    out[i, j] = mean_around(grid, i, j)


@kern.kernel
def gather(i, x, indices, y):
    y[i] = x[indices[i]]
