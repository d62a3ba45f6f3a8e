// Makes a module's pipelines, as launches need them.
#include "VulkanCode.h"

#include "VulkanSpirv.h"
#include "kern/Runtime/Error.h"

namespace kern::runtime::vulkan {

VulkanCode::VulkanCode(const Connection &connection, const Adapter &adapter, const Artifact &artifact)
    : layout(connection), connection(connection), adapter(adapter), module(connection),
      variants(artifact.kernels().size()) {
  std::vector<uint32_t> words = prepareSpirv(adapter, artifact);
  VkShaderModuleCreateInfo moduleInfo{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = words.size() * sizeof(uint32_t),
                                      .pCode = words.data()};
  check(module.make(connection.api.vkCreateShaderModule, &moduleInfo), "load a module");
  VkPushConstantRange pushed{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = kMaxPushedWords * sizeof(uint64_t)};
  VkPipelineLayoutCreateInfo layoutInfo{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &pushed};
  check(layout.make(connection.api.vkCreatePipelineLayout, &layoutInfo), "create a pipeline layout");
}

/// Spare shared memory lets fewer groups run at once. So the first variant, which for most kernels is the only one, has
/// none. Later ones have one of two sizes in each power of two.
VkPipeline VulkanCode::pipeline(const Kernel &kernel, const Size &group, uint32_t sharedBytes) const {
  auto roundUp = [](uint32_t bytes, uint32_t step) { return std::max((bytes + step - 1) & -step, step); };
  uint32_t least = roundUp(sharedBytes, 16);
  uint32_t most = roundUp(least, std::max(std::bit_floor(least) / 2, 1024U));
  most = std::max<uint32_t>(least, std::min<uint64_t>(most, adapter.target.sharedBytes));

  auto &[lock, list] = variants[kernel.index];
  std::scoped_lock held(lock);
  for (const Variant &variant : list)
    if (variant.group == group && variant.sharedBytes >= least && variant.sharedBytes <= most)
      return variant.pipeline;
  return list.emplace_back(compile(kernel, group, list.empty() || !kernel.hasGroups ? least : most)).pipeline;
}

VulkanCode::Variant VulkanCode::compile(const Kernel &kernel, const Size &group, uint32_t sharedBytes) const {
  std::array<uint32_t, kSharedBytes + 1> values{};
  std::ranges::copy(group, &values[kGroupSizeX]);
  values[kSharedBytes] = sharedBytes;
  std::array<VkSpecializationMapEntry, values.size()> entries{};
  for (uint32_t id = 0; id < entries.size(); ++id)
    entries[id] = {.constantID = id, .offset = id * uint32_t{sizeof(uint32_t)}, .size = sizeof(uint32_t)};
  VkSpecializationInfo constants{.mapEntryCount = entries.size(),
                                 .pMapEntries = entries.data(),
                                 .dataSize = sizeof(values),
                                 .pData = values.data()};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo warp{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = kernel.warpSize};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = module,
                                             .pName = kernel.symbol,
                                             .pSpecializationInfo = &constants},
                                   .layout = layout};
  if (kernel.warpSize > 1) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    info.stage.pNext = adapter.hasManyWarpSizes ? &warp : nullptr;
  }
  Variant variant{group, sharedBytes, decltype(Variant::pipeline)(connection)};
  check(variant.pipeline.make(connection.api.vkCreateComputePipelines, VK_NULL_HANDLE, 1, &info),
        concat("compile kernel '", kernel.symbol, "'").c_str());
  return variant;
}

} // namespace kern::runtime::vulkan
