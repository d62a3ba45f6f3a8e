/* The launch of saxpy from C, through the runtime's API. Each function returns null, or why it failed. */

#include "kern-c/runtime.h"

static kern_stream *stream;
static kern_module *module;

const char *load(const char *name, const void *bytes, size_t size) {
  kern_device *device = NULL;
  kern_artifact *artifact = NULL;
  bool failed = kern_device_find(name, &device) || kern_device_default_stream(device, &stream) ||
                kern_artifact_open(bytes, size, &artifact) || kern_module_load(device, artifact, &module);
  kern_artifact_destroy(artifact);
  return failed ? kern_last_error() : NULL;
}

/* `x` and `y` are addresses on the device. */
const char *saxpy(int count, int64_t n, void *x, void *y) {
  const kern_argument arguments[] = {
      {KERN_ARGUMENT_FLOAT, {.f64 = 2}},
      {KERN_ARGUMENT_VIEW, {.view = {.address = x, .extents = &n, .rank = 1, .scalar = KERN_F32}}},
      {KERN_ARGUMENT_VIEW, {.view = {.address = y, .extents = &n, .rank = 1, .scalar = KERN_F32}}},
  };
  for (int launch = 0; launch < count; ++launch)
    if (kern_launch(stream, module, 0, &n, 1, arguments, 3))
      return kern_last_error();
  return kern_stream_synchronize(stream) ? kern_last_error() : NULL;
}
