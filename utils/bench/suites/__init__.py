"""One module for each suite. Each has the NAMES of its benchmarks, and a `run` that yields their results."""
