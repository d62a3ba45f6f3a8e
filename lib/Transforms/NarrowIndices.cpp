// --kern-narrow-indices. Sums and products are the same modulo 2^32 at either width, so a value can be recomputed in
// 32 bits wherever its user is known to need no more. Addresses keep their 64-bit arithmetic.
#include "kern/Analysis/Flow.h"
#include "kern/Analysis/Uniformity.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Loops.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"

using namespace mlir;
using namespace kern;

namespace {

class Narrower {
public:
  explicit Narrower(gpu::GPUFuncOp kernel) : kernel(kernel), builder(kernel), lanes(kernel) {}

  // Everything is decided before anything changes, since the analyses describe the kernel as it was.
  void run() {
    kernel.walk([&](Operation *op) { op->getNumRegions() > 0 ? planCopies(op) : plan(op); });
    for (Value value : copies) {
      value.setType(builder.getI32Type());
      builder.setInsertionPointAfterValue(value);
      auto wide = arith::ExtSIOp::create(builder, value.getLoc(), builder.getI64Type(), value);
      value.replaceAllUsesExcept(wide, wide);
    }
    for (const auto &step : steps)
      step();
    for (OpOperand *operand : copiedOperands)
      operand->set(narrow(operand->get()));
  }

private:
  bool fits(Value value) { return value.getType().isInteger(64) && ranges.of(value).fitsIn32Bits(); }
  bool isNatural(Value value) { return ranges.of(value).low >= 0; }
  bool isLinear(Value value) { return lanes.strideOf(value).value_or(0) != 0; }

  /// The low 32 bits of an i64.
  Value narrow(Value value) {
    if (Value known = narrowed.lookup(value))
      return known;
    Operation *op = value.getDefiningOp();
    Type type = builder.getI32Type();
    APInt shift;
    bool distributes =
        isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                        arith::SelectOp, UndefinedOp>(op) ||
        (isa_and_present<arith::ShLIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&shift)) && shift.ult(32));
    if (distributes)
      return narrowed[value] = recreate(op, op->getName(), type);
    builder.setInsertionPointAfterValue(value);
    return narrowed[value] = builder.createOrFold<arith::TruncIOp>(value.getLoc(), type, value);
  }

  /// An op beside `op`, on the low halves of its operands.
  Value recreate(Operation *op, OperationName name, Type type) {
    auto operands =
        map_to_vector(op->getOperands(), [&](Value x) { return x.getType().isInteger(64) ? narrow(x) : x; });
    OperationState state(op->getLoc(), name, operands, type,
                         isa<arith::CmpIOp>(op) ? op->getAttrs() : ArrayRef<NamedAttribute>());
    builder.setInsertionPoint(op);
    return builder.create(state)->getResult(0);
  }

  template <typename Op>
  OperationName nameOf() {
    return {Op::getOperationName(), builder.getContext()};
  }

  void replace(Operation *op, std::function<Value()> make) {
    steps.emplace_back([this, op, make = std::move(make)] {
      Value value = make();
      Type type = op->getResult(0).getType();
      builder.setInsertionPoint(op);
      if (value.getType() != type && type.isInteger(64))
        value = arith::ExtSIOp::create(builder, op->getLoc(), type, value);
      else if (value.getType() != type)
        value = arith::TruncIOp::create(builder, op->getLoc(), type, value);
      op->getResult(0).replaceAllUsesWith(value);
    });
  }

  std::optional<bool> decide(arith::CmpIOp compare) {
    // A bounds check is worth a look at the branches around it.
    bool isCheck = is_contained({arith::CmpIPredicate::ult, arith::CmpIPredicate::uge}, compare.getPredicate());
    if (isCheck && RangeAnalysis::isBelow(compare.getLhs(), compare.getRhs(), compare) &&
        ranges.at(compare.getLhs(), compare).low >= 0)
      return compare.getPredicate() == arith::CmpIPredicate::ult;
    auto rangeOf = [&](Value value) {
      unsigned width = value.getType().getIntOrFloatBitWidth();
      kern::Range range = isCheck ? ranges.at(value, compare) : ranges.of(value);
      return ConstantIntRanges::fromSigned(APInt(width, range.low, true), APInt(width, range.high, true));
    };
    return intrange::evaluatePred(static_cast<intrange::CmpPredicate>(compare.getPredicate()),
                                  rangeOf(compare.getLhs()), rangeOf(compare.getRhs()));
  }

  void plan(Operation *op) {
    if (op->getNumResults() != 1 || op->getNumOperands() == 0 || !op->getOperand(0).getType().isSignlessInteger())
      return;
    Type type = op->getResult(0).getType();
    Value x = op->getOperand(0);
    Value y = op->getOperands().back();
    auto as = [&](OperationName name, Type result) { replace(op, [=, this] { return recreate(op, name, result); }); };
    Type word = builder.getI32Type();

    if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
      if (std::optional<bool> truth = decide(compare))
        replace(op, [=, this] {
          builder.setInsertionPoint(op);
          return arith::ConstantOp::create(builder, op->getLoc(), builder.getBoolAttr(*truth));
        });
      else if (fits(x) && fits(y))
        as(op->getName(), type);
    } else if (APInt bits; isa<arith::AndIOp>(op) && type.isInteger(64) && matchPattern(y, m_ConstantInt(&bits))) {
      // A test of alignment.
      if (bits.ult(knownMultiple(x, 1, 1 << 12)))
        replace(op, [=, this] {
          builder.setInsertionPoint(op);
          return arith::ConstantOp::create(builder, op->getLoc(), builder.getZeroAttr(type));
        });
    } else if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
      if (fits(x) && (isa<arith::SIToFPOp>(op) || isNatural(x)))
        as(nameOf<arith::SIToFPOp>(), type);
    } else if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemUIOp, arith::MinSIOp, arith::MaxSIOp>(op)) {
      if (fits(x) && fits(y) && isNatural(x) && isNatural(y))
        as(isa<arith::DivSIOp>(op) ? nameOf<arith::DivUIOp>() : op->getName(), word);
      else if (fits(x) && fits(y) && !isa<arith::DivUIOp, arith::RemUIOp>(op))
        as(op->getName(), word);
    } else if (isa<arith::ShRSIOp, arith::ShRUIOp>(op)) {
      if (fits(x) && isNatural(y) && ranges.of(y).high < 32 && (isa<arith::ShRSIOp>(op) || isNatural(x)))
        as(op->getName(), word);
    } else if (isa<arith::TruncIOp>(op) && x.getType().isInteger(64) && x.getDefiningOp()) {
      replace(op, [=, this] { return narrow(op->getOperand(0)); });
    } else if (isa<arith::MulIOp>(op) && fits(x) && lanes.isVarying(x) && matchPattern(y, m_Constant())) {
      // Most likely an index that is scaled to bytes. Gathers are fastest with 32-bit indices.
      steps.emplace_back([op, type, this] {
        Value index = narrow(op->getOperand(0));
        builder.setInsertionPoint(op);
        op->setOperand(0, arith::ExtSIOp::create(builder, op->getLoc(), type, index));
      });
    }
  }

  /// A value that a branch or loop passes on is narrowed if it fits, or if only its low half is used. One that grows
  /// from lane to lane is not, as the accesses that it indexes would no longer be seen to be contiguous.
  void planCopies(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && all_of(op->getOperands().take_front(3), [&](Value bound) { return fits(bound); }) &&
        fits(loop.getInductionVar()) && !isLinear(loop.getInductionVar()) &&
        ranges.of(loop.getUpperBound()).high - 1 + ranges.of(loop.getStep()).high <= INT32_MAX) {
      copies.push_back(loop.getInductionVar());
      copiedOperands.insert_range(make_pointer_range(op->getOpOperands().take_front(3)));
    }
    auto canNarrow = [&](Value value) {
      return !isLinear(value) && (fits(value) || all_of(value.getUses(), [&](OpOperand &use) {
                                    return isa<arith::TruncIOp>(use.getOwner()) || copiedOperands.contains(&use);
                                  }));
    };
    SmallVector<Value> candidates(isa<scf::WhileOp>(op) ? ValueRange(op->getRegion(0).getArguments()) : ValueRange());
    append_range(candidates, op->getResults());
    for (Value value : candidates) {
      SmallVector<OpOperand *, 2> sources = incomingOperands(value);
      SmallVector<Value, 2> group = outgoingValues(*sources.front());
      if (value.getType().isInteger(64) && all_of(group, canNarrow)) {
        copies.append(group);
        copiedOperands.insert_range(sources);
      }
    }
  }

  gpu::GPUFuncOp kernel;
  OpBuilder builder;
  RangeAnalysis ranges;
  UniformityAnalysis lanes;
  SmallVector<std::function<void()>> steps;
  SmallVector<Value> copies;
  SetVector<OpOperand *> copiedOperands;
  DenseMap<Value, Value> narrowed;
};

} // namespace

LogicalResult kern::narrowIndices(ModuleOp module) {
  module.walk([](gpu::GPUFuncOp kernel) { Narrower(kernel).run(); });
  module.walk([](FunctionOpInterface function) {
    RangeAnalysis ranges;
    SmallVector<scf::ForOp> unsafe;
    function.walk([&](scf::ForOp loop) {
      if (ranges.mayOverflow(loop))
        unsafe.push_back(loop);
    });
    for (scf::ForOp loop : unsafe)
      rewriteAsWhile(loop, /*mayOverflow=*/true);
  });
  return success();
}
