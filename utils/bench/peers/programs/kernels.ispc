// The programs in ISPC. Each function does a range of items or of rows; ispc_threads.cpp shares the ranges out.

#include "scene.h"

typedef float<3> Vector;

static inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static inline Vector vector(float x, float y, float z) {
  Vector result = {x, y, z};
  return result;
}

static inline float inverseRoot(float x) { return FAST ? rsqrt(x) : 1.0f / sqrt(x); }

export void nbody_range(uniform int begin, uniform int end, uniform int n, const uniform Body bodies[],
                        uniform float accelerations[]) {
  foreach (i = begin ... end) {
    Vector own = vector(bodies[i].x, bodies[i].y, bodies[i].z), sum = 0;
    for (uniform int j = 0; j < n; ++j) {
      Vector d = vector(bodies[j].x, bodies[j].y, bodies[j].z) - own;
      float inverse = inverseRoot(dot(d, d) + SOFTENING);
      sum += d * (bodies[j].mass * inverse * (inverse * inverse));
    }
    for (uniform int axis = 0; axis < 3; ++axis)
      accelerations[3 * i + axis] = sum[axis];
  }
}

export void spmv_range(uniform int begin, uniform int end, const uniform int starts[], const uniform int columns[],
                       const uniform float values[], const uniform float x[], uniform float y[]) {
  for (uniform int row = begin; row < end; ++row) {
    prefetch_l1(values + starts[row] + 1024);
    prefetch_l1(columns + starts[row] + 1024);
    float sum = 0;
    foreach (k = starts[row] ... starts[row + 1])
      sum += values[k] * x[columns[k]];
    y[row] = reduce_add(sum);
  }
}

static inline float distanceTo(const uniform Sphere &sphere, Vector origin, Vector direction) {
  Vector offset = vector(sphere.x, sphere.y, sphere.z) - origin;
  float along = dot(offset, direction);
  float square = along * along - (dot(offset, offset) - sphere.radius * sphere.radius);
  if (!any(square > 0))
    return FAR;
  float distance = along - sqrt(square);
  return select(and(square > 0, distance > NEAR), distance, FAR);
}

static inline float trace(uniform int count, const uniform Sphere spheres[], Vector direction) {
  const Vector light = vector(LIGHT_X, LIGHT_Y, LIGHT_Z);
  Vector origin = 0;
  float total = 0, weight = 1;
  for (uniform int bounce = 0; bounce < BOUNCES; ++bounce) {
    float nearest = FAR;
    int which = 0;
    for (uniform int s = 0; s < count; ++s) {
      float distance = distanceTo(spheres[s], origin, direction);
      which = select(distance < nearest, s, which);
      nearest = min(distance, nearest);
    }
    if (nearest == FAR) {
      total += weight * SKY;
      break;
    }
    Sphere sphere = spheres[which];
    origin += direction * nearest;
    Vector normal = (origin - vector(sphere.x, sphere.y, sphere.z)) * (1.0f / sphere.radius);
    float facing = max(dot(normal, light), 0.0f);
    if (facing > 0)
      for (uniform int s = 0; s < count && any(facing > 0); ++s)
        facing = select(distanceTo(spheres[s], origin, light) < FAR, 0.0f, facing);
    total += weight * (sphere.albedo * (AMBIENT + facing));
    if (sphere.mirror == 0)
      break;
    weight *= sphere.mirror;
    direction -= normal * (2.0f * dot(direction, normal));
  }
  return total;
}

export void ray_tracer_row(uniform int row, uniform int height, uniform int width, uniform int count,
                           const uniform Sphere spheres[], uniform float image[]) {
  uniform float pitch = 1.0f / height;
  foreach (column = 0 ... width) {
    Vector aim = vector((column - width / 2) * pitch, (height / 2 - row) * pitch, 1);
    image[row * width + column] = trace(count, spheres, aim * inverseRoot(dot(aim, aim)));
  }
}

static inline uint32 home(uint32 key, uniform int bits) { return key * HASH_FACTOR >> (32 - bits); }

export void clear_range(uniform int begin, uniform int end, uniform uint64 slots[]) {
  for (uniform int slot = begin; slot < end; slot += programCount)
    streaming_store(slots + slot, (varying uint64)0);
  memory_barrier();
}

export void insert_range(uniform int begin, uniform int end, uniform int bits, uniform uint64 slots[],
                         const uniform uint32 keys[], const uniform uint32 values[]) {
  foreach (i = begin ... end) {
    prefetch_l1(slots + home(keys[min(i + 2 * programCount, end - 1)], bits));
    uint64 entry = (uint64)keys[i] << 32 | values[i];
    uint32 slot = home(keys[i], bits);
    while (atomic_compare_exchange_global(slots + slot, (varying uint64)0, entry) != 0)
      slot = (slot + 1) & ((1 << bits) - 1);
  }
}

export void look_up_range(uniform int begin, uniform int end, uniform int bits, const uniform uint64 slots[],
                          const uniform uint32 queries[], uniform uint32 found[]) {
  foreach (i = begin ... end) {
    prefetch_l1(slots + home(queries[min(i + 2 * programCount, end - 1)], bits));
    uint32 key = queries[i];
    uint32 slot = home(key, bits);
    uint64 entry = slots[slot];
    while (and(entry != 0, (uint32)(entry >> 32) != key)) {
      slot = (slot + 1) & ((1 << bits) - 1);
      entry = slots[slot];
    }
    found[i] = (uint32)entry;
  }
}

export void stencil_3d_range(uniform int begin, uniform int end, uniform int depth, uniform int height,
                             uniform int width, const uniform float grid[], uniform float out[]) {
  uniform int plane = height * width;
  for (uniform int i = begin; i < end; ++i)
    for (uniform int j = 0; j < height; ++j) {
      const uniform float *uniform row = grid + i * plane + j * width;
      uniform bool isFace = i == 0 || i == depth - 1 || j == 0 || j == height - 1;
      for (uniform int first = 0; first < width; first += programCount) {
        int k = first + programIndex;
        prefetch_l1(row + plane + first + 1024);
        float result = row[k];
        if (!isFace) {
          float around = row[k - plane] + row[k + plane] + row[k - width] + row[k + width] + row[k - 1] + row[k + 1];
          result = select(and(k > 0, k < width - 1), 0.4f * result + 0.1f * around, result);
        }
        streaming_store(out + i * plane + j * width + first, result);
      }
    }
  memory_barrier();
}

export void softmax_range(uniform int begin, uniform int end, uniform int width, const uniform float scores[],
                          uniform float out[]) {
  for (uniform int row = begin; row < end; ++row) {
    const uniform float *uniform x = scores + row * width;
    uniform float *uniform y = out + row * width;
    float most = x[0], sum = 0;
    foreach (k = 0 ... width)
      most = max(most, x[k]);
    uniform float top = reduce_max(most);
    foreach (k = 0 ... width) {
      prefetch_l1(x + width + extract(k, 0));
      float power = exp(x[k] - top);
      y[k] = power;
      sum += power;
    }
    uniform float scale = 1.0f / reduce_add(sum);
    foreach (k = 0 ... width)
      y[k] *= scale;
  }
}
