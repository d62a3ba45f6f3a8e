"""Draws the Mandelbrot set with mandelbrot.mlir: python demo.py PICTURE.png"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SOURCE = Path(__file__).resolve().with_name("mandelbrot.mlir")
HEIGHT, WIDTH, LIMIT = 2048, 3072, 512
LEFT, TOP, PITCH = -2.4, 1.15, 2.3 / HEIGHT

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


def count_steps() -> NDArray[np.int32]:
    """Runs the kernel on the fastest device. kern-run prints that device and the time."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["kern-run", str(SOURCE), "--kernel", "mandelbrot", "--extent", f"{HEIGHT},{WIDTH}", "--time"]
        arguments = [f"f32={LEFT}", f"f32={TOP}", f"f32={PITCH}", f"si32={LIMIT}", f"si32[{HEIGHT},{WIDTH}]:counts.npy"]
        if status := subprocess.run(command + arguments, cwd=folder, stderr=subprocess.STDOUT).returncode:
            sys.exit(f"kern-run failed with status {status}")
        return np.asarray(np.load(Path(folder, "counts.npy")))


def paint(counts: NDArray[np.int32]) -> Image.Image:
    """Gives a picture of half the size, which smooths the edge of the set."""
    scale, stops = np.log1p(np.arange(LIMIT + 1)), np.log1p(list(PALETTE))
    colours = np.stack([np.interp(scale, stops, channel) for channel in zip(*PALETTE.values(), strict=True)], axis=1)
    colours[LIMIT] = 0
    return Image.fromarray(colours.astype(np.uint8)[counts]).reduce(2)


def main(path: Path) -> None:
    print(f"The Mandelbrot set at {WIDTH} x {HEIGHT} points, with up to {LIMIT} steps each", flush=True)
    picture = paint(count_steps())
    try:
        picture.save(path, "PNG")
    except OSError as error:
        sys.exit(f"cannot write {path}: {error.strerror or error}")
    print(f"Saved {path}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python demo.py PICTURE.png")
    main(Path(sys.argv[1]))
