/* Launches a program over arrays of one axis from C, through the runtime's API. Each function returns null, or why it
 * failed. */

#include "kern-c/runtime.h"

enum { kMostArrays = 4 };

const char *load(const char *name, const void *bytes, size_t size, const char *program, kern_stream **stream,
                 kern_module **module, size_t *entry) {
  kern_device *device = NULL;
  kern_artifact *artifact = NULL;
  bool failed = kern_device_find(name, &device) || kern_device_default_stream(device, stream) ||
                kern_artifact_open(bytes, size, &artifact) || kern_artifact_find(artifact, program, entry) ||
                kern_module_load(device, artifact, module);
  kern_artifact_destroy(artifact);
  return failed ? kern_last_error() : NULL;
}

const char *repeat(kern_stream *stream, kern_module *module, size_t entry, size_t count, void **addresses,
                   const int64_t *lengths, const int *scalars, int repeats) {
  kern_argument arguments[kMostArrays];
  for (size_t k = 0; k < count; ++k)
    arguments[k] = (kern_argument){
        KERN_ARGUMENT_VIEW,
        {.view = {.address = addresses[k], .extents = &lengths[k], .rank = 1, .scalar = (kern_scalar)scalars[k]}}};
  for (int launch = 0; launch < repeats; ++launch)
    if (kern_launch(stream, module, entry, NULL, 0, arguments, count))
      return kern_last_error();
  return kern_stream_synchronize(stream) ? kern_last_error() : NULL;
}
