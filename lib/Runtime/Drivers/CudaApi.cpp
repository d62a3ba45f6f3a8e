// Opens NVIDIA's driver, and puts its errors into words.
#include "CudaApi.h"

#include "kern/Runtime/Error.h"

#include <dlfcn.h>

namespace kern::runtime::cuda {

Api Api::load() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(KERN_ERROR_DEVICE, "NVIDIA's driver cannot be loaded (", dlerror(), ")");
  auto resolve = [&]<typename Function>(Function &function, const char *symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    if (!function)
      fail(KERN_ERROR_DEVICE, "NVIDIA's driver is too old: libcuda.so.1 has no ", symbol);
  };
  Api api;
#define KERN_RESOLVE(name, suffix, ...) resolve(api.name, #name #suffix);
  KERN_CUDA_FUNCTIONS(KERN_RESOLVE)
#undef KERN_RESOLVE
  return api;
}

std::string Api::describe(Result result) const {
  const char *name = nullptr;
  const char *text = nullptr;
  if (cuGetErrorName(result, &name) != kSuccess || cuGetErrorString(result, &text) != kSuccess || !name || !text)
    return concat("error ", result);
  return concat(text, " (", name, ")");
}

void Api::check(Result result, const char *action) const {
  if (result != kSuccess)
    fail(result == kErrorOutOfMemory ? KERN_ERROR_OUT_OF_MEMORY : KERN_ERROR_DEVICE, "CUDA failed to ", action, ": ",
         describe(result));
}

} // namespace kern::runtime::cuda
