"""Draws the Mandelbrot set on the fastest device: python demo.py PICTURE.png"""

import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import kern

HEIGHT, WIDTH, LIMIT = 2048, 3072, 512
LEFT, TOP, PITCH = kern.f32(-2.4), kern.f32(1.15), kern.f32(2.3 / HEIGHT)


def escape_time(re, im):
    """The steps of z = z^2 + c that it takes to leave the circle of radius 2."""
    x = y = 0.0
    steps = kern.i32(0)
    while steps < LIMIT and x * x + y * y <= 4:
        x, y = x * x - y * y + re, 2 * x * y + im
        steps += 1
    return steps


@kern.kernel
def mandelbrot(index, counts):
    row, column = index
    counts[row, column] = escape_time(LEFT + column * PITCH, TOP - row * PITCH)


def count_steps() -> NDArray[np.int32]:
    device = kern.device()
    counts = device.empty((HEIGHT, WIDTH), kern.i32)
    for what in ("Compiled and ran", "Ran again"):
        start = time.perf_counter()
        mandelbrot[HEIGHT, WIDTH](counts)
        device.synchronize()
        print(f"{what} on {device.id} ({device.name}) in {(time.perf_counter() - start) * 1e3:.1f} ms")
    return counts.numpy()


# Colours at some counts. Between them they blend on a logarithmic scale, as most points leave within a few steps.
PALETTE = {
    1: (4, 6, 30),
    6: (8, 20, 80),
    14: (25, 90, 190),
    30: (200, 235, 255),
    60: (255, 190, 40),
    150: (190, 50, 20),
    LIMIT: (255, 240, 200),
}


def paint(counts: NDArray[np.int32]) -> Image.Image:
    """Gives a picture of half the size, which smooths the edge of the set."""
    scale, stops = np.log1p(np.arange(LIMIT + 1)), np.log1p(list(PALETTE))
    colours = np.stack([np.interp(scale, stops, channel) for channel in zip(*PALETTE.values(), strict=True)], axis=1)
    colours[LIMIT] = 0
    return Image.fromarray(colours.astype(np.uint8)[counts]).reduce(2)


def main(path: Path) -> None:
    print(f"The Mandelbrot set at {WIDTH} x {HEIGHT} points, with up to {LIMIT} steps each", flush=True)
    try:
        paint(count_steps()).save(path, "PNG")
    except kern.Error as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"cannot write {path}: {error.strerror or error}")
    print(f"Saved {path}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python demo.py PICTURE.png")
    main(Path(sys.argv[1]))
