/* Usage: ahead [DEVICE]
 *
 * Runs kernels that kern_add_kernels compiled for several targets when this program was built. */
#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100 };

static void check(kern_status status) {
  if (status != KERN_OK) {
    fprintf(stderr, "ahead: %s\n", kern_last_error());
    exit(1);
  }
}

int main(int argc, char **argv) {
  kern_device *device = NULL;
  kern_stream *stream = NULL;
  kern_module *module = NULL;
  kern_buffer *buffer = NULL;
  check(kern_device_find(argc > 1 ? argv[1] : NULL, &device));
  check(kern_device_default_stream(device, &stream));
  check(kernels_load(device, &module));

  /* One buffer holds both vectors and the total. */
  check(kern_buffer_create(device, (2 * COUNT + 1) * sizeof(float), &buffer));
  float *x = kern_buffer_address(buffer);
  float *y = x + COUNT;
  float *total = y + COUNT;

  float host[COUNT];
  for (int i = 0; i < COUNT; ++i)
    host[i] = (float)i;
  const float one = 1;
  check(kern_copy_to_device(stream, x, host, sizeof(host)));
  check(kern_fill(stream, y, &one, sizeof(one), COUNT));

  check(kernels_saxpy_f32(stream, module, COUNT, 2, x, COUNT, y, COUNT));
  check(kernels_sum_of_squares(stream, module, y, COUNT, total));

  float result = 0;
  check(kern_copy_to_host(stream, &result, total, sizeof(result)));
  printf("%s: the squares of the first %d odd numbers add up to %.0f\n", kern_device_describe(device)->kind, COUNT,
         result);

  kern_buffer_destroy(buffer);
  kern_module_destroy(module);
  return 0;
}
