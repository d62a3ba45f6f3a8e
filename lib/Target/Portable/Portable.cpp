// The order of the steps to the portable form, and what both back ends ask about it.
#include "Portable.h"

#include "../LLVMCodegen.h"
#include "kern/ABI/Launch.h"
#include "kern/Analysis/Agreement.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace kern::portable {

LogicalResult mapIndexSpace(ModuleOp module, unsigned mostReturns) {
  if (failed(coarsen(module)))
    return failure();
  lowerWideAccesses(kernelsOf(module));
  TargetDescription target = targetOf(module);
  for (gpu::GPUFuncOp kernel : kernelsOf(module).getOps<gpu::GPUFuncOp>()) {
    lowerFailuresAndVotes(kernel, mostReturns);
    auto findWarps = [](Operation *op) {
      return op->hasTrait<WarpCollective>() ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (kernel.walk(findWarps).wasInterrupted())
      kernel->setAttr(low::kWarpSize, Builder(kernel).getI64IntegerAttr(target.warpSize));
  }
  lowerHalves(kernelsOf(module));
  return success();
}

namespace {

/// How far some run of a kernel may have come through a write, a barrier and an access.
enum class Progress : uint8_t { None, Written, Published, Passed };

} // namespace

/// No thread reads the error record or the print log.
static bool isUsersGlobal(Value root, gpu::GPUFuncOp kernel) {
  auto type = dyn_cast<RootType>(root.getType());
  if (!type || type.getSpace() != Space::Global)
    return false;
  auto argument = dyn_cast<BlockArgument>(root);
  auto word = argument && argument.getOwner() == &kernel.front()
                  ? kernel.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), low::kWord)
                  : IntegerAttr();
  return !word || word.getInt() >= kStreamWordCount;
}

static Progress follow(Operation *op, gpu::GPUFuncOp kernel, Progress progress) {
  if (isa<GroupBarrierOp, WarpBarrierOp>(op))
    return progress == Progress::Written ? Progress::Published : progress;
  if (isa<MemLoadOp, MemStoreOp, MemAtomicOp, func::CallOp>(op) &&
      any_of(op->getOperands(), [&](Value operand) { return isUsersGlobal(operand, kernel); })) {
    if (progress == Progress::Published)
      return Progress::Passed;
    return isa<MemLoadOp>(op) ? progress : std::max(progress, Progress::Written);
  }
  Progress before = progress;
  do {
    before = progress;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        progress = follow(&inner, kernel, progress);
  } while (progress != before && isa<LoopLikeOpInterface>(op));
  return progress;
}

bool passesDataGlobally(gpu::GPUFuncOp kernel) {
  auto orders = [](Operation *function) {
    auto visit = [](Operation *op) {
      auto atomic = dyn_cast<MemAtomicOp>(op);
      bool isOrdered = isa<FenceOp>(op) || (atomic && atomic.getOrder() != Order::Relaxed);
      return isOrdered ? WalkResult::interrupt() : WalkResult::advance();
    };
    return function->walk(visit).wasInterrupted();
  };
  return orders(kernel) || any_of(kernel->getBlock()->getOps<func::FuncOp>(), orders) ||
         follow(kernel, kernel, Progress::None) == Progress::Passed;
}

} // namespace kern::portable
