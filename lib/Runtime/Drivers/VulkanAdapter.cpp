// Asks a physical device what it has, describes that to the compiler, and makes a VkDevice with the same features.
#include "VulkanAdapter.h"

#include "kern/Runtime/Error.h"

#include <cstdio>

namespace kern::runtime::vulkan {
namespace {

/// Older versions of lavapipe end a thread's loops after 65,535 iterations. This is the oldest known not to.
constexpr std::pair<unsigned, unsigned> kOldestLavapipe = {26, 2};

/// Adds a structure to the chain that starts at `head`.
template <typename Head, typename Link>
void chain(Head &head, Link &link) {
  link.pNext = const_cast<void *>(head.pNext);
  head.pNext = &link;
}

/// The structures that ask for features, and that turn them on.
struct FeatureChain {
  FeatureChain() {
    chain(core, v11);
    chain(core, v12);
  }
  FeatureChain(const FeatureChain &) = delete;
  FeatureChain &operator=(const FeatureChain &) = delete;

  void addWarps(const Reconvergence &way) {
    reconvergence.sType = way.featureType;
    chain(core, sizeControl);
    chain(core, reconvergence);
  }

  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures sizeControl{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 present;
  } reconvergence{};
};

/// Vulkan lets a driver round the product in fma, and has no query for whether it does.
bool fusesFma(VkDriverId driver) {
  return driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY ||
         (driver == VK_DRIVER_ID_MESA_LLVMPIPE && __builtin_cpu_supports("fma"));
}

/// lavapipe's driverVersion was 1 for years, but its driverInfo has always named Mesa's release.
bool cutsLoopsShort(const VkPhysicalDeviceVulkan12Properties &driver) {
  std::pair<unsigned, unsigned> release;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): four digits cannot overflow.
  int numbers = std::sscanf(driver.driverInfo, "Mesa %4u.%4u", &release.first, &release.second);
  return driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE && (numbers != 2 || release < kOldestLavapipe);
}

} // namespace

/// A structure that the device does not know stays zero.
struct Adapter::Report {
  FeatureChain has;
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the query fills in the driver's id.
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties sizeControl{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceMaintenance4Properties buffers{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
};

template <typename... Parts>
void Adapter::refuse(const Parts &...reason) const {
  fail(KERN_ERROR_DEVICE, properties.deviceName, " ", reason...);
}

Adapter::Adapter(const Api &api, VkPhysicalDevice handle) : api(api), handle(handle) {
  api.vkGetPhysicalDeviceProperties(handle, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_2)
    refuse("has Vulkan ", VK_API_VERSION_MAJOR(properties.apiVersion), ".", VK_API_VERSION_MINOR(properties.apiVersion),
           ", but kern needs 1.2");
  listExtensions();
  for (const Reconvergence *way : {&kUniformControlFlow, &kMaximalReconvergence})
    if (!reconvergence && hasExtension(way->extension))
      reconvergence = way;
  Report report;
  query(report);
  isLavapipe = report.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  if (cutsLoopsShort(report.v12))
    refuse("is lavapipe from ", report.v12.driverInfo,
           ", which may end a loop after 65,535 iterations and so give wrong answers; install Mesa ",
           kOldestLavapipe.first, ".", kOldestLavapipe.second, " or later");
  chooseFeatures(report);
  chooseQueueFamily();

  const VkPhysicalDeviceLimits &limits = properties.limits;
  DeviceTraits traits{.maxGroupSize =
                          std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
                      .sharedBytes = limits.maxComputeSharedMemorySize};
  for (auto [name, present] : {std::pair("f64", features.f64),
                               {"i8", features.int8 && features.storage8},
                               {"i16", features.int16 && features.storage16},
                               {"i64_atomics", features.atomics64},
                               {"float_controls", features.floatControls},
                               {"subnormals", features.subnormals},
                               {"fma", fusesFma(report.v12.driverID)}})
    if (present)
      traits.features.emplace_back(name);
  chooseWarps(report, traits);
  target = describeDevice("vulkan", traits);

  gridLimits = {.threads = limits.maxComputeWorkGroupInvocations, .compilesEachShape = true};
  std::ranges::copy(limits.maxComputeWorkGroupSize, gridLimits.group.begin());
  std::ranges::copy(limits.maxComputeWorkGroupCount, gridLimits.grid.begin());
  // lavapipe counts all the groups of a grid in an int.
  if (isLavapipe)
    gridLimits.grid = {65535, 512, 64};
  computeUnits = std::max({report.nvidia.shaderSMCount, report.amd.activeComputeUnitCount, 1U});

  api.vkGetPhysicalDeviceMemoryProperties(handle, &memory);
  maxAllocationBytes = report.v11.maxMemoryAllocationSize;
  if (report.buffers.maxBufferSize != 0)
    maxAllocationBytes = std::min(maxAllocationBytes, report.buffers.maxBufferSize);
}

void Adapter::listExtensions() {
  uint32_t count = 0;
  check(api.vkEnumerateDeviceExtensionProperties(handle, nullptr, &count, nullptr), "count a device's extensions");
  extensions.resize(count);
  check(api.vkEnumerateDeviceExtensionProperties(handle, nullptr, &count, extensions.data()),
        "list a device's extensions");
  extensions.resize(count);
}

bool Adapter::hasExtension(std::string_view name) const {
  return std::ranges::any_of(extensions, [&](const VkExtensionProperties &one) { return one.extensionName == name; });
}

void Adapter::query(Report &report) const {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  chain(all, report.v11);
  chain(all, report.v12);
  if (reconvergence && (hasVersion13() || hasExtension(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))) {
    report.has.addWarps(*reconvergence);
    chain(all, report.sizeControl);
  }
  if (hasVersion13() || hasExtension(VK_KHR_MAINTENANCE_4_EXTENSION_NAME))
    chain(all, report.buffers);
  if (hasExtension(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    chain(all, report.nvidia);
  if (hasExtension(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    chain(all, report.amd);
  api.vkGetPhysicalDeviceProperties2(handle, &all);
  api.vkGetPhysicalDeviceFeatures2(handle, &report.has.core);
}

/// A queue without graphics does not hold up the display.
void Adapter::chooseQueueFamily() {
  uint32_t count = 0;
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());
  for (VkQueueFlags unwanted : {VkQueueFlags{VK_QUEUE_GRAPHICS_BIT}, VkQueueFlags{0}})
    for (queueFamily = 0; queueFamily < count; ++queueFamily) {
      const VkQueueFamilyProperties &family = families[queueFamily];
      timestampBits = family.timestampValidBits;
      if ((family.queueFlags & (VK_QUEUE_COMPUTE_BIT | unwanted)) == VK_QUEUE_COMPUTE_BIT && timestampBits != 0)
        return;
    }
  refuse("has no compute queue with timestamps");
}

void Adapter::chooseFeatures(const Report &report) {
  const VkPhysicalDeviceFeatures &core = report.has.core.features;
  const VkPhysicalDeviceVulkan12Features &v12 = report.has.v12;
  for (auto [name, present] : {std::pair("bufferDeviceAddress", v12.bufferDeviceAddress),
                               {"shaderInt64", core.shaderInt64},
                               {"timelineSemaphore", v12.timelineSemaphore}})
    if (!present)
      refuse("lacks the feature ", name);

  // A kernel gives every width that it uses the same modes, which even a device without independent modes allows.
  auto inAllWidths = [&](VkBool32 f32, VkBool32 f64) { return f32 && (f64 || !core.shaderFloat64); };
  const VkPhysicalDeviceVulkan12Properties &modes = report.v12;
  features = {.f64 = core.shaderFloat64 != 0,
              .int8 = v12.shaderInt8 != 0,
              .int16 = core.shaderInt16 != 0,
              .storage8 = v12.storageBuffer8BitAccess != 0,
              .storage16 = report.has.v11.storageBuffer16BitAccess != 0,
              .atomics64 = v12.shaderBufferInt64Atomics && v12.shaderSharedInt64Atomics,
              .floatControls = inAllWidths(modes.shaderSignedZeroInfNanPreserveFloat32,
                                           modes.shaderSignedZeroInfNanPreserveFloat64) &&
                               inAllWidths(modes.shaderRoundingModeRTEFloat32, modes.shaderRoundingModeRTEFloat64),
              .subnormals = inAllWidths(modes.shaderDenormPreserveFloat32, modes.shaderDenormPreserveFloat64)};
}

void Adapter::chooseWarps(const Report &report, DeviceTraits &traits) {
  constexpr VkSubgroupFeatureFlags kOperations =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const VkPhysicalDeviceSubgroupSizeControlProperties &sizes = report.sizeControl;
  if (!report.has.reconvergence.present || !report.has.sizeControl.subgroupSizeControl ||
      !report.has.sizeControl.computeFullSubgroups || !report.has.v12.shaderSubgroupExtendedTypes ||
      (report.v11.subgroupSupportedOperations & kOperations) != kOperations ||
      (report.v11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0)
    return;
  // CUDA's size is the one that most kernels are tuned for.
  unsigned size = std::clamp(32U, sizes.minSubgroupSize, sizes.maxSubgroupSize);
  hasManyWarpSizes = sizes.minSubgroupSize != sizes.maxSubgroupSize;
  if (size == 1 || size > 64 ||
      (hasManyWarpSizes && (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0))
    return;
  features.warps = true;
  traits.warpSize = size;
  // This limit binds only a pipeline that names its size.
  if (hasManyWarpSizes)
    traits.maxGroupSize = std::min<uint64_t>(traits.maxGroupSize, uint64_t{sizes.maxComputeWorkgroupSubgroups} * size);
}

VkDevice Adapter::createDevice() const {
  FeatureChain wanted;
  wanted.core.features.shaderInt64 = true;
  wanted.core.features.shaderFloat64 = features.f64;
  wanted.core.features.shaderInt16 = features.int16;
  wanted.v11.storageBuffer16BitAccess = features.storage16;
  wanted.v12.bufferDeviceAddress = wanted.v12.timelineSemaphore = true;
  wanted.v12.shaderInt8 = features.int8;
  wanted.v12.storageBuffer8BitAccess = features.storage8;
  wanted.v12.shaderBufferInt64Atomics = wanted.v12.shaderSharedInt64Atomics = features.atomics64;
  std::vector<const char *> names;
  if (features.warps) {
    wanted.addWarps(*reconvergence);
    wanted.v12.shaderSubgroupExtendedTypes = wanted.reconvergence.present = true;
    wanted.sizeControl.subgroupSizeControl = wanted.sizeControl.computeFullSubgroups = true;
    names.push_back(reconvergence->extension);
    if (!hasVersion13())
      names.push_back(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  }
  // No two events share a batch, and without this a driver may restart the clock between batches.
  if (hasExtension(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME))
    names.push_back(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME);
  const float priority = 0.5;
  VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                .queueFamilyIndex = queueFamily,
                                .queueCount = 1,
                                .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = &wanted.core,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queue,
                          .enabledExtensionCount = static_cast<uint32_t>(names.size()),
                          .ppEnabledExtensionNames = names.data()};
  VkDevice device = nullptr;
  check(api.vkCreateDevice(handle, &info, nullptr, &device), "open a device");
  return device;
}

bool Adapter::isGpu() const {
  return properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU && properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_OTHER;
}

/// Vulkan lists faster types, and those with fewer properties, first.
uint32_t Adapter::memoryType(Placement placement, uint32_t allowed) const {
  constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkMemoryPropertyFlags kMapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkMemoryPropertyFlags kCached = kMapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  for (VkMemoryPropertyFlags wanted : {placement == Placement::Device ? kLocal : kCached, kMapped})
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      VkMemoryPropertyFlags flags = memory.memoryTypes[type].propertyFlags;
      // Any other property needs a feature that is off.
      if ((allowed >> type & 1) != 0 && (flags & wanted) == wanted && (flags & ~(kLocal | kCached)) == 0)
        return type;
    }
  refuse("has no memory for buffers");
}

std::optional<uint64_t> Adapter::budget(uint32_t heap) const {
  if (!hasExtension(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
    return std::nullopt;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT heaps{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &heaps};
  api.vkGetPhysicalDeviceMemoryProperties2(handle, &all);
  return heaps.heapBudget[heap] - std::min(heaps.heapUsage[heap], heaps.heapBudget[heap]);
}

} // namespace kern::runtime::vulkan
