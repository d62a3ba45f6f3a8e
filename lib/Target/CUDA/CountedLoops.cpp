#include "CountedLoops.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace kern::cuda {

/// The copies of its body that a short loop over global memory should have, or 0 to leave that to LLVM. LLVM makes
/// about four, which keeps too few loads in flight to hide their latency.
static int32_t chooseUnrolling(scf::ForOp loop) {
  constexpr int32_t kCopies = 16;
  constexpr int64_t kMostCost = 16;
  std::optional<APInt> trips = loop.getStaticTripCount();
  auto isGlobal = [](MemLoadOp load) { return load.getRoot().getType().getSpace() == Space::Global; };
  bool isStraight = all_of(*loop.getBody(), [](Operation &op) { return op.getNumRegions() == 0; });
  bool streams = isStraight && costOf(loop) <= kMostCost && any_of(loop.getOps<MemLoadOp>(), isGlobal);
  return streams && trips && trips->urem(kCopies) == 0 ? kCopies : 0;
}

void describeCountedLoops(gpu::GPUFuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  context->loadDialect<LLVM::LLVMDialect>();
  kernel.walk([&](scf::ForOp counted) {
    int32_t copies = chooseUnrolling(counted);
    bool isSigned = !counted.getUnsignedCmp();
    scf::WhileOp loop = rewriteAsWhile(counted, /*mayOverflow=*/false);
    // LLVM can then step an address instead of computing it anew.
    if (isSigned)
      cast<arith::AddIOp>(loop.getYieldOp().getOperand(0).getDefiningOp())
          .setOverflowFlags(arith::IntegerOverflowFlags::nsw);
    if (copies == 0)
      return;
    IntegerAttr count = Builder(context).getI32IntegerAttr(copies);
    auto unroll = LLVM::LoopUnrollAttr::get(context, {}, count, {}, {}, {}, {}, {});
    loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {}, {}, {}, {}, {}, {},
                                                                   {}, {}, {}, {}, {}));
  });
}

} // namespace kern::cuda
