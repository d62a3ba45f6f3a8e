// Splits a module into instructions, checks what it asks for, and adapts it to a driver.
#include "VulkanSpirv.h"

#include "kern/Runtime/Error.h"

#include <cstring>
#include <map>
#include <set>

namespace kern::runtime::vulkan {
namespace {

// From the SPIR-V specification.
constexpr uint32_t kSpirvMagic = 0x07230203;
constexpr size_t kSpirvHeaderWords = 5;
constexpr size_t kIdBoundWord = 3;
constexpr uint32_t kGroupNonUniform = 61;
constexpr uint32_t kSubgroupScope = 3;
constexpr uint32_t kInputStorage = 1;
constexpr uint32_t kBuiltInDecoration = 11;
constexpr uint32_t kSubgroupLocalInvocationId = 41;

enum Op : uint16_t {
  kOpExtension = 10,
  kOpEntryPoint = 15,
  kOpExecutionMode = 16,
  kOpCapability = 17,
  kOpTypeInt = 21,
  kOpTypePointer = 32,
  kOpConstant = 43,
  kOpFunction = 54,
  kOpVariable = 59,
  kOpLoad = 61,
  kOpStore = 62,
  kOpDecorate = 71,
  kOpUConvert = 113,
  kOpConvertUToPtr = 120,
  kOpIAdd = 128,
  kOpIEqual = 170,         // The first comparison of integers.
  kOpSLessThanEqual = 179, // The last.
  kOpShiftRightLogical = 194,
  kOpControlBarrier = 224,
  kOpMemoryBarrier = 225,
  kOpLoopMerge = 246,
  kOpLabel = 248,
  kOpBranch = 249,
  kOpBranchConditional = 250,
};

using Words = std::vector<uint32_t>;

struct Instruction {
  Op op;
  Words operands;

  [[nodiscard]] bool is(Op wanted, size_t leastOperands) const {
    return op == wanted && operands.size() >= leastOperands;
  }

  /// The string that starts at an operand.
  [[nodiscard]] std::string_view text(size_t first) const {
    const auto *start = reinterpret_cast<const char *>(operands.data() + first);
    return {start, strnlen(start, (operands.size() - first) * sizeof(uint32_t))};
  }
};

struct Spirv {
  Words header;
  std::vector<Instruction> instructions;
};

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

/// lavapipe takes a warp's barrier for a group's, and loses the warps that meet more of them. Its lanes never part, so
/// the barrier's fence is enough.
void weakenWarpBarriers(Spirv &spirv) {
  std::set<uint32_t> subgroupScopes;
  for (Instruction &instruction : spirv.instructions) {
    const Words &operands = instruction.operands;
    if (instruction.is(kOpConstant, 3) && operands[2] == kSubgroupScope)
      subgroupScopes.insert(operands[1]);
    else if (instruction.is(kOpControlBarrier, 3) && subgroupScopes.contains(operands[0]))
      instruction = {kOpMemoryBarrier, {operands[1], operands[2]}};
  }
}

/// The stores of constants of `type` that start a loop which does not simply count, so that lanes may leave it apart.
std::set<const Instruction *> findCounterStarts(const Spirv &spirv, uint32_t type) {
  std::set<uint32_t> constants;
  std::set<uint32_t> comparisons;
  std::set<const Instruction *> latest;
  std::map<uint32_t, std::set<const Instruction *>> byExit;
  std::set<const Instruction *> starts;
  for (const Instruction &instruction : spirv.instructions) {
    const auto &[op, operands] = instruction;
    if (instruction.is(kOpConstant, 2) && operands[0] == type)
      constants.insert(operands[1]);
    else if (op >= kOpIEqual && op <= kOpSLessThanEqual && operands.size() > 1)
      comparisons.insert(operands[1]);
    else if (instruction.is(kOpStore, 2) && constants.contains(operands[1]))
      latest.insert(&instruction);
    else if (instruction.is(kOpLoopMerge, 1))
      byExit[operands[0]] = latest;
    else if (instruction.is(kOpBranchConditional, 3) && !comparisons.contains(operands[0]))
      starts.merge(byExit[operands[2]]);
    if (op != kOpStore && op != kOpBranch && op != kOpLabel)
      latest.clear();
  }
  return starts;
}

/// lavapipe runs short branches, and the rest of a loop's body, even if no lane is in them. It masks a load there only
/// if the lanes' addresses may differ. So this adds to each address a zero that seems to: the lane's number >> 16.
/// A kernel's first block always runs, and is left alone so that the words that it loads stay uniform.
/// Counters get the zero too: lavapipe looks up a uniform one in the first active lane, which slows each trip by half.
void makeValuesVary(Spirv &spirv) {
  auto newId = [&] { return spirv.header[kIdBoundWord]++; };
  uint32_t i32 = 0;
  uint32_t i64 = 0;
  uint32_t index = 0;
  for (const Instruction &instruction : spirv.instructions) {
    const Words &operands = instruction.operands;
    if (instruction.is(kOpTypeInt, 3) && operands[1] >= 32 && operands[2] == 0)
      (operands[1] == 32 ? i32 : i64) = operands[0];
    if (instruction.is(kOpDecorate, 3) && operands[1] == kBuiltInDecoration &&
        operands[2] == kSubgroupLocalInvocationId)
      index = operands[0];
  }
  if (i32 == 0 || i64 == 0)
    return;

  uint32_t sixteen = newId();
  std::vector<Instruction> decorations;
  std::vector<Instruction> globals = {{kOpConstant, {i32, sixteen, 16}}};
  if (index == 0) {
    uint32_t pointer = newId();
    index = newId();
    decorations.push_back({kOpDecorate, {index, kBuiltInDecoration, kSubgroupLocalInvocationId}});
    globals.push_back({kOpTypePointer, {pointer, kInputStorage, i32}});
    globals.push_back({kOpVariable, {pointer, index, kInputStorage}});
  }

  std::vector<Instruction> changed = {{kOpCapability, {kGroupNonUniform}}};
  auto insertOnce = [&](std::vector<Instruction> &waiting) {
    changed.insert(changed.end(), waiting.begin(), waiting.end());
    waiting.clear();
  };
  auto compute = [&](Op op, uint32_t type, Words inputs) {
    inputs.insert(inputs.begin(), {type, newId()});
    return changed.emplace_back(Instruction{op, std::move(inputs)}).operands[1];
  };
  auto vary = [&](uint32_t type, uint32_t &value) {
    uint32_t zero = compute(kOpShiftRightLogical, i32, {compute(kOpLoad, i32, {index}), sixteen});
    value = compute(kOpIAdd, type, {value, type == i32 ? zero : compute(kOpUConvert, i64, {zero})});
  };
  std::set<const Instruction *> narrowCounters = findCounterStarts(spirv, i32);
  std::set<const Instruction *> wideCounters = findCounterStarts(spirv, i64);
  std::set<uint32_t> kernels;
  bool isKernel = false;
  unsigned blocks = 0;
  for (Instruction &instruction : spirv.instructions) {
    Words &operands = instruction.operands;
    if (instruction.is(kOpEntryPoint, 3)) {
      kernels.insert(operands[1]);
      size_t inputs = std::min(3 + instruction.text(2).size() / sizeof(uint32_t), operands.size());
      if (std::ranges::count(std::span(operands).subspan(inputs), index) == 0)
        operands.push_back(index);
    } else if (instruction.op == kOpDecorate) {
      insertOnce(decorations);
    } else if (instruction.is(kOpFunction, 2)) {
      insertOnce(globals);
      isKernel = kernels.contains(operands[1]);
      blocks = 0;
    } else if (instruction.op == kOpLabel) {
      ++blocks;
    } else if (instruction.is(kOpConvertUToPtr, 3) && (!isKernel || blocks > 1)) {
      vary(i64, operands[2]);
    } else if (narrowCounters.contains(&instruction) || wideCounters.contains(&instruction)) {
      vary(wideCounters.contains(&instruction) ? i64 : i32, operands[1]);
    }
    changed.push_back(std::move(instruction));
  }
  spirv.instructions = std::move(changed);
}

} // namespace

std::vector<uint32_t> prepareSpirv(const Adapter &adapter, const Artifact &artifact) {
  Spirv spirv = split(artifact.code());
  checkNeeds(adapter, spirv, artifact.kernels());
  adaptReconvergence(adapter, spirv);
  if (adapter.isLavapipe) {
    weakenWarpBarriers(spirv);
    makeValuesVary(spirv);
  }
  return join(spirv);
}

} // namespace kern::runtime::vulkan
