// A SPIR-V module as a list of instructions.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace kern::runtime::vulkan {

// From the SPIR-V specification.
inline constexpr uint32_t kSpirvMagic = 0x07230203;
inline constexpr size_t kSpirvHeaderWords = 5;
inline constexpr size_t kIdBoundWord = 3;
inline constexpr uint32_t kGroupNonUniform = 61;
inline constexpr uint32_t kSubgroupScope = 3;
inline constexpr uint32_t kInputStorage = 1;
inline constexpr uint32_t kBuiltInDecoration = 11;
inline constexpr uint32_t kSubgroupLocalInvocationId = 41;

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

} // namespace kern::runtime::vulkan
