// The algorithms of kernels/groups.py in OpenCL C. The build defines the group's ROWS and COLUMNS, the INDEX type, and
// the kernel that is wanted. `n` is the side of a matrix.

#define KERNEL kernel __attribute__((reqd_work_group_size(COLUMNS, ROWS, 1))) void
#define SUM_ITEMS 16
#define HISTOGRAM_ITEMS 64
#define BINS 256

#ifdef WANT_matmul
KERNEL matmul(global const float *restrict a, global const float *restrict b, global float *restrict out, int n) {
  local float left[COLUMNS][COLUMNS], right[COLUMNS][COLUMNS];
  INDEX y = get_local_id(1), x = get_local_id(0), row = get_global_id(1), column = get_global_id(0);
  float total = 0;
  for (INDEX start = 0; start < n; start += COLUMNS) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < COLUMNS; ++k)
      total = fma(left[y][k], right[k][x], total);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = total;
}
#endif

#ifdef WANT_transpose
KERNEL transpose(global const float *restrict a, global float *restrict out, int n) {
  local float square[COLUMNS][COLUMNS + 1];
  INDEX y = get_local_id(1), x = get_local_id(0), top = get_group_id(1) * COLUMNS, left = get_group_id(0) * COLUMNS;
#pragma unroll
  for (int k = 0; k < COLUMNS; k += ROWS)
    square[y + k][x] = a[(top + y + k) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int k = 0; k < COLUMNS; k += ROWS)
    out[(left + y + k) * n + top + x] = square[x][y + k];
}
#endif

static inline float thread_sum(global const float *restrict a) {
  INDEX first = get_group_id(0) * (COLUMNS * SUM_ITEMS) + get_local_id(0);
  float total = a[first];
#pragma unroll
  for (int k = 1; k < SUM_ITEMS; ++k)
    total += a[first + k * COLUMNS];
  return total;
}

#ifdef WANT_tree_sum
KERNEL tree_sum(global const float *restrict a, global float *restrict out, int n) {
  local float sums[COLUMNS];
  INDEX t = get_local_id(0);
  sums[t] = thread_sum(a);
  for (INDEX step = COLUMNS / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < step)
      sums[t] += sums[t + step];
  }
  if (t == 0)
    out[get_group_id(0)] = sums[0];
}
#endif

#ifdef WANT_group_sum
KERNEL group_sum(global const float *restrict a, global float *restrict out, int n) {
  float total = work_group_reduce_add(thread_sum(a));
  if (get_local_id(0) == 0)
    out[get_group_id(0)] = total;
}
#endif

#ifdef WANT_histogram
KERNEL histogram(global const uchar *restrict a, global uint *restrict out, int n) {
  local uint counts[BINS];
  INDEX t = get_local_id(0), first = get_group_id(0) * (COLUMNS * HISTOGRAM_ITEMS) + t;
  for (INDEX k = t; k < BINS; k += COLUMNS)
    counts[k] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < HISTOGRAM_ITEMS; ++k)
    atomic_inc(&counts[a[first + k * COLUMNS]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (INDEX k = t; k < BINS; k += COLUMNS)
    atomic_add(&out[k], counts[k]);
}
#endif
