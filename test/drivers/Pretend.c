/* Makes a real OpenCL device, and the machine, look as the environment says. It is a layer of the OpenCL loader, and is
 * preloaded for `glob`.
 *
 *   PRETEND_0x1234=N    clGetDeviceInfo gives the number N for that name, or the text if it starts with a letter
 *   PRETEND_GROUP=N     a kernel's groups may have N threads
 *   PRETEND_SOURCE=TEXT every program has this source
 *   PRETEND_LATE=N      writing to a buffer of N bytes fails, as where memory is found at first use
 *   PRETEND_ROOT=FOLDER `glob` looks below this folder */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch own;

static cl_int answer(const void *bytes, size_t size, size_t room, void *value, size_t *needed) {
  if (needed)
    *needed = size;
  if (value)
    memcpy(value, bytes, size < room ? size : room);
  return CL_SUCCESS;
}

static size_t setting(const char *name) { return getenv(name) ? strtoull(getenv(name), NULL, 0) : 0; }

static cl_int describeDevice(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *needed) {
  char key[32];
  snprintf(key, sizeof(key), "PRETEND_%#x", name);
  const char *text = getenv(key);
  if (!text)
    return next->clGetDeviceInfo(device, name, room, value, needed);
  size_t number = setting(key);
  return isalpha(*text) ? answer(text, strlen(text) + 1, room, value, needed)
                        : answer(&number, sizeof(number), room, value, needed);
}

static cl_int describeKernel(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room,
                             void *value, size_t *needed) {
  size_t most = setting("PRETEND_GROUP");
  if (most != 0 && name == CL_KERNEL_WORK_GROUP_SIZE)
    return answer(&most, sizeof(most), room, value, needed);
  return next->clGetKernelWorkGroupInfo(kernel, device, name, room, value, needed);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                     const size_t *threads, const size_t *group, cl_uint count, const cl_event *before,
                     cl_event *event) {
  size_t most = setting("PRETEND_GROUP");
  if (most != 0 && group[0] * group[1] * group[2] > most)
    return CL_INVALID_WORK_GROUP_SIZE;
  return next->clEnqueueNDRangeKernel(queue, kernel, rank, offset, threads, group, count, before, event);
}

static cl_program create(cl_context context, cl_uint count, const char **texts, const size_t *sizes, cl_int *result) {
  const char *text = getenv("PRETEND_SOURCE");
  return text ? next->clCreateProgramWithSource(context, 1, &text, NULL, result)
              : next->clCreateProgramWithSource(context, count, texts, sizes, result);
}

static cl_int writeBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                          const void *source, cl_uint count, const cl_event *before, cl_event *event) {
  size_t whole = 0;
  next->clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(whole), &whole, NULL);
  if (whole == setting("PRETEND_LATE"))
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return next->clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, source, count, before, event);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *needed) {
  cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return name == CL_LAYER_API_VERSION ? answer(&version, sizeof(version), room, value, needed) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *ownCount, const cl_icd_dispatch **layer) {
  (void)count;
  next = target;
  own.clGetDeviceInfo = describeDevice;
  own.clGetKernelWorkGroupInfo = describeKernel;
  own.clEnqueueNDRangeKernel = launch;
  own.clCreateProgramWithSource = create;
  own.clEnqueueWriteBuffer = writeBuffer;
  *ownCount = sizeof(own) / sizeof(void *);
  *layer = &own;
  return CL_SUCCESS;
}

int glob(const char *pattern, int flags, int (*onError)(const char *, int), glob_t *found) {
  char moved[4096];
  snprintf(moved, sizeof(moved), "%s%s", getenv("PRETEND_ROOT") ? getenv("PRETEND_ROOT") : "", pattern);
  return ((__typeof__(&glob))dlsym(RTLD_NEXT, "glob"))(moved, flags, onError, found);
}
