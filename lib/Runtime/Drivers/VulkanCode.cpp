// Checks that a device can take a module, since a driver may crash on one that it cannot, and makes its pipelines.
#include "VulkanCode.h"

#include "kern/Runtime/Error.h"

#include <cstring>
#include <set>

namespace kern::runtime::vulkan {
namespace {

// From the SPIR-V specification.
constexpr uint32_t kSpirvMagic = 0x07230203;
constexpr size_t kSpirvHeaderWords = 5;
constexpr uint32_t kOpExtension = 10;
constexpr uint32_t kOpEntryPoint = 15;
constexpr uint32_t kOpExecutionMode = 16;
constexpr uint32_t kOpCapability = 17;
constexpr uint32_t kOpConstant = 43;
constexpr uint32_t kOpControlBarrier = 224;
constexpr uint32_t kOpMemoryBarrier = 225;
constexpr uint32_t kGroupNonUniform = 61;
constexpr uint32_t kSubgroupScope = 3;

struct Capability {
  uint32_t number;
  bool Features::*present; ///< Null if every device has it.
  const char *feature;     ///< As kern calls it.
  const char *vulkanName;
};

constexpr std::array<Capability, 15> kCapabilities = {{
    {1},    // Shader
    {11},   // Int64
    {5347}, // PhysicalStorageBufferAddresses
    {10, &Features::f64, "f64", "shaderFloat64"},
    {12, &Features::atomics64, "i64_atomics", "shaderBufferInt64Atomics and shaderSharedInt64Atomics"},
    {22, &Features::int16, "i16", "shaderInt16"},
    {39, &Features::int8, "i8", "shaderInt8"},
    {kGroupNonUniform, &Features::warps, "warps", "full sub-groups with uniform control flow"},
    {64, &Features::warps, "warps", "sub-group ballots"},
    {65, &Features::warps, "warps", "sub-group shuffles"},
    {4433, &Features::storage16, "i16", "storageBuffer16BitAccess"},
    {4448, &Features::storage8, "i8", "storageBuffer8BitAccess"},
    {4464, &Features::subnormals, "subnormals", "shaderDenormPreserve"},
    {4466, &Features::floatControls, "float_controls", "shaderSignedZeroInfNanPreserve"},
    {4467, &Features::floatControls, "float_controls", "shaderRoundingModeRTE"},
}};

template <typename... Parts>
[[noreturn]] void refuseDamage(const Parts &...reason) {
  fail(KERN_ERROR_ARTIFACT, "the artifact is damaged: ", reason...);
}

void checkCapability(const Adapter &adapter, uint32_t number) {
  const auto *found = std::ranges::find(kCapabilities, number, &Capability::number);
  if (found == kCapabilities.end())
    fail(KERN_ERROR_ARTIFACT, "the artifact needs SPIR-V capability ", number, ", which this runtime does not turn on");
  if (found->present && !(adapter.features.*found->present))
    fail(KERN_ERROR_ARTIFACT, "the artifact needs the feature '", found->feature, "' (", found->vulkanName, "), which ",
         adapter.properties.deviceName, " lacks; compile it again for ", adapter.target.architecture);
}

std::string_view readString(std::span<const uint32_t> words) {
  const auto *text = reinterpret_cast<const char *>(words.data());
  return {text, strnlen(text, words.size_bytes())};
}

/// Appends an instruction, but asks for reconvergence in the way that the device knows.
void appendAdapted(const Adapter &adapter, std::span<const uint32_t> instruction, std::vector<uint32_t> &words) {
  size_t start = words.size();
  words.insert(words.end(), instruction.begin(), instruction.end());
  uint32_t opcode = instruction[0] & UINT16_MAX;
  bool isMode =
      opcode == kOpExecutionMode && instruction.size() == 3 && instruction[2] == kUniformControlFlow.executionMode;
  if (!isMode && (opcode != kOpExtension || readString(instruction.subspan(1)) != kUniformControlFlow.spirvExtension))
    return;
  checkCapability(adapter, kGroupNonUniform);
  if (isMode) {
    words.back() = adapter.reconvergence->executionMode;
    return;
  }
  std::string_view name = adapter.reconvergence->spirvExtension;
  size_t length = 2 + name.size() / sizeof(uint32_t);
  words.resize(start);
  words.resize(start + length);
  words[start] = length << 16 | kOpExtension;
  std::memcpy(&words[start + 1], name.data(), name.size());
}

std::vector<uint32_t> readSpirv(const Adapter &adapter, const Artifact &artifact) {
  std::span<const uint8_t> bytes = artifact.code();
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  if (bytes.size() % sizeof(uint32_t) != 0 || words.size() <= kSpirvHeaderWords)
    refuseDamage("its code is not SPIR-V");
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != kSpirvMagic)
    refuseDamage("its code is not SPIR-V");

  std::set<std::string_view> entryPoints;
  std::set<uint32_t> subgroupScopes;
  std::vector<uint32_t> adapted(words.begin(), words.begin() + kSpirvHeaderWords);
  for (std::span rest = std::span(words).subspan(kSpirvHeaderWords); !rest.empty();
       rest = rest.subspan(rest[0] >> 16)) {
    uint32_t opcode = rest[0] & UINT16_MAX;
    size_t length = rest[0] >> 16;
    if (length == 0 || length > rest.size())
      refuseDamage("its SPIR-V has an instruction of a bad length");
    if (opcode == kOpCapability && length > 1)
      checkCapability(adapter, rest[1]);
    if (opcode == kOpEntryPoint && length > 3)
      entryPoints.insert(readString(rest.subspan(3, length - 3)));
    if (opcode == kOpConstant && length == 4 && rest[3] == kSubgroupScope && adapter.mistakesWarpBarriers)
      subgroupScopes.insert(rest[2]);
    if (opcode == kOpControlBarrier && length == 4 && subgroupScopes.contains(rest[1]))
      adapted.insert(adapted.end(), {3 << 16 | kOpMemoryBarrier, rest[2], rest[3]});
    else
      appendAdapted(adapter, rest.first(length), adapted);
  }
  for (const Kernel &kernel : artifact.kernels()) {
    if (kernel.deferred)
      continue;
    if (!entryPoints.contains(kernel.symbol))
      refuseDamage("its code has no kernel '", kernel.symbol, "'");
    if (kernel.warpSize > 1 &&
        (kernel.warpSize != adapter.target.warpSize || !kernel.hasGroups || kernel.groupSize % kernel.warpSize != 0))
      refuseDamage("kernel '", kernel.symbol, "' has a bad warp size");
  }
  return adapted;
}

} // namespace

VulkanCode::VulkanCode(const Connection &connection, const Adapter &adapter, const Artifact &artifact)
    : layout(connection), connection(connection), adapter(adapter), module(connection),
      variants(artifact.kernels().size()) {
  std::vector<uint32_t> words = readSpirv(adapter, artifact);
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
