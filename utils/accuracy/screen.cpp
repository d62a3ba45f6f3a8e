// Finds the worst of many f32 results, by SLEEF's f64 functions. The macro FUNCTION names one, as in SLEEF(sin, u10).
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <immintrin.h>
#include <sleef.h>

#ifdef __AVX512F__
#define SLEEF(name, bound) Sleef_##name##d8_##bound##avx512f
constexpr int kLanes = 8;
#else
#define SLEEF(name, bound) Sleef_##name##d4_##bound##avx2
constexpr int kLanes = 4;
#endif

using Doubles = double __attribute__((vector_size(8 * kLanes)));
using Longs = int64_t __attribute__((vector_size(8 * kLanes)));
using Floats = float __attribute__((vector_size(4 * kLanes)));

static Doubles load(const float *address) {
  Floats values;
  std::memcpy(&values, address, sizeof values);
  return __builtin_convertvector(values, Doubles);
}

static Doubles abs(Doubles x) { return __builtin_elementwise_abs(x); }
static Doubles rsqrt(Doubles x) { return 1 / __builtin_elementwise_sqrt(x); }

/// Writes the error of each result in ulp, as `ulp_errors` of samples.py counts it. `count` is a multiple of 8.
extern "C" void screen(const float *arguments, const float *results, float *errors, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    Doubles x = load(arguments + i);
    Doubles got = load(results + i);
    Doubles exact = FUNCTION(x);
    Doubles rounded = __builtin_convertvector(__builtin_convertvector(exact, Floats), Doubles);
    Doubles least = x < 0 ? LEAST_BELOW_ZERO : Doubles() + FLT_MIN;
    auto power = Doubles(Longs(__builtin_elementwise_max(abs(rounded), least)) & (int64_t{0x7FF} << 52));
    Doubles error = abs(got - exact) / (power * FLT_EPSILON);
    Longs isSame = (Longs(got) == Longs(rounded)) | ((got != got) & (rounded != rounded));
    Longs isOrdinary = (abs(rounded) < INFINITY) & (exact != 0) & (got == got);
    Doubles special = isSame ? 0 : Doubles() + INFINITY;
    error = isOrdinary ? error : special;
    Floats narrow = __builtin_convertvector(error, Floats);
    std::memcpy(errors + i, &narrow, sizeof narrow);
  }
}
