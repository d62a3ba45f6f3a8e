// saxpy, Mandelbrot and the tiled matrix product, as in portable.comp. The build defines the group's ROWS and COLUMNS,
// the ITEMS of one thread, FUSES, the INDEX type, and the kernel that is wanted. The groups cover the work exactly.

#pragma OPENCL FP_CONTRACT OFF
#define KERNEL kernel __attribute__((reqd_work_group_size(COLUMNS, ROWS, 1))) void

#ifdef WANT_saxpy
#if ITEMS == 4
typedef float4 Items;
#else
typedef float Items;
#endif

KERNEL saxpy(float a, global const Items *restrict x, global Items *restrict y) {
  INDEX i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}
#endif

#ifdef WANT_mandelbrot
KERNEL mandelbrot(float left, float top, float pitch, int limit, global int *restrict counts) {
  INDEX row = get_global_id(1), column = get_global_id(0), width = get_global_size(0);
  float re = left + column * pitch, im = top - row * pitch, x = 0, y = 0;
  int steps = 0;
  for (; steps < limit; ++steps) {
    float xx = x * x, yy = y * y;
    if (xx + yy > 4)
      break;
    y = (x + x) * y + im;
    x = xx - yy + re;
  }
  counts[row * width + column] = steps;
}
#endif

#ifdef WANT_matmul
KERNEL matmul(global const float *restrict a, global const float *restrict b, global float *restrict out) {
  local float left[COLUMNS][COLUMNS], right[COLUMNS][COLUMNS];
  INDEX y = get_local_id(1), x = get_local_id(0), row = get_global_id(1), column = get_global_id(0);
  INDEX n = get_global_size(0);
  float total = 0;
  for (INDEX start = 0; start < n; start += COLUMNS) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < COLUMNS; ++k)
      total = FUSES ? fma(left[y][k], right[k][x], total) : left[y][k] * right[k][x] + total;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = total;
}
#endif
