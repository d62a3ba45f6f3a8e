// f16 without the hardware's help. Many devices have none, and Vulkan lets the others truncate and flush.
#include "Portable.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern::portable {
namespace {

/// Converts between an f32 and the bits of an f16.
class HalfConverter {
public:
  explicit HalfConverter(Operation *op) : builder(op->getLoc(), op) {}

  Value widen(Value half) {
    Value bits = make<arith::ExtUIOp>(word, half);
    Value size = with<arith::AndIOp>(bits, 0x7fff);
    Value moved = with<arith::ShLIOp>(size, kDroppedBits);
    Value tiny = make<arith::MulFOp>(make<arith::UIToFPOp>(single, size), real(0x1p-24F));
    Value result = ifBelow(size, kInfinity, with<arith::AddIOp>(moved, kRebias), with<arith::OrIOp>(moved, 0x7f800000));
    result = ifBelow(size, 0x400, make<arith::BitcastOp>(word, tiny), result);
    return make<arith::BitcastOp>(
        single, make<arith::OrIOp>(result, with<arith::ShLIOp>(with<arith::AndIOp>(bits, 0x8000), 16)));
  }

  Value narrow(Value x) {
    Value bits = make<arith::BitcastOp>(word, x);
    Value size = with<arith::AndIOp>(bits, INT32_MAX);
    Value isOdd = with<arith::AndIOp>(with<arith::ShRUIOp>(size, kDroppedBits), 1);
    Value rounded = make<arith::AddIOp>(with<arith::AddIOp>(size, 0xfff - kRebias), isOdd);
    Value result = with<arith::MinUIOp>(with<arith::ShRUIOp>(rounded, kDroppedBits), kInfinity);
    // The last place of 0.5 is that of a subnormal f16, so the addition rounds.
    Value tiny = make<arith::BitcastOp>(word, make<arith::AddFOp>(make<arith::BitcastOp>(single, size), real(0.5F)));
    result = ifBelow(size, 0x38800000, with<arith::SubIOp>(tiny, 0x3f000000), result);
    result = ifBelow(size, 0x7f800001, result, integer(0x7e00));
    Value sign = with<arith::AndIOp>(with<arith::ShRUIOp>(bits, 16), 0x8000);
    return make<arith::TruncIOp>(builder.getI16Type(), make<arith::OrIOp>(result, sign));
  }

  ImplicitLocOpBuilder builder;

private:
  static constexpr int64_t kDroppedBits = 13;
  static constexpr int64_t kRebias = (127 - 15) << 23;
  static constexpr int64_t kInfinity = 0x7c00;

  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return Op::create(builder, arguments...);
  }
  template <typename Op>
  Value with(Value x, int64_t y) {
    return make<Op>(x, integer(y));
  }
  Value integer(int64_t number) { return make<arith::ConstantIntOp>(word, number); }
  Value real(float number) { return make<arith::ConstantOp>(builder.getF32FloatAttr(number)); }
  Value ifBelow(Value x, int64_t bound, Value then, Value otherwise) {
    return make<arith::SelectOp>(make<arith::CmpIOp>(IntegerTest::ult, x, integer(bound)), then, otherwise);
  }

  Type word = builder.getI32Type();
  Type single = builder.getF32Type();
};

} // namespace

static bool isHalf(Type type) { return type.isF16(); }

/// An op that only moves its f16 values needs nothing but their new type.
static bool computesOnHalves(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp>(op) &&
         (any_of(op->getOperandTypes(), isHalf) || any_of(op->getResultTypes(), isHalf));
}

static void computeInSingles(Operation *op, ArrayRef<bool> halfOperands, bool halfResult) {
  HalfConverter converter(op);
  for (auto [operand, wasHalf] : zip_equal(op->getOpOperands(), halfOperands))
    if (wasHalf)
      operand.set(converter.widen(operand.get()));
  Value result = op->getResult(0);
  auto uses = to_vector(make_pointer_range(result.getUses()));
  if (halfResult)
    result.setType(converter.builder.getF32Type());
  bool isIdle = isa<arith::ExtFOp, arith::TruncFOp>(op) && op->getOperand(0).getType() == result.getType();
  converter.builder.setInsertionPointAfter(op);
  result = isIdle ? op->getOperand(0) : result;
  result = halfResult ? converter.narrow(result) : result;
  for (OpOperand *use : uses)
    use->set(result);
  if (isIdle)
    op->erase();
}

void lowerHalves(Operation *root) {
  struct Computation {
    Operation *op;
    SmallVector<bool> halfOperands;
    bool halfResult;
  };
  SmallVector<Computation> computations;
  root->walk([&](Operation *op) {
    // One with a rounding mode is left to be refused.
    if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
        computesOnHalves(op) && !(narrowing && narrowing.getRoundingmode()))
      computations.push_back({op, map_to_vector(op->getOperandTypes(), isHalf), isHalf(op->getResult(0).getType())});
  });

  Type bits = IntegerType::get(root->getContext(), 16);
  auto retyped = [&](Type type) { return isHalf(type) ? bits : type; };
  auto retype = [&](Value value) { value.setType(retyped(value.getType())); };
  root->walk([&](Operation *op) {
    if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && narrowing.getRoundingmode())
      return;
    if (auto constant = dyn_cast<arith::ConstantOp>(op); constant && isHalf(constant.getType()))
      constant.setValueAttr(IntegerAttr::get(bits, cast<FloatAttr>(constant.getValue()).getValue().bitcastToAPInt()));
    if (auto table = dyn_cast<MemTableOp>(op))
      if (auto values = dyn_cast<DenseElementsAttr>(table.getValues()); values && isHalf(values.getElementType()))
        table.setValuesAttr(values.bitcast(bits));
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(function.cloneTypeWith(map_to_vector(function.getArgumentTypes(), retyped),
                                              map_to_vector(function.getResultTypes(), retyped)));
    llvm::for_each(op->getResults(), retype);
    for (Region &region : op->getRegions())
      llvm::for_each(region.empty() ? Block::BlockArgListType() : region.getArguments(), retype);
  });
  for (const Computation &computation : computations)
    computeInSingles(computation.op, computation.halfOperands, computation.halfResult);
  root->walk([](arith::BitcastOp cast) {
    if (cast.getType() == cast.getIn().getType()) {
      cast.replaceAllUsesWith(cast.getIn());
      cast.erase();
    }
  });
}

} // namespace kern::portable
