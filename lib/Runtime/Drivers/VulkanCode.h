// An artifact's SPIR-V on a device, and the pipelines that have been made from it.
#pragma once

#include "VulkanAdapter.h"

#include <mutex>

namespace kern::runtime::vulkan {

class VulkanCode : public Code {
public:
  VulkanCode(const Connection &connection, const Adapter &adapter, const Artifact &artifact);

  /// Compiles one if none of the kernel's suits. Any thread may call it during a Visit.
  VkPipeline pipeline(const Kernel &kernel, const Size &group, uint32_t sharedBytes) const;

  Owned<VkPipelineLayout, &Api::vkDestroyPipelineLayout> layout;

private:
  struct Variant {
    Size group;
    uint32_t sharedBytes;
    Owned<VkPipeline, &Api::vkDestroyPipeline> pipeline;
  };

  struct Variants {
    std::mutex lock;
    std::vector<Variant> list;
  };

  Variant compile(const Kernel &kernel, const Size &group, uint32_t sharedBytes) const;

  const Connection &connection;
  const Adapter &adapter;
  Owned<VkShaderModule, &Api::vkDestroyShaderModule> module;
  mutable std::vector<Variants> variants; ///< For each kernel.
};

} // namespace kern::runtime::vulkan
