"""kern's side of the benchmarks."""
