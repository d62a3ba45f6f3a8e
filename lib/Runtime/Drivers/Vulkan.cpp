// The Vulkan driver: finds the devices that kern can use, and opens each when it is first needed.
#include "VulkanCode.h"
#include "VulkanQueue.h"
#include "kern/Runtime/Error.h"

namespace kern::runtime {
namespace vulkan {
namespace {

class VulkanBackend : public Backend {
public:
  explicit VulkanBackend(Adapter found) : adapter(std::move(found)) {
    model = adapter.properties.deviceName;
    target = adapter.target;
    computeUnits = adapter.computeUnits;
    isGpu = adapter.isGpu();
  }

  std::unique_ptr<Memory> allocate(size_t size, Placement placement) override {
    Visit visit;
    return open().allocator.allocate(size, placement);
  }
  std::unique_ptr<Code> load(const Artifact &artifact) override {
    Visit visit;
    return std::make_unique<VulkanCode>(open().connection, adapter, artifact);
  }
  std::unique_ptr<Queue> createQueue() override {
    Visit visit;
    return makeQueue(open());
  }
  void finish() noexcept override {
    if (Visit visit(std::nothrow); visit && context)
      context.load()->timeline.drain();
  }
  Capacity capacity() override {
    Visit visit;
    uint32_t heap = adapter.memory.memoryTypes[adapter.memoryType(Placement::Device, UINT32_MAX)].heapIndex;
    uint64_t total = adapter.memory.memoryHeaps[heap].size;
    uint64_t unheld = total - (context ? context.load()->allocator.held(heap) : 0);
    return {std::min(unheld, adapter.budget(heap).value_or(unheld)), total};
  }

private:
  Context &open() {
    std::scoped_lock held(lock);
    if (!context) {
      context = new Context(adapter);
      Visit::atExit([this] { context.load()->timeline.drain(); });
    }
    return *context;
  }

  const Adapter adapter;
  std::mutex lock;
  std::atomic<Context *> context = nullptr; ///< Never freed.
};

/// Lower is likely to be faster.
int rankOf(const Adapter &adapter) {
  return adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 0 : adapter.isGpu() ? 1 : 2;
}

VkInstance createInstance(const Api &api) {
  VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "kern", .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  check(api.vkCreateInstance(&info, nullptr, &instance), "start");
  return instance;
}

Backends findUsable(const Api &api, VkInstance instance) {
  uint32_t count = 0;
  // The loader gives this error if drivers are installed but none finds its hardware.
  if (VkResult result = api.vkEnumeratePhysicalDevices(instance, &count, nullptr);
      result != VK_ERROR_INITIALIZATION_FAILED)
    check(result, "count its devices");
  if (count == 0)
    fail(KERN_ERROR_DEVICE, "no Vulkan driver finds a device");
  std::vector<VkPhysicalDevice> handles(count);
  if (VkResult result = api.vkEnumeratePhysicalDevices(instance, &count, handles.data()); result != VK_INCOMPLETE)
    check(result, "list its devices");
  handles.resize(count);

  std::multimap<int, Adapter> usable;
  std::string reasons;
  for (VkPhysicalDevice handle : handles) {
    try {
      Adapter adapter(api, handle);
      usable.emplace(rankOf(adapter), adapter);
    } catch (const Error &error) {
      reasons += concat(reasons.empty() ? ": " : "; ", error.what());
    }
  }
  if (usable.empty())
    fail(KERN_ERROR_DEVICE, "no Vulkan device is usable", reasons);
  Backends devices;
  for (const auto &[rank, adapter] : usable)
    devices.push_back(std::make_unique<VulkanBackend>(adapter));
  return devices;
}

} // namespace
} // namespace vulkan

Backends findVulkanDevices() {
  vulkan::Api api = vulkan::Api::load();
  VkInstance instance = vulkan::createInstance(api);
  try {
    Backends devices = vulkan::findUsable(api, instance);
    vulkan::Visit::start();
    return devices;
  } catch (...) {
    api.vkDestroyInstance(instance, nullptr);
    throw;
  }
}

} // namespace kern::runtime
