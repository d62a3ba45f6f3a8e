#include "Guard.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

void kern::portable::guard(ImplicitLocOpBuilder &builder, ArrayRef<Operation *> ops, function_ref<Value()> condition) {
  scf::IfOp bare;
  for (Operation *op : ops) {
    auto isInside = [&](Value operand) { return bare && operand.getParentBlock() == bare.thenBlock(); };
    if (isa<MemLocalOp>(op) || (isSpeculable(op) && none_of(op->getOperands(), isInside))) {
      if (bare)
        op->moveBefore(bare);
      continue;
    }
    if (!bare) {
      builder.setInsertionPoint(op);
      bare = scf::IfOp::create(builder, condition());
    }
    op->moveBefore(bare.thenYield());
  }
  if (!bare)
    return;

  auto isOutside = [&](OpOperand &use) { return !bare->isProperAncestor(use.getOwner()); };
  SmallVector<Value> escaping;
  for (Operation &op : *bare.thenBlock())
    copy_if(op.getResults(), std::back_inserter(escaping), [&](Value x) { return any_of(x.getUses(), isOutside); });
  if (escaping.empty())
    return;
  builder.setInsertionPointAfter(bare);
  auto giving =
      scf::IfOp::create(builder, ValueRange(escaping).getTypes(), bare.getCondition(), /*withElseRegion=*/true);
  for (auto [value, result] : zip_equal(escaping, giving.getResults()))
    value.replaceUsesWithIf(result, isOutside);
  giving.getThenRegion().takeBody(bare.getThenRegion());
  giving.thenYield()->setOperands(escaping);
  builder.setInsertionPointToStart(giving.elseBlock());
  scf::YieldOp::create(
      builder, map_to_vector(escaping, [&](Value x) -> Value { return UndefinedOp::create(builder, x.getType()); }));
  bare.erase();
}
