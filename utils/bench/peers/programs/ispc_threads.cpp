// Runs the functions of kernels.ispc on OpenMP's threads.

#include "../split.h"
#include "kernels.ispc.h"

extern "C" {

void nbody(int n, const ispc::Body *bodies, float *accelerations) {
  split(ispc::nbody_range, 0, n, n, bodies, accelerations);
}

void spmv(int rows, const int *starts, const int *columns, const float *values, const float *x, float *y) {
  split(ispc::spmv_range, 0, rows, starts, columns, values, x, y);
}

void ray_tracer(int height, int width, int count, const ispc::Sphere *spheres, float *image) {
#pragma omp parallel for schedule(dynamic, 2)
  for (int row = 0; row < height; ++row)
    ispc::ray_tracer_row(row, height, width, count, spheres, image);
}

void hash_table(int n, int bits, uint64_t *slots, const uint32_t *keys, const uint32_t *values, const uint32_t *queries,
                uint32_t *found) {
  split(ispc::clear_range, 0, 1 << bits, slots);
  split(ispc::insert_range, 0, n, bits, slots, keys, values);
  split(ispc::look_up_range, 0, n, bits, slots, queries, found);
}

void stencil_3d(int depth, int height, int width, const float *grid, float *out) {
#pragma omp parallel for schedule(static)
  for (int first = 0; first < depth; first += 8)
    ispc::stencil_3d_range(first, std::min(first + 8, depth), depth, height, width, grid, out);
}

void softmax(int rows, int width, const float *scores, float *out) {
  split(ispc::softmax_range, 0, rows, width, scores, out);
}
}
