#version 460
// saxpy, Mandelbrot and the tiled matrix product, as in portable.cl. The build defines the group's ROWS and COLUMNS,
// the ITEMS of one thread, FUSES, and the kernel that is wanted. The groups cover the work exactly.

#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = COLUMNS, local_size_y = ROWS) in;

#ifdef WANT_saxpy
#if ITEMS == 4
#define Items vec4
#else
#define Items float
#endif

layout(push_constant) uniform Numbers { float a; };
layout(binding = 0) restrict readonly buffer X { Items x[]; };
layout(binding = 1) restrict buffer Y { Items y[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  precise Items sum = a * x[i] + y[i];
  y[i] = sum;
}
#endif

#ifdef WANT_mandelbrot
layout(push_constant) uniform Numbers { float left, top, pitch; int limit; };
layout(binding = 0) restrict writeonly buffer Counts { int counts[]; };

void main() {
  int row = int(gl_GlobalInvocationID.y), column = int(gl_GlobalInvocationID.x);
  precise float re = left + column * pitch, im = top - row * pitch, x = 0, y = 0;
  int steps = 0;
  for (; steps < limit; ++steps) {
    precise float xx = x * x, yy = y * y, norm = xx + yy;
    if (norm > 4)
      break;
    y = (x + x) * y + im;
    x = xx - yy + re;
  }
  counts[row * gl_NumWorkGroups.x * COLUMNS + column] = steps;
}
#endif

#ifdef WANT_matmul
layout(binding = 0) restrict readonly buffer A { float a[]; };
layout(binding = 1) restrict readonly buffer B { float b[]; };
layout(binding = 2) restrict writeonly buffer Product { float product[]; };
shared float left[COLUMNS][COLUMNS], right[COLUMNS][COLUMNS];

void main() {
  uint y = gl_LocalInvocationID.y, x = gl_LocalInvocationID.x;
  uint row = gl_GlobalInvocationID.y, column = gl_GlobalInvocationID.x, n = gl_NumWorkGroups.x * COLUMNS;
  precise float total = 0;
  for (uint start = 0; start < n; start += COLUMNS) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier();
    [[unroll]] for (int k = 0; k < COLUMNS; ++k)
      total = FUSES != 0 ? fma(left[y][k], right[k][x], total) : left[y][k] * right[k][x] + total;
    barrier();
  }
  product[row * n + column] = total;
}
#endif
