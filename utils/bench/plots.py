"""Draws results for the docs."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from harness import BenchmarkError, Result


def draw_speedups(results: Sequence[Result], title: str, path: Path) -> None:
    """A group of bars for each work, and a bar for each size. A result's name is those two words."""
    if not all(result.peer for result in results):
        raise BenchmarkError("the plot compares kern with its peers, and this run has none")
    works, sizes = ([*dict.fromkeys(result.name.split()[k] for result in results)] for k in range(2))
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(sizes)
    for k, size in enumerate(sizes):
        own = [result for result in results if result.name.split()[1] == size]
        places = [works.index(result.name.split()[0]) + (k + 0.5) * width - 0.4 for result in own]
        color = matplotlib.colormaps["Blues"]((k + 2) / (len(sizes) + 2))
        bars = axes.bar(places, [1 / result.ratio for result in own], width, label=size, color=color)
        axes.bar_label(bars, fmt="%.1f", fontsize=7)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(works)), works)
    axes.set_ylabel("The fastest peer's time over kern's")
    axes.set_title(title, fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="Elements", frameon=False, ncols=len(sizes), loc="upper left")
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "kern"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
