// Vectors of one register, for the peers that are vectorized by hand.
#pragma once

#include <cmath>
#include <cstring>
#include <immintrin.h>

namespace vectors {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int __attribute__((vector_size(4 * kLanes)));

inline Floats load(const float *address) {
  Floats values;
  std::memcpy(&values, address, sizeof values);
  return values;
}

template <typename Vector>
void store(void *address, Vector values) {
  std::memcpy(address, &values, sizeof values);
}

inline Floats countFrom(int first) {
  Ints lanes;
  for (int lane = 0; lane < kLanes; ++lane)
    lanes[lane] = lane;
  return __builtin_convertvector(first + lanes, Floats);
}

inline bool any(Ints mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask));
#elif defined(__AVX__)
  return _mm256_movemask_ps(__m256(mask));
#else
  return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

template <typename Function>
Floats eachLane(Floats x, Function function) {
  for (int lane = 0; lane < kLanes; ++lane)
    x[lane] = function(x[lane]);
  return x;
}

inline Floats abs(Floats x) { return Floats(Ints(x) & 0x7fffffff); }

inline Floats sqrt(Floats x) {
#if defined(__AVX512F__)
  return _mm512_sqrt_ps(x);
#elif defined(__AVX__)
  return _mm256_sqrt_ps(x);
#else
  return eachLane(x, sqrtf);
#endif
}

} // namespace vectors
