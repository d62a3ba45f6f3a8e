#include "CarriedLoads.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace kern;

/// The scale and the constant that make `value` of the thread's index. Nothing wraps, since that has 31 bits.
static std::optional<std::pair<int64_t, int64_t>> asLinear(Value value, Value index, unsigned depth = 0) {
  if (value == index)
    return std::pair(1, 0);
  Operation *op = value.getDefiningOp();
  if (depth > 5 ||
      !isa_and_present<arith::IndexCastOp, arith::TruncIOp, arith::ExtSIOp, arith::AddIOp, arith::MulIOp>(op))
    return std::nullopt;
  auto inner = asLinear(op->getOperand(0), index, depth + 1);
  bool isWide = value.getType().isInteger(64) || value.getType().isIndex();
  if (!inner || !(isWide || (value.getType().isInteger(32) && inner->first == 1 && inner->second < 256 &&
                             !isa<arith::MulIOp>(op))))
    return std::nullopt;
  if (op->getNumOperands() == 1)
    return inner;
  APInt constant;
  if (!matchPattern(op->getOperand(1), m_ConstantInt(&constant)) || constant.uge(32))
    return std::nullopt;
  int64_t by = constant.getSExtValue();
  auto [scale, start] = *inner;
  return isa<arith::AddIOp>(op) ? std::pair(scale, start + by) : std::pair(scale * by, start * by);
}

void kern::carryLoadToNextThread(scf::ForOp threads) {
  if (holds<MemAtomicOp, FenceOp>(threads))
    return;
  using Place = std::tuple<Value, Type, int64_t, int64_t>;
  DenseMap<Place, MemLoadOp> earlier;
  for (Operation &op : *threads.getBody()) {
    auto next = dyn_cast<MemLoadOp>(op);
    if (!next && !isSpeculable(&op))
      return;
    auto offset = next && threads.isDefinedOutsideOfLoop(next.getRoot())
                      ? asLinear(next.getOffset(), threads.getInductionVar())
                      : std::nullopt;
    if (!offset)
      continue;
    auto [scale, start] = *offset;
    MemLoadOp own = earlier.lookup({next.getRoot(), next.getType(), scale, start - scale});
    earlier[{next.getRoot(), next.getType(), scale, start}] = next;
    if (!own)
      continue;

    IRRewriter rewriter(threads);
    Location loc = own.getLoc();
    auto number = [&](int64_t x) -> Value { return arith::ConstantIntOp::create(rewriter, loc, x, 64); };
    Value scaled = arith::MulIOp::create(rewriter, loc, threads.getLowerBound(), number(scale));
    own.getOffsetMutable().set(arith::AddIOp::create(rewriter, loc, scaled, number(start - scale)));
    own->moveBefore(threads);
    auto passOn = [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return SmallVector<Value>{next}; };
    (void)threads.replaceWithAdditionalYields(rewriter, own.getResult(), /*replaceInitOperandUsesInLoop=*/true, passOn);
    return;
  }
}
