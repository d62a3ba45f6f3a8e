// The table of drivers, and the devices that they find. Nothing here is ever freed: at exit other threads may still be
// launching, and a driver's library may already have shut down.
#include "kern/Runtime/Device.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Stream.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <glob.h>
#include <unistd.h>

namespace kern::runtime {
namespace {

struct Driver {
  const char *kind;
  Backends (*find)();
  Lock lock;
  std::deque<Device> *devices = nullptr; ///< Null until `find` has succeeded.
};

constinit std::array<Driver, 5> drivers = {{
    {"cpu", findCpuDevices},
    {"cuda", findCudaDevices},
    {"opencl", findOpenCLDevices},
    {"vulkan", findVulkanDevices},
    {"debug", findDebugDevices},
}};

[[noreturn]] void refuseName(std::string_view name) {
  std::string kinds;
  for (const Driver &driver : drivers)
    kinds += concat(driver.kind, ", ");
  fail(KERN_ERROR_DEVICE, "unknown device '", name, "'; the names are ", kinds,
       "each with an optional :N; debug also takes a target, as in debug:sm_90");
}

/// A debug device that takes on another target's description. It is made when it is first named, and is never listed.
Device &findImitation(const TargetDescription &target) {
  static constinit Lock lock;
  static constinit std::deque<Device> *devices = nullptr;
  const char *kind = devicesOfKind(target.kind).front().info.kind;
  std::scoped_lock held(lock);
  if (!devices)
    devices = new std::deque<Device>();
  auto found = std::ranges::find(*devices, target.architecture, &Device::id);
  return found != devices->end() ? *found : devices->emplace_back(kind, target.architecture, makeDebugDevice(target));
}

Device &findNamedDevice(std::string_view name) {
  if (std::optional<TargetDescription> target = name.starts_with("debug:") ? findTarget(name) : std::nullopt)
    return findImitation(*target);
  size_t colon = name.find(':');
  size_t ordinal = 0;
  if (colon != std::string_view::npos) {
    const char *end = name.data() + name.size();
    auto [stop, error] = std::from_chars(name.data() + colon + 1, end, ordinal);
    if (error != std::errc() || stop != end)
      refuseName(name);
  }
  std::deque<Device> &devices = devicesOfKind(name.substr(0, colon));
  if (ordinal >= devices.size())
    fail(KERN_ERROR_DEVICE, "device '", name, "' is absent: this machine has ",
         counted(devices.size(), "device", "devices"), " of that kind, counted from 0");
  return devices[ordinal];
}

/// Whether this process may open the device node of some GPU. Asking Vulkan or OpenCL would load their software drivers
/// too, which takes longer than compiling a kernel.
bool mayHaveGpu() {
  glob_t nodes{};
  glob("/dev/{dri/renderD*,nvidia[0-9]*,kfd,dxg}", GLOB_BRACE | GLOB_NOSORT, nullptr, &nodes);
  bool isFound = std::any_of(nodes.gl_pathv, nodes.gl_pathv + nodes.gl_pathc,
                             [](const char *node) { return access(node, R_OK | W_OK) == 0; });
  globfree(&nodes);
  return isFound;
}

/// Null if the kind has none. Drivers list their GPUs first.
Device *findGpu(std::string_view kind) {
  try {
    Device &first = devicesOfKind(kind).front();
    return first.backend->isGpu ? &first : nullptr;
  } catch (const Error &) {
    return nullptr;
  }
}

Device &findFastestDevice() {
  Device *gpu = findGpu("cuda");
  if (!gpu && mayHaveGpu())
    for (std::string_view kind : {"vulkan", "opencl"})
      gpu = gpu ? gpu : findGpu(kind);
  return gpu ? *gpu : findNamedDevice("cpu");
}

uint64_t nextTag() {
  static std::atomic<uint64_t> count = 0;
  return (count++ % UINT32_MAX + 1) << 32;
}

} // namespace

Device::Device(const char *kind, std::string name, std::unique_ptr<Backend> found)
    : id(std::move(name)), backend(std::move(found)), info{.id = id.c_str(),
                                                           .kind = kind,
                                                           .model = backend->model.c_str(),
                                                           .compute_units = backend->computeUnits,
                                                           .warp_size = backend->target.warpSize,
                                                           .max_group_size = backend->target.maxGroupSize,
                                                           .shares_host_memory = backend->sharesHostMemory,
                                                           .shared_bytes = backend->target.sharedBytes,
                                                           .local_bytes = backend->target.localBytes} {}

Stream &Device::defaultStream() {
  if (!stream) {
    std::scoped_lock held(lock);
    if (!stream)
      stream = new Stream(*this, /*isDefault=*/true);
  }
  return *stream;
}

std::shared_ptr<const Module> Device::load(const std::shared_ptr<const Artifact> &whole) {
  const std::shared_ptr<const Artifact> artifact(whole, whole->chooseFor(backend->target));
  if (!artifact)
    fail(KERN_ERROR_ARTIFACT, "the artifact was compiled for ", whole->describeTargets(), ", but the device is ", id,
         " (", backend->target.architecture, "); compile it again for ", backend->target.architecture);
  // Loading is slow, and is done outside the lock. Of two threads that load one artifact, the first to end wins.
  auto share = [&](const std::shared_ptr<const Module> &made) {
    std::shared_ptr<const Module> known;
    std::scoped_lock held(lock);
    if (made)
      std::erase_if(modules, [](const auto &entry) { return entry.second.expired(); });
    if (auto found = modules.find(artifact->checksum()); found != modules.end())
      known = found->second.lock();
    if (known && *known->artifact == *artifact)
      return known;
    if (made)
      modules[artifact->checksum()] = made;
    return made;
  };
  std::shared_ptr<const Module> known = share(nullptr);
  return known ? known : share(std::make_shared<Module>(*this, artifact));
}

const char *knownKind(size_t index) { return index < drivers.size() ? drivers[index].kind : nullptr; }

std::deque<Device> &devicesOfKind(std::string_view kind) {
  auto *driver = std::ranges::find(drivers, kind, &Driver::kind);
  if (driver == drivers.end())
    refuseName(kind);
  std::scoped_lock held(driver->lock);
  if (driver->devices)
    return *driver->devices;
  try {
    auto devices = std::make_unique<std::deque<Device>>();
    for (std::unique_ptr<Backend> &backend : driver->find())
      devices->emplace_back(driver->kind, concat(kind, ":", devices->size()), std::move(backend));
    driver->devices = devices.release();
  } catch (const Error &error) {
    fail(KERN_ERROR_DEVICE, "device '", kind, "' is absent: ", error.what());
  }
  return *driver->devices;
}

Device &findDevice(std::string_view name) {
  if (!name.empty())
    return findNamedDevice(name);
  const char *chosen = std::getenv("KERN_DEVICE");
  if (!chosen || !*chosen)
    return findFastestDevice();
  try {
    return findNamedDevice(chosen);
  } catch (const Error &error) {
    fail(error.status, "KERN_DEVICE: ", error.what());
  }
}

Module::Module(Device &device, std::shared_ptr<const Artifact> opened)
    : device(device), artifact(std::move(opened)), code(device.backend->load(*artifact)), tag(nextTag()) {}

} // namespace kern::runtime
