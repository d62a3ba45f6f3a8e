#include "VulkanLavapipe.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace kern::runtime::vulkan {
namespace {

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

void adaptToLavapipe(Spirv &spirv) {
  weakenWarpBarriers(spirv);
  makeValuesVary(spirv);
}

} // namespace kern::runtime::vulkan
