// Runs the functions of kernels.ispc on OpenMP's threads.

#include "kernels.ispc.h"
#include "split.h"

extern "C" {

void saxpy(int n, float a, const float *x, float *y) { split(ispc::saxpy_range, 0, n, a, x, y); }

void wave(int n, float *out) { split(ispc::wave_range, 0, n, out); }

void mandelbrot(int height, int width, float left, float top, float pitch, int limit, int *counts) {
#pragma omp parallel for schedule(dynamic, 2)
  for (int row = 0; row < height; ++row)
    ispc::mandelbrot_range(row, row + 1, width, left, top, pitch, limit, counts);
}

void black_scholes(int n, float rate, float volatility, const float *spots, const float *strikes, const float *terms,
                   float *calls) {
  split(ispc::black_scholes_range, 0, n, rate, volatility, spots, strikes, terms, calls);
}

void stencil(int height, int width, const float *grid, float *out) {
  split(ispc::stencil_range, 1, height - 1, width, grid, out);
}

void probe(int n, const float *x, float *exps, float *logs) { split(ispc::probe_range, 0, n, x, exps, logs); }
}
