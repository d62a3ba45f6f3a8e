#include "WholeRows.h"

#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kern::opencl {

void admitWholeRows(gpu::GPUFuncOp kernel) {
  auto ids = kernel.getOps<gpu::ThreadIdOp>();
  auto id = find_if(ids, [](gpu::ThreadIdOp op) { return op.getDimension() == gpu::Dimension::x; });
  if (kernel->hasAttr(low::kGroupShape) || id == ids.end())
    return;

  // The ops from the id to the test only add to it and scale it. They are repeated for the last thread.
  auto thread = dyn_cast_or_null<arith::IndexCastUIOp>((*id)->getNextNode());
  if (!thread)
    return;
  ImplicitLocOpBuilder builder(kernel.getLoc(), thread);
  Value size =
      arith::IndexCastUIOp::create(builder, thread.getType(), gpu::BlockDimOp::create(builder, gpu::Dimension::x));
  IRMapping last;
  Value one = arith::ConstantIntOp::create(builder, thread.getType(), 1);
  last.map(thread.getResult(), arith::SubIOp::create(builder, size, one).getResult());
  for (Operation *op = thread->getNextNode(); op; op = op->getNextNode()) {
    if (!isa<arith::AddIOp, arith::MulIOp, arith::CmpIOp>(op) ||
        none_of(op->getOperands(), [&](Value operand) { return last.contains(operand); }))
      continue;
    builder.setInsertionPoint(op);
    Operation *copy = builder.clone(*op, last);
    if (auto isInside = dyn_cast<arith::CmpIOp>(op)) {
      builder.setInsertionPointAfter(op);
      auto either = arith::OrIOp::create(builder, copy->getResult(0), isInside);
      return isInside.getResult().replaceAllUsesExcept(either, either);
    }
  }
}

} // namespace kern::opencl
