// What a physical device can do, and which of that kern turns on.
#pragma once

#include "Tiling.h"
#include "VulkanApi.h"

namespace kern::runtime::vulkan {

/// The features that kern uses where a device has them.
struct Features {
  bool f64 = false;
  bool int8 = false;
  bool int16 = false;
  bool storage8 = false;
  bool storage16 = false;
  bool atomics64 = false;
  bool floatControls = false;
  bool subnormals = false;
  bool warps = false;
};

/// A promise that a warp's threads come together again after a branch.
struct Reconvergence {
  const char *extension;
  VkStructureType featureType; ///< Of a structure whose only member is the feature.
  std::string_view spirvExtension;
  uint32_t executionMode;
};

/// What kernels ask for.
inline constexpr Reconvergence kUniformControlFlow = {
    VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
    "SPV_KHR_subgroup_uniform_control_flow", 4421};
/// It promises more, and is all that lavapipe has. It is newer than Debian 12's headers.
inline constexpr Reconvergence kMaximalReconvergence = {"VK_KHR_shader_maximal_reconvergence",
                                                        static_cast<VkStructureType>(1000434000),
                                                        "SPV_KHR_maximal_reconvergence", 6023};

class Adapter {
public:
  /// Throws if kern cannot use the device, with its name and the reason.
  Adapter(const Api &api, VkPhysicalDevice handle);

  /// The caller owns it.
  [[nodiscard]] VkDevice createDevice() const;

  [[nodiscard]] bool isGpu() const;

  /// The best of the memory types whose bits are in `allowed`.
  [[nodiscard]] uint32_t memoryType(Placement placement, uint32_t allowed) const;
  /// What the driver says that this process can still allocate from a heap, if it says.
  [[nodiscard]] std::optional<uint64_t> budget(uint32_t heap) const;

  const Api api;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  Features features;
  TargetDescription target;
  GridLimits gridLimits{};
  const Reconvergence *reconvergence = nullptr; ///< Not null if it has warps.
  bool hasManyWarpSizes = false;                ///< So a pipeline with warps must name its size.
  bool isLavapipe = false;
  unsigned computeUnits = 1;
  uint64_t maxAllocationBytes = 0;
  uint32_t queueFamily = 0;
  uint32_t timestampBits = 0;

private:
  struct Report;

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts &...reason) const;
  [[nodiscard]] bool hasExtension(std::string_view name) const;
  [[nodiscard]] bool hasVersion13() const { return properties.apiVersion >= VK_API_VERSION_1_3; }
  void listExtensions();
  void query(Report &report) const;
  void chooseQueueFamily();
  void chooseFeatures(const Report &report);
  void chooseWarps(const Report &report, DeviceTraits &traits);

  VkPhysicalDevice handle;
  std::vector<VkExtensionProperties> extensions;
};

} // namespace kern::runtime::vulkan
