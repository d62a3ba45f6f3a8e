#include "Widener.h"

#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kern {

/// The widener then has one kind of loop to deal with.
static void rewriteAsWhile(scf::ForOp op) {
  OpBuilder builder(op);
  Location loc = op.getLoc();
  SmallVector<Value> initial = {op.getLowerBound()};
  append_range(initial, op.getInitArgs());
  SmallVector<Type> types(ValueRange(initial).getTypes());
  auto loop = scf::WhileOp::create(builder, loc, types, initial);
  Block *before = builder.createBlock(&loop.getBefore(), {}, types, SmallVector<Location>(types.size(), loc));
  auto below = op.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt;
  Value more = arith::CmpIOp::create(builder, loc, below, before->getArgument(0), op.getUpperBound());
  scf::ConditionOp::create(builder, loc, more, before->getArguments());

  loop.getAfter().takeBody(op.getRegion());
  builder.setInsertionPoint(loop.getYieldOp());
  Value next = arith::AddIOp::create(builder, loc, loop.getAfterArguments().front(), op.getStep());
  loop.getYieldOp()->insertOperands(0, next);
  op->replaceAllUsesWith(loop.getResults().drop_front());
  op.erase();
}

/// Gives the kernel its box in place of the words that it does not use, and gives the ops of its body.
static SmallVector<Operation *> prepare(gpu::GPUFuncOp kernel, unsigned rank) {
  kernel.getContext()->loadDialect<vector::VectorDialect>();
  kernel.walk(rewriteAsWhile);
  BitVector unused;
  for (BlockArgument argument : kernel.getArguments())
    unused.push_back(argument.use_empty());
  (void)kernel.eraseArguments(unused);
  for (unsigned count = 0; count < 2 * rank; ++count)
    (void)kernel.insertArgument(0, IntegerType::get(kernel.getContext(), 64), {}, kernel.getLoc());
  return to_vector(llvm::make_pointer_range(kernel.getBody().front().without_terminator()));
}

ThreadBody::ThreadBody(gpu::GPUFuncOp kernel)
    : kernel(kernel), axes(kernel->getAttrOfType<IntegerAttr>(low::kRank).getInt()), ops(prepare(kernel, axes)),
      analysis(kernel) {}

ThreadBody::~ThreadBody() {
  for (Operation *op : reverse(ops))
    if (op->use_empty())
      op->erase();
}

void ThreadBody::emitThread(OpBuilder &builder, ValueRange index) {
  IRMapping mapping;
  for (Operation *op : ops) {
    if (auto id = dyn_cast<gpu::GlobalIdOp>(op))
      mapping.map(id.getResult(), index[static_cast<size_t>(id.getDimension())]);
    else if (isa<arith::IndexCastOp>(op))
      mapping.map(op->getResult(0), mapping.lookup(op->getOperand(0)));
    else if (!isa<MemLocalOp>(op))
      builder.clone(*op, mapping);
  }
}

void ThreadBody::emitGang(OpBuilder &builder, const GangShape &shape, ValueRange index, Value count, bool mostlyFull) {
  for (Operation *op : ops) {
    auto local = dyn_cast<MemLocalOp>(op);
    if (!local || gangLocals.contains(local))
      continue;
    constexpr uint64_t kCacheLine = 64;
    OpBuilder top(local);
    gangLocals[local] =
        MemLocalOp::create(top, local.getLoc(), local.getType(), local.getSize() * shape.width, kCacheLine);
  }
  Widener(builder, kernel.getLoc(), shape, analysis, gangLocals).run(ops, index, count, mostlyFull);
}

} // namespace kern
