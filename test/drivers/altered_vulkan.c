/* A Vulkan driver that passes each call to the one at REAL_DRIVER, but for the changes that the environment variable
 * ALTERED_VULKAN names at the time of the call. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>

#define ALTERED_FUNCTIONS(X)                                                                                           \
  X(vkGetPhysicalDeviceProperties)                                                                                     \
  X(vkGetPhysicalDeviceProperties2)                                                                                    \
  X(vkGetPhysicalDeviceFeatures2)                                                                                      \
  X(vkGetPhysicalDeviceMemoryProperties)                                                                               \
  X(vkGetDeviceProcAddr)                                                                                               \
  X(vkCreateDevice)                                                                                                    \
  X(vkAllocateMemory)                                                                                                  \
  X(vkCreateComputePipelines)                                                                                          \
  X(vkQueueSubmit)

#define DECLARE(name) static PFN_##name real_##name;
ALTERED_FUNCTIONS(DECLARE)

int pipelines, submissions;

static bool wants(const char *change) {
  const char *changes = getenv("ALTERED_VULKAN");
  return changes && strstr(changes, change);
}

static void *find(void *chain, VkStructureType type) {
  VkBaseOutStructure *link = chain;
  while (link && link->sType != type)
    link = link->pNext;
  return link;
}

static void alter(VkPhysicalDeviceProperties *properties) {
  if (wants("version-1.1"))
    properties->apiVersion = VK_API_VERSION_1_1;
  if (wants("version-1.2"))
    properties->apiVersion = VK_API_VERSION_1_2;
  if (wants("gpu"))
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  if (wants("few-allocations"))
    properties->limits.maxMemoryAllocationCount = 8;
  strcpy(properties->deviceName, "Altered");
}

static void altered_vkGetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
  real_vkGetPhysicalDeviceProperties(device, properties);
  alter(properties);
}

static void altered_vkGetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all) {
  real_vkGetPhysicalDeviceProperties2(device, all);
  alter(&all->properties);
  VkPhysicalDeviceVulkan12Properties *v12 = find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  if (v12 && wants("old-lavapipe")) {
    v12->driverID = VK_DRIVER_ID_MESA_LLVMPIPE;
    strcpy(v12->driverInfo, "Mesa 22.3.6 (LLVM 15.0.6)");
  }
  if (v12 && wants("other-maker"))
    v12->driverID = VK_DRIVER_ID_ARM_PROPRIETARY;
  if (v12 && wants("no-f64-rounding"))
    v12->shaderRoundingModeRTEFloat64 = false;
  VkPhysicalDeviceSubgroupSizeControlProperties *sizes =
      find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  if (sizes && wants("many-warp-sizes")) {
    sizes->minSubgroupSize = 2;
    sizes->maxComputeWorkgroupSubgroups = 4;
  }
}

static void altered_vkGetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *all) {
  real_vkGetPhysicalDeviceFeatures2(device, all);
  all->features.shaderInt64 &= !wants("no-int64");
  all->features.shaderFloat64 &= !wants("no-float64");
  VkPhysicalDeviceVulkan12Features *v12 = find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  if (v12) {
    v12->bufferDeviceAddress &= !wants("no-addresses");
    v12->storageBuffer8BitAccess &= !wants("no-byte-access");
    v12->shaderSharedInt64Atomics &= !wants("no-shared-atomics");
  }
  VkPhysicalDeviceSubgroupSizeControlFeatures *sizes =
      find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
  if (sizes)
    sizes->computeFullSubgroups &= !wants("no-full-warps");
}

static void altered_vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice device,
                                                        VkPhysicalDeviceMemoryProperties *memory) {
  real_vkGetPhysicalDeviceMemoryProperties(device, memory);
  if (wants("small-heap"))
    memory->memoryHeaps[0].size = 256 << 20;
}

static VkResult altered_vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                       const VkAllocationCallbacks *callbacks, VkDevice *device) {
  return wants("cannot-open") ? VK_ERROR_INITIALIZATION_FAILED : real_vkCreateDevice(physical, info, callbacks, device);
}

static VkResult altered_vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                         const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory) {
  return wants("no-memory") ? VK_ERROR_OUT_OF_DEVICE_MEMORY : real_vkAllocateMemory(device, info, callbacks, memory);
}

static VkResult altered_vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                                 const VkComputePipelineCreateInfo *infos,
                                                 const VkAllocationCallbacks *callbacks, VkPipeline *made) {
  pipelines += count;
  return real_vkCreateComputePipelines(device, cache, count, infos, callbacks, made);
}

static VkResult altered_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
  ++submissions;
  return wants("lost") ? VK_ERROR_DEVICE_LOST : real_vkQueueSubmit(queue, count, infos, fence);
}

static PFN_vkVoidFunction altered_vkGetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction replace(const char *wanted, PFN_vkVoidFunction real) {
#define REPLACE(name)                                                                                                  \
  if (real && strcmp(wanted, #name) == 0) {                                                                            \
    real_##name = (PFN_##name)real;                                                                                    \
    return (PFN_vkVoidFunction)altered_##name;                                                                         \
  }
  ALTERED_FUNCTIONS(REPLACE)
  return real;
}

static PFN_vkVoidFunction altered_vkGetDeviceProcAddr(VkDevice device, const char *name) {
  return replace(name, real_vkGetDeviceProcAddr(device, name));
}

static void *realSymbol(const char *name) { return dlsym(dlopen(REAL_DRIVER, RTLD_NOW), name); }

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  return ((PFN_vk_icdNegotiateLoaderICDInterfaceVersion)realSymbol(__func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
  return replace(name, ((PFN_vkGetInstanceProcAddr)realSymbol(__func__))(instance, name));
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name) {
  return replace(name, ((PFN_vkGetInstanceProcAddr)realSymbol(__func__))(instance, name));
}
