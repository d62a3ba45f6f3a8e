"""Data-parallel kernels for CPUs and GPUs."""
