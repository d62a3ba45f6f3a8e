// Splits a module into instructions, checks what it asks for, and adapts it to a driver.
#include "VulkanSpirv.h"

#include "VulkanLavapipe.h"
#include "kern/Runtime/Error.h"

#include <cstring>
#include <set>

namespace kern::runtime::vulkan {
namespace {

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

Spirv split(std::span<const uint8_t> bytes) {
  Words words(bytes.size() / sizeof(uint32_t));
  if (bytes.size() % sizeof(uint32_t) != 0 || words.size() <= kSpirvHeaderWords)
    refuseDamage("its code is not SPIR-V");
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != kSpirvMagic)
    refuseDamage("its code is not SPIR-V");
  auto next = words.begin() + kSpirvHeaderWords;
  Spirv spirv{.header = {words.begin(), next}};
  while (next != words.end()) {
    ptrdiff_t length = *next >> 16;
    if (length == 0 || length > words.end() - next)
      refuseDamage("its SPIR-V has an instruction of a bad length");
    spirv.instructions.push_back({static_cast<Op>(*next), {next + 1, next + length}});
    next += length;
  }
  return spirv;
}

Words join(const Spirv &spirv) {
  Words words = spirv.header;
  for (const auto &[op, operands] : spirv.instructions) {
    words.push_back((operands.size() + 1) << 16 | op);
    words.insert(words.end(), operands.begin(), operands.end());
  }
  return words;
}

void checkNeeds(const Adapter &adapter, const Spirv &spirv, std::span<const Kernel> kernels) {
  std::set<std::string_view> entryPoints;
  for (const Instruction &instruction : spirv.instructions) {
    if (instruction.is(kOpCapability, 1))
      checkCapability(adapter, instruction.operands[0]);
    if (instruction.is(kOpEntryPoint, 3))
      entryPoints.insert(instruction.text(2));
  }
  for (const Kernel &kernel : kernels) {
    if (kernel.deferred)
      continue;
    if (!entryPoints.contains(kernel.symbol))
      refuseDamage("its code has no kernel '", kernel.symbol, "'");
    if (kernel.warpSize > 1 &&
        (kernel.warpSize != adapter.target.warpSize || !kernel.hasGroups || kernel.groupSize % kernel.warpSize != 0))
      refuseDamage("kernel '", kernel.symbol, "' has a bad warp size");
  }
}

/// Asks for it in the way that the device knows.
void adaptReconvergence(const Adapter &adapter, Spirv &spirv) {
  for (Instruction &instruction : spirv.instructions) {
    Words &operands = instruction.operands;
    if (instruction.is(kOpExecutionMode, 2) && operands[1] == kUniformControlFlow.executionMode) {
      checkCapability(adapter, kGroupNonUniform);
      operands[1] = adapter.reconvergence->executionMode;
    } else if (instruction.is(kOpExtension, 1) && instruction.text(0) == kUniformControlFlow.spirvExtension) {
      checkCapability(adapter, kGroupNonUniform);
      std::string_view name = adapter.reconvergence->spirvExtension;
      operands.assign(name.size() / sizeof(uint32_t) + 1, 0);
      std::memcpy(operands.data(), name.data(), name.size());
    }
  }
}

} // namespace

std::vector<uint32_t> prepareSpirv(const Adapter &adapter, const Artifact &artifact) {
  Spirv spirv = split(artifact.code());
  checkNeeds(adapter, spirv, artifact.kernels());
  adaptReconvergence(adapter, spirv);
  if (adapter.isLavapipe)
    adaptToLavapipe(spirv);
  return join(spirv);
}

} // namespace kern::runtime::vulkan
