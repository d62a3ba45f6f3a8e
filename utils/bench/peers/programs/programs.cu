// The programs in CUDA, on the default stream. Each takes the size of a block, and then what the CPU's peers take, with
// device addresses. `finish` waits, and returns null or why something failed.

#include "scene.h"

#include <cstdint>
#include <cub/block/block_reduce.cuh>
#include <cuda_runtime.h>

namespace {

using Entry = unsigned long long;

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ int globalId() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void attract(int n, const float4 *__restrict__ bodies, float3 *__restrict__ accelerations) {
  int i = globalId();
  float3 own = {bodies[i].x, bodies[i].y, bodies[i].z}, sum = {};
#pragma unroll 8
  for (int j = 0; j < n; ++j) {
    float4 other = bodies[j];
    float3 d = float3{other.x, other.y, other.z} - own;
    float inverse = 1.0f / sqrtf(dot(d, d) + SOFTENING);
    sum = sum + d * (other.w * inverse * (inverse * inverse));
  }
  accelerations[i] = sum;
}

__global__ void multiply(const int *__restrict__ starts, const int *__restrict__ columns,
                         const float *__restrict__ values, const float *__restrict__ x, float *__restrict__ y) {
  int row = globalId();
  float sum = 0;
  for (int k = starts[row], end = starts[row + 1]; k < end; ++k)
    sum += values[k] * x[columns[k]];
  y[row] = sum;
}

__device__ float distanceTo(const Sphere &sphere, float3 origin, float3 direction) {
  float3 offset = float3{sphere.x, sphere.y, sphere.z} - origin;
  float along = dot(offset, direction), square = along * along - (dot(offset, offset) - sphere.radius * sphere.radius);
  if (square <= 0)
    return FAR;
  float distance = along - sqrtf(square);
  return distance > NEAR ? distance : FAR;
}

__global__ void render(int height, int width, int count, const Sphere *__restrict__ spheres,
                       float *__restrict__ image) {
  int row = blockIdx.y, column = globalId();
  float pitch = 1.0f / height, total = 0, weight = 1;
  float3 aim = {(column - width / 2) * pitch, (height / 2 - row) * pitch, 1}, light = {LIGHT_X, LIGHT_Y, LIGHT_Z};
  float3 origin = {}, direction = aim * (1.0f / sqrtf(dot(aim, aim)));
  for (int bounce = 0; bounce < BOUNCES; ++bounce) {
    float nearest = FAR;
    int which = 0;
    for (int s = 0; s < count; ++s)
      if (float distance = distanceTo(spheres[s], origin, direction); distance < nearest)
        nearest = distance, which = s;
    if (nearest == FAR) {
      total += weight * SKY;
      break;
    }
    Sphere sphere = spheres[which];
    origin = origin + direction * nearest;
    float3 normal = (origin - float3{sphere.x, sphere.y, sphere.z}) * (1.0f / sphere.radius);
    float facing = fmaxf(dot(normal, light), 0);
    for (int s = 0; s < count && facing > 0; ++s)
      facing = distanceTo(spheres[s], origin, light) < FAR ? 0 : facing;
    total += weight * (sphere.albedo * (AMBIENT + facing));
    if (sphere.mirror == 0)
      break;
    weight *= sphere.mirror;
    direction = direction - normal * (2.0f * dot(direction, normal));
  }
  image[row * width + column] = total;
}

__device__ uint32_t home(uint32_t key, int bits) { return key * HASH_FACTOR >> (32 - bits); }

__global__ void insert(int bits, Entry *slots, const uint32_t *__restrict__ keys, const uint32_t *__restrict__ values) {
  int i = globalId();
  Entry entry = Entry{keys[i]} << 32 | values[i];
  for (uint32_t slot = home(keys[i], bits); atomicCAS(slots + slot, 0, entry) != 0;)
    slot = (slot + 1) & ((1U << bits) - 1);
}

__global__ void lookUp(int bits, const Entry *__restrict__ slots, const uint32_t *__restrict__ queries,
                       uint32_t *__restrict__ found) {
  uint32_t key = queries[globalId()], slot = home(key, bits);
  while (slots[slot] != 0 && slots[slot] >> 32 != key)
    slot = (slot + 1) & ((1U << bits) - 1);
  found[globalId()] = static_cast<uint32_t>(slots[slot]);
}

__global__ void relax(int depth, int height, int width, const float *__restrict__ grid, float *__restrict__ out) {
  int i = blockIdx.z, j = blockIdx.y, k = globalId(), plane = height * width, at = i * plane + j * width + k;
  float result = grid[at];
  if (i > 0 && i < depth - 1 && j > 0 && j < height - 1 && k > 0 && k < width - 1)
    result = 0.4f * result + 0.1f * (grid[at - plane] + grid[at + plane] + grid[at - width] + grid[at + width] +
                                     grid[at - 1] + grid[at + 1]);
  out[at] = result;
}

template <int Size>
__global__ void __launch_bounds__(Size)
    normalize(int width, const float *__restrict__ scores, float *__restrict__ out) {
  __shared__ float top, scale;
  const float *x = scores + blockIdx.x * width;
  float *y = out + blockIdx.x * width, most = -INFINITY, sum = 0;
  for (int k = threadIdx.x; k < width; k += Size)
    most = fmaxf(most, x[k]);
  most = cub::BlockReduce<float, Size>().Reduce(most, [](float a, float b) { return fmaxf(a, b); });
  if (threadIdx.x == 0)
    top = most;
  __syncthreads();
  for (int k = threadIdx.x; k < width; k += Size)
    sum += y[k] = expf(x[k] - top);
  sum = cub::BlockReduce<float, Size>().Sum(sum);
  if (threadIdx.x == 0)
    scale = 1.0f / sum;
  __syncthreads();
  for (int k = threadIdx.x; k < width; k += Size)
    y[k] *= scale;
}

} // namespace

extern "C" {

void nbody(int block, int n, const float4 *bodies, float3 *accelerations) {
  attract<<<n / block, block>>>(n, bodies, accelerations);
}

void spmv(int block, int rows, const int *starts, const int *columns, const float *values, const float *x, float *y) {
  multiply<<<rows / block, block>>>(starts, columns, values, x, y);
}

void ray_tracer(int block, int height, int width, int count, const Sphere *spheres, float *image) {
  render<<<dim3(width / block, height), block>>>(height, width, count, spheres, image);
}

void hash_table(int block, int n, int bits, Entry *slots, const uint32_t *keys, const uint32_t *values,
                const uint32_t *queries, uint32_t *found) {
  cudaMemsetAsync(slots, 0, sizeof(Entry) << bits);
  insert<<<n / block, block>>>(bits, slots, keys, values);
  lookUp<<<n / block, block>>>(bits, slots, queries, found);
}

void stencil_3d(int block, int depth, int height, int width, const float *grid, float *out) {
  relax<<<dim3(width / block, height, depth), block>>>(depth, height, width, grid, out);
}

void softmax(int block, int rows, int width, const float *scores, float *out) {
  auto *kernel = block == 64 ? normalize<64> : block == 128 ? normalize<128> : normalize<256>;
  kernel<<<rows, block>>>(width, scores, out);
}

const char *finish() {
  cudaDeviceSynchronize();
  cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
}
