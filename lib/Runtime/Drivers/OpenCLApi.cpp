// Opens OpenCL's loader, and puts its errors into words.
#include "OpenCLApi.h"

#include "kern/Runtime/Error.h"

#include <dlfcn.h>

namespace kern::runtime::opencl {

Api Api::load() {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(KERN_ERROR_DEVICE, "the OpenCL loader cannot be loaded (", dlerror(), ")");
  auto resolve = [&]<typename Function>(Function &function, const char *symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    return function != nullptr;
  };
  Api api;
#define KERN_RESOLVE(name)                                                                                             \
  if (!resolve(api.name, #name))                                                                                       \
    fail(KERN_ERROR_DEVICE, "the OpenCL loader is older than version 1.2: libOpenCL.so.1 has no " #name);
  KERN_OPENCL_FUNCTIONS(KERN_RESOLVE)
#undef KERN_RESOLVE
  resolve(api.clCreateProgramWithIL, "clCreateProgramWithIL");
  return api;
}

std::string describe(cl_int result) {
  switch (result) {
#define KERN_NAME(error)                                                                                               \
  case error:                                                                                                          \
    return #error;
    KERN_NAME(CL_DEVICE_NOT_AVAILABLE)
    KERN_NAME(CL_COMPILER_NOT_AVAILABLE)
    KERN_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    KERN_NAME(CL_OUT_OF_RESOURCES)
    KERN_NAME(CL_OUT_OF_HOST_MEMORY)
    KERN_NAME(CL_PROFILING_INFO_NOT_AVAILABLE)
    KERN_NAME(CL_BUILD_PROGRAM_FAILURE)
    KERN_NAME(CL_MAP_FAILURE)
    KERN_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    KERN_NAME(CL_INVALID_VALUE)
    KERN_NAME(CL_INVALID_DEVICE)
    KERN_NAME(CL_INVALID_CONTEXT)
    KERN_NAME(CL_INVALID_COMMAND_QUEUE)
    KERN_NAME(CL_INVALID_MEM_OBJECT)
    KERN_NAME(CL_INVALID_BINARY)
    KERN_NAME(CL_INVALID_BUILD_OPTIONS)
    KERN_NAME(CL_INVALID_PROGRAM_EXECUTABLE)
    KERN_NAME(CL_INVALID_ARG_INDEX)
    KERN_NAME(CL_INVALID_ARG_VALUE)
    KERN_NAME(CL_INVALID_ARG_SIZE)
    KERN_NAME(CL_INVALID_KERNEL_ARGS)
    KERN_NAME(CL_INVALID_WORK_GROUP_SIZE)
    KERN_NAME(CL_INVALID_WORK_ITEM_SIZE)
    KERN_NAME(CL_INVALID_OPERATION)
    KERN_NAME(CL_INVALID_BUFFER_SIZE)
    KERN_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
#undef KERN_NAME
  default:
    return concat("error ", result);
  }
}

void check(cl_int result, std::string_view action) {
  bool isFull = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY;
  if (result != CL_SUCCESS)
    fail(isFull ? KERN_ERROR_OUT_OF_MEMORY : KERN_ERROR_DEVICE, "OpenCL failed to ", action, ": ",
         isFull ? "out of memory, " : "", describe(result));
}

} // namespace kern::runtime::opencl
