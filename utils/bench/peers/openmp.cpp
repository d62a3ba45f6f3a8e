// The workloads in C++ with OpenMP. Loops that compilers vectorize are left to them. The others are written on vectors
// of one register, with SLEEF for math, and take only lengths that are multiples of 128.

#include "vectors.h"

#ifdef HAVE_SLEEF
#include <sleef.h>
#endif

using namespace vectors;

namespace {

#if defined(__AVX512F__)
#define SLEEF(name, ulp) Sleef_##name##f16_##ulp##avx512f
#elif defined(__AVX2__)
#define SLEEF(name, ulp) Sleef_##name##f8_##ulp##avx2
#elif defined(__AVX__)
#define SLEEF(name, ulp) Sleef_##name##f8_##ulp
#else
#define SLEEF(name, ulp) Sleef_##name##f4_##ulp
#endif

#ifdef HAVE_SLEEF
Floats sin(Floats x) { return SLEEF(sin, u35)(x); }
Floats log(Floats x) { return SLEEF(log, u35)(x); }
Floats exp(Floats x) { return SLEEF(exp, u10)(x); } // It has no u35 form.
#else
Floats sin(Floats x) { return eachLane(x, sinf); }
Floats log(Floats x) { return eachLane(x, logf); }
Floats exp(Floats x) { return eachLane(x, expf); }
#endif

/// N(d), given exp(-d^2 / 2).
Floats normalCdf(Floats d, Floats bell) {
  Floats t = 1.0f / (1.0f + 0.2316419f * abs(d));
  Floats series =
      t * (0.319381530f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  Floats tail = 0.3989422804f * bell * series;
  return d > 0 ? 1.0f - tail : tail;
}

} // namespace

extern "C" {

void saxpy(int n, float a, const float *__restrict x, float *__restrict y) {
#pragma omp parallel for simd schedule(simd : static)
  for (int i = 0; i < n; ++i)
    y[i] = a * x[i] + y[i];
}

void wave(int n, float *out) {
  // Large arguments cost more, so the threads take turns.
#pragma omp parallel for schedule(static, 1024)
  for (int i = 0; i < n; i += kLanes)
    store(out + i, sin(0.1f * countFrom(i)));
}

void mandelbrot(int height, int width, float left, float top, float pitch, int limit, int *counts) {
#pragma omp parallel for schedule(dynamic, 2)
  for (int row = 0; row < height; ++row) {
    float im = top - row * pitch;
    // Two registers at once, since each step waits for the one before.
    for (int column = 0; column < width; column += 2 * kLanes) {
      Floats re[2], x[2] = {}, y[2] = {};
      Ints steps[2] = {}, inside[2] = {~Ints{}, ~Ints{}};
      for (int k = 0; k < 2; ++k)
        re[k] = left + countFrom(column + k * kLanes) * pitch;
      for (int step = 0; step < limit && any(inside[0] | inside[1]); ++step)
        for (int k = 0; k < 2; ++k) {
          Floats xx = x[k] * x[k], yy = y[k] * y[k];
          inside[k] &= xx + yy <= 4.0f;
          steps[k] -= inside[k];
          y[k] = (x[k] + x[k]) * y[k] + im;
          x[k] = xx - yy + re[k];
        }
      for (int k = 0; k < 2; ++k)
        store(counts + row * width + column + k * kLanes, steps[k]);
    }
  }
}

void black_scholes(int n, float rate, float volatility, const float *spots, const float *strikes, const float *terms,
                   float *calls) {
  // A call spills every vector register. So each stage runs over a block, where the calls are independent and overlap.
  constexpr int kBlock = 8;
#pragma omp parallel for schedule(static)
  for (int first = 0; first < n; first += kBlock * kLanes) {
    Floats d1[kBlock], d2[kBlock], bell1[kBlock], bell2[kBlock], discount[kBlock];
    for (int k = 0, i = first; k < kBlock; ++k, i += kLanes)
      d1[k] = log(load(spots + i) / load(strikes + i));
    for (int k = 0, i = first; k < kBlock; ++k, i += kLanes) {
      Floats years = load(terms + i), spread = volatility * sqrt(years);
      d1[k] = (d1[k] + (rate + 0.5f * (volatility * volatility)) * years) / spread;
      d2[k] = d1[k] - spread;
    }
    for (int k = 0, i = first; k < kBlock; ++k, i += kLanes) {
      bell1[k] = exp(-0.5f * (d1[k] * d1[k]));
      bell2[k] = exp(-0.5f * (d2[k] * d2[k]));
      discount[k] = exp(-rate * load(terms + i));
    }
    for (int k = 0, i = first; k < kBlock; ++k, i += kLanes)
      store(calls + i, load(spots + i) * normalCdf(d1[k], bell1[k]) -
                           load(strikes + i) * discount[k] * normalCdf(d2[k], bell2[k]));
  }
}

void stencil(int height, int width, const float *__restrict grid, float *__restrict out) {
#pragma omp parallel for schedule(static)
  for (int i = 1; i < height - 1; ++i) {
    const float *row = grid + long{i} * width;
    float *result = out + long{i} * width;
#pragma omp simd
    for (long j = 1; j < width - 1; ++j)
      result[j] = 0.2f * (row[j] + row[j - width] + row[j + width] + row[j - 1] + row[j + 1]);
  }
}

void probe(int n, const float *x, float *exps, float *logs) {
  for (int i = 0; i < n; i += kLanes) {
    store(exps + i, exp(-load(x + i)));
    store(logs + i, log(load(x + i)));
  }
}
}
