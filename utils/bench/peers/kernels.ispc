// The workloads in ISPC. Each function does a range of elements or of rows; ispc_threads.cpp shares the ranges out.

export void saxpy_range(uniform int begin, uniform int end, uniform float a, const uniform float x[],
                        uniform float y[]) {
  foreach (i = begin ... end)
    y[i] = a * x[i] + y[i];
}

export void wave_range(uniform int begin, uniform int end, uniform float out[]) {
  foreach (i = begin ... end)
    out[i] = sin(0.1f * i);
}

static inline int escapeTime(float re, float im, uniform int limit) {
  float x = 0, y = 0;
  int steps;
  for (steps = 0; steps < limit; ++steps) {
    float xx = x * x, yy = y * y;
    if (xx + yy > 4)
      break;
    float nextY = (x + x) * y + im;
    // No lane reads x or y once it has left, so they need no blend.
    unmasked {
      x = xx - yy + re;
      y = nextY;
    }
  }
  return steps;
}

export void mandelbrot_range(uniform int begin, uniform int end, uniform int width, uniform float left,
                             uniform float top, uniform float pitch, uniform int limit, uniform int counts[]) {
  for (uniform int row = begin; row < end; ++row)
    foreach (column = 0 ... width)
      counts[row * width + column] = escapeTime(left + column * pitch, top - row * pitch, limit);
}

static inline float normalCdf(float d) {
  float t = 1.0f / (1.0f + 0.2316419f * abs(d));
  float series =
      t * (0.319381530f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  float tail = 0.3989422804f * exp(-0.5f * (d * d)) * series;
  return select(d > 0, 1.0f - tail, tail);
}

export void black_scholes_range(uniform int begin, uniform int end, uniform float rate, uniform float volatility,
                                const uniform float spots[], const uniform float strikes[],
                                const uniform float terms[], uniform float calls[]) {
  foreach (i = begin ... end) {
    float spot = spots[i], strike = strikes[i], years = terms[i];
    float spread = volatility * sqrt(years);
    float d1 = (log(spot / strike) + (rate + 0.5f * (volatility * volatility)) * years) / spread;
    calls[i] = spot * normalCdf(d1) - strike * exp(-rate * years) * normalCdf(d1 - spread);
  }
}

export void stencil_range(uniform int begin, uniform int end, uniform int width, const uniform float grid[],
                          uniform float out[]) {
  for (uniform int i = begin; i < end; ++i) {
    const uniform float *uniform row = grid + i * width;
    foreach (j = 1 ... width - 1)
      out[i * width + j] = 0.2f * (row[j] + row[j - width] + row[j + width] + row[j - 1] + row[j + 1]);
  }
}

export void probe_range(uniform int begin, uniform int end, const uniform float x[], uniform float exps[],
                        uniform float logs[]) {
  foreach (i = begin ... end) {
    exps[i] = exp(-x[i]);
    logs[i] = log(x[i]);
  }
}
