// Opens the Vulkan loader, puts its errors into words, and keeps calls away from it after fork and during exit.
#include "VulkanApi.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Lock.h"

#include <cstdlib>
#include <dlfcn.h>
#include <mutex>
#include <unistd.h>
#include <vector>

namespace kern::runtime::vulkan {
namespace {

constexpr uint32_t kExiting = uint32_t{1} << 31;

constinit std::atomic<uint32_t> visits = 0; ///< Those in progress, plus kExiting.
constinit thread_local unsigned ownVisits = 0;
constinit std::atomic<uint32_t> startedIn = 0;
constinit Lock finishersLock;
constinit std::vector<std::function<void()>> *finishers = nullptr;

void closeForExit() {
  // A signal's handler may call exit in the middle of a visit, which then never ends.
  if (startedIn != forkGeneration() || (visits.fetch_or(kExiting) & kExiting) != 0 || ownVisits != 0)
    return;
  for (uint32_t seen = visits; seen != kExiting; seen = visits)
    sleepWhile(visits, seen);
  std::scoped_lock held(finishersLock);
  if (finishers)
    for (const std::function<void()> &finish : *finishers)
      finish();
}

/// Exit calls its handlers newest first, and a driver adds one with each static object that it first uses. Only the
/// destructors of the calling thread's own objects come before them all, and the main thread's run at no other time.
[[gnu::constructor]] void watchMainThread() {
  struct Watch {
    ~Watch() { closeForExit(); }
  };
  if (gettid() == getpid())
    thread_local Watch watch;
}

} // namespace

Api Api::load() {
  void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(KERN_ERROR_DEVICE, "the Vulkan loader cannot be loaded (", dlerror(), ")");
  auto resolve = [&]<typename Function>(Function &function, const char *symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    if (!function)
      fail(KERN_ERROR_DEVICE, "the Vulkan loader is older than Vulkan 1.2: libvulkan.so.1 has no ", symbol);
  };
  Api api;
#define KERN_RESOLVE(name) resolve(api.name, #name);
  KERN_VULKAN_FUNCTIONS(KERN_RESOLVE)
#undef KERN_RESOLVE
  return api;
}

std::string describe(VkResult result) {
  switch (result) {
#define KERN_DESCRIBE(name, text)                                                                                      \
  case name:                                                                                                           \
    return text " (" #name ")";
    KERN_DESCRIBE(VK_ERROR_OUT_OF_HOST_MEMORY, "the host is out of memory")
    KERN_DESCRIBE(VK_ERROR_OUT_OF_DEVICE_MEMORY, "the device is out of memory")
    KERN_DESCRIBE(VK_ERROR_MEMORY_MAP_FAILED, "the host has no room to map the memory")
    KERN_DESCRIBE(VK_ERROR_TOO_MANY_OBJECTS, "the driver allows no more objects of that kind")
    KERN_DESCRIBE(VK_ERROR_INITIALIZATION_FAILED, "the driver could not set itself up")
    KERN_DESCRIBE(VK_ERROR_DEVICE_LOST, "the device was lost, as after a kernel that ran too long or faulted")
    KERN_DESCRIBE(VK_ERROR_LAYER_NOT_PRESENT, "a layer is missing")
    KERN_DESCRIBE(VK_ERROR_EXTENSION_NOT_PRESENT, "an extension is missing")
    KERN_DESCRIBE(VK_ERROR_FEATURE_NOT_PRESENT, "a feature is missing")
    KERN_DESCRIBE(VK_ERROR_INCOMPATIBLE_DRIVER, "the loader finds no driver")
    KERN_DESCRIBE(VK_ERROR_VALIDATION_FAILED_EXT, "a validation layer refused the call")
    KERN_DESCRIBE(VK_ERROR_UNKNOWN, "the driver gives no reason")
#undef KERN_DESCRIBE
  default:
    return concat("error ", static_cast<int>(result));
  }
}

void check(VkResult result, const char *action) {
  if (result == VK_SUCCESS)
    return;
  bool lacksMemory = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
                     result == VK_ERROR_MEMORY_MAP_FAILED || result == VK_ERROR_TOO_MANY_OBJECTS;
  fail(lacksMemory ? KERN_ERROR_OUT_OF_MEMORY : KERN_ERROR_DEVICE, "Vulkan failed to ", action, ": ", describe(result));
}

Visit::Visit(std::nothrow_t) noexcept : allowed(visits.fetch_add(1) < kExiting && startedIn == forkGeneration()) {
  ++ownVisits;
}

Visit::Visit() : Visit(std::nothrow) {
  if (!allowed)
    fail(KERN_ERROR_DEVICE,
         startedIn == forkGeneration()
             ? "Vulkan has shut down, because the process is exiting"
             : "Vulkan does not work in a child of fork once the parent has used it; start a new process");
}

Visit::~Visit() {
  --ownVisits;
  if (visits.fetch_sub(1) == kExiting + 1)
    wakeAll(visits);
}

void Visit::start() {
  startedIn = forkGeneration();
  watchMainThread();
}

void Visit::atExit(std::function<void()> finish) {
  std::scoped_lock held(finishersLock);
  if (!finishers)
    finishers = new std::vector<std::function<void()>>();
  finishers->push_back(std::move(finish));
  std::atexit(closeForExit); // In case another thread calls exit.
}

} // namespace kern::runtime::vulkan
