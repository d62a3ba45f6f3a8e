// The programs in C++ with OpenMP, vectorized by hand. With FAST they also reorder a sum and refine hardware estimates.
// Each constant that says how much is done at once is the best of a sweep on Zen 5.

#include "../vectors.h"
#include "scene.h"

#include <algorithm>
#include <cstdint>

using namespace vectors;

namespace {

/// How many elements ahead a stream is prefetched.
constexpr int kPrefetched = 1024;

Floats inverseRoot(Floats x) {
#if FAST && defined(__AVX__)
#ifdef __AVX512F__
  Floats estimate = _mm512_rsqrt14_ps(x);
#else
  Floats estimate = _mm256_rsqrt_ps(x);
#endif
  return (-0.5f * estimate) * (x * estimate * estimate - 3.0f);
#else
  return 1.0f / sqrt(x);
#endif
}

void stream(float *address, Floats values) { __builtin_nontemporal_store(values, reinterpret_cast<Floats *>(address)); }

/// For x <= 0, within 2 ulp.
Floats expOfNegative(Floats x) {
  x = __builtin_elementwise_max(x, Floats{} - 87.0f);
  Floats shifted = x * 1.44269504f + 12582912.0f, k = shifted - 12582912.0f;
  Floats r = (x - k * 0.693359375f) + k * 2.12194440e-4f;
  Floats series = (((1.38146e-3f * r + 8.36871e-3f) * r + 4.166839e-2f) * r + 1.6666521e-1f) * r + 4.9999994e-1f;
  series = (series * r + 1.0f) * r + 1.0f;
  return Floats(Ints(series) + (Ints(shifted) << 23));
}

struct Vector {
  Floats x, y, z;
};

Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
Vector operator*(Vector a, Floats b) { return {a.x * b, a.y * b, a.z * b}; }
Floats dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
Vector splat(float x, float y, float z) { return {x - Floats{}, y - Floats{}, z - Floats{}}; }

/// A packet of rays is this many registers.
constexpr int kRays = 4;

/// Calls `hit(k, distance, lanes)` for each register with rays that meet the sphere.
template <typename Hit>
[[gnu::always_inline]] inline void intersect(const Sphere &sphere, const Vector *origin, const Vector *direction,
                                             const Ints *alive, Hit hit) {
  Floats along[kRays], square[kRays];
  Ints meets[kRays], some{};
  for (int k = 0; k < kRays; ++k) {
    Vector offset = splat(sphere.x, sphere.y, sphere.z) - origin[k];
    along[k] = dot(offset, direction[k]);
    square[k] = along[k] * along[k] - (dot(offset, offset) - sphere.radius * sphere.radius);
    some |= meets[k] = alive[k] & (square[k] > 0.0f);
  }
  if (!any(some))
    return;
  for (int k = 0; k < kRays; ++k) {
    Floats distance = along[k] - sqrt(square[k]);
    hit(k, distance, meets[k] & (distance > NEAR));
  }
}

bool anyOf(const Ints *masks) {
  Ints some{};
  for (int k = 0; k < kRays; ++k)
    some |= masks[k];
  return any(some);
}

Floats gather(const float *table, Ints index) {
#if defined(__AVX512F__)
  return _mm512_i32gather_ps(__m512i(index), table, 4);
#elif defined(__AVX2__)
  return _mm256_i32gather_ps(table, __m256i(index), 4);
#else
  Floats values;
  for (int lane = 0; lane < kLanes; ++lane)
    values[lane] = table[index[lane]];
  return values;
#endif
}

void trace(int count, const Sphere *spheres, Vector *direction, float *pixels) {
  const Vector light = splat(LIGHT_X, LIGHT_Y, LIGHT_Z);
  Vector origin[kRays] = {}, toLight[kRays];
  Floats total[kRays] = {}, weight[kRays];
  Ints alive[kRays];
  for (int k = 0; k < kRays; ++k)
    weight[k] = Floats{} + 1.0f, alive[k] = ~Ints{}, toLight[k] = light;

  for (int bounce = 0; bounce < BOUNCES && anyOf(alive); ++bounce) {
    Floats nearest[kRays], facing[kRays], albedo[kRays], mirror[kRays];
    Ints which[kRays] = {}, lit[kRays];
    std::fill_n(nearest, kRays, Floats{} + FAR);
    for (int s = 0; s < count; ++s)
      intersect(spheres[s], origin, direction, alive, [&](int k, Floats distance, Ints lanes) {
        lanes &= distance < nearest[k];
        nearest[k] = lanes ? distance : nearest[k];
        which[k] = lanes ? Ints{} + s : which[k];
      });
    for (int k = 0; k < kRays; ++k) {
      total[k] = (alive[k] & (nearest[k] == FAR)) ? total[k] + weight[k] * SKY : total[k];
      alive[k] &= nearest[k] < FAR;
    }
    if (!anyOf(alive))
      break;
    for (int k = 0; k < kRays; ++k) {
      auto field = [&](int position) { return gather(&spheres->x + position, which[k] * 6); };
      origin[k] = origin[k] + direction[k] * nearest[k];
      Vector normal = (origin[k] - Vector{field(0), field(1), field(2)}) * (1.0f / field(3));
      albedo[k] = field(4), mirror[k] = field(5);
      facing[k] = dot(normal, light);
      lit[k] = alive[k] & (facing[k] > 0.0f);
      direction[k] = direction[k] - normal * (2.0f * dot(direction[k], normal));
    }
    for (int s = 0; s < count && anyOf(lit); ++s)
      intersect(spheres[s], origin, toLight, lit, [&](int k, Floats, Ints lanes) { lit[k] &= ~lanes; });
    for (int k = 0; k < kRays; ++k) {
      Floats shade = albedo[k] * (AMBIENT + (lit[k] ? facing[k] : Floats{}));
      total[k] = alive[k] ? total[k] + weight[k] * shade : total[k];
      weight[k] *= mirror[k];
      alive[k] &= mirror[k] > 0.0f;
    }
  }
  for (int k = 0; k < kRays; ++k)
    store(pixels + k * kLanes, total[k]);
}

} // namespace

extern "C" {

void nbody(int n, const Body *bodies, float *accelerations) {
  constexpr int kAtOnce = 4;
#pragma omp parallel for schedule(dynamic, 4)
  for (int first = 0; first < n; first += kAtOnce * kLanes) {
    Vector own[kAtOnce], sum[kAtOnce] = {};
    for (int k = 0; k < kAtOnce; ++k) {
      auto field = [&](int position) {
        return gather(&bodies[first + k * kLanes].x + position, __builtin_convertvector(countFrom(0), Ints) * 4);
      };
      own[k] = {field(0), field(1), field(2)};
    }
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < kAtOnce; ++k) {
        Vector d = splat(bodies[j].x, bodies[j].y, bodies[j].z) - own[k];
        Floats square = FAST ? d.x * d.x + SOFTENING + d.y * d.y + d.z * d.z : dot(d, d) + SOFTENING;
        Floats inverse = inverseRoot(square);
        sum[k] = sum[k] + d * (bodies[j].mass * inverse * (inverse * inverse));
      }
    for (int k = 0; k < kAtOnce; ++k)
      for (int lane = 0; lane < kLanes; ++lane) {
        float *result = accelerations + 3 * (first + k * kLanes + lane);
        result[0] = sum[k].x[lane], result[1] = sum[k].y[lane], result[2] = sum[k].z[lane];
      }
  }
}

void spmv(int rows, const int *starts, const int *columns, const float *values, const float *x, float *y) {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < rows; ++row) {
    long k = starts[row], end = starts[row + 1];
    __builtin_prefetch(values + k + kPrefetched);
    __builtin_prefetch(columns + k + kPrefetched);
    // Gathers along a row are slower, and so is unrolling: the rows are short.
    float sum = 0;
#pragma nounroll
    for (; k < end; ++k)
      sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}

void ray_tracer(int height, int width, int count, const Sphere *spheres, float *image) {
  float pitch = 1.0f / height;
#pragma omp parallel for schedule(dynamic, 2)
  for (int row = 0; row < height; ++row)
    for (int column = 0; column < width; column += kRays * kLanes) {
      Vector direction[kRays];
      for (int k = 0; k < kRays; ++k) {
        Vector aim = splat(0, (height / 2 - row) * pitch, 1);
        aim.x = countFrom(column + k * kLanes - width / 2) * pitch;
        direction[k] = aim * inverseRoot(dot(aim, aim));
      }
      trace(count, spheres, direction, image + long{row} * width + column);
    }
}

void hash_table(int n, int bits, uint64_t *slots, const uint32_t *keys, const uint32_t *values, const uint32_t *queries,
                uint32_t *found) {
  constexpr int kAhead = 32;
  const uint32_t last = (1U << bits) - 1;
  auto home = [bits](uint32_t key) { return key * HASH_FACTOR >> (32 - bits); };
  auto prefetchProbes = [&](uint32_t key) {
    __builtin_prefetch(slots + home(key), 1);
    __builtin_prefetch(slots + home(key) + 4, 1);
  };
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (uint32_t slot = 0; slot <= last; slot += kLanes / 2)
      stream(reinterpret_cast<float *>(slots + slot), Floats{});
    _mm_sfence();
#pragma omp barrier
#pragma omp for schedule(static)
    for (int i = 0; i < n; ++i) {
      prefetchProbes(keys[std::min(i + kAhead, n - 1)]);
      uint64_t entry = uint64_t{keys[i]} << 32 | values[i];
      for (uint32_t slot = home(keys[i]);; slot = (slot + 1) & last) {
        uint64_t empty = 0;
        if (__atomic_load_n(slots + slot, __ATOMIC_RELAXED) == 0 &&
            __atomic_compare_exchange_n(slots + slot, &empty, entry, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
          break;
      }
    }
#pragma omp for schedule(static)
    for (int i = 0; i < n; ++i) {
      prefetchProbes(queries[std::min(i + kAhead, n - 1)]);
      uint32_t slot = home(queries[i]);
      while (slots[slot] != 0 && slots[slot] >> 32 != queries[i])
        slot = (slot + 1) & last;
      found[i] = static_cast<uint32_t>(slots[slot]);
    }
  }
}

void stencil_3d(int depth, int height, int width, const float *grid, float *out) {
  // Three planes fit the second level of cache, so blocking gains nothing.
  const long plane = long{height} * width;
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < depth; ++i)
      for (int j = 0; j < height; ++j) {
        const float *row = grid + i * plane + j * width;
        bool isFace = i == 0 || i == depth - 1 || j == 0 || j == height - 1;
        for (int k = 0; k < width; k += kLanes) {
          const float *at = row + k;
          Floats result = load(at);
          if (!isFace) {
            Floats around =
                load(at - plane) + load(at + plane) + load(at - width) + load(at + width) + load(at - 1) + load(at + 1);
            Floats column = countFrom(k);
            result = ((column > 0.0f) & (column < width - 1.0f)) ? 0.4f * result + 0.1f * around : result;
          }
          __builtin_prefetch(at + plane + kPrefetched);
          stream(out + (at - grid), result);
        }
      }
    _mm_sfence();
  }
}

void softmax(int rows, int width, const float *scores, float *out) {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < rows; ++row) {
    const float *x = scores + long{row} * width;
    float *y = out + long{row} * width;
    Floats most[2] = {load(x), load(x)}, sum[2] = {};
    for (int k = 0; k < width; k += 2 * kLanes)
      for (int half = 0; half < 2; ++half) {
        Floats next = load(x + k + half * kLanes);
        most[half] = next > most[half] ? next : most[half];
      }
    float top = __builtin_reduce_max(most[0] > most[1] ? most[0] : most[1]);
    for (int k = 0; k < width; k += 2 * kLanes)
      for (int half = 0; half < 2; ++half) {
        __builtin_prefetch(x + width + k + half * kLanes);
        Floats power = expOfNegative(load(x + k + half * kLanes) - top);
        store(y + k + half * kLanes, power);
        sum[half] += power;
      }
    Floats both = sum[0] + sum[1];
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int lane = 0; lane < kLanes; ++lane)
      total += both[lane];
    float scale = 1.0f / total;
    for (int k = 0; k < width; k += kLanes)
      store(y + k, load(y + k) * scale);
  }
}
}
