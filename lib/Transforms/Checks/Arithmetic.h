// Builds the integer arithmetic of checks, on si64 and i1, and folds it on the way.
#pragma once

#include "kern/Dialect/Ops.h"

namespace kern {

class Arithmetic {
public:
  using Value = mlir::Value;

  Arithmetic(const mlir::OpBuilder &builder, mlir::Location loc) : builder(builder), loc(loc) {}

  template <typename Op, typename... Operands>
  Value make(Operands... operands) {
    return builder.createOrFold<Op>(loc, operands...);
  }

  Value number(int64_t value) { return make<ConstantOp>(builder.getIntegerAttr(indexType(loc.getContext()), value)); }
  Value boolean(bool truth) { return make<ConstantOp>(builder.getIntegerAttr(builder.getI1Type(), truth)); }
  Value extent(Value view, uint64_t axis) { return make<ExtentOp>(view, axis); }
  Value stride(Value view, uint64_t axis) { return make<StrideOp>(view, axis); }
  Value asUnsigned(Value x) { return make<CastOp>(builder.getIntegerType(64, /*isSigned=*/false), x); }
  Value equal(Value x, Value y) { return make<CmpOp>(Predicate::Eq, x, y); }
  Value less(Value x, Value y) { return make<CmpOp>(Predicate::Lt, x, y); }
  Value both(Value x, Value y) { return make<AndOp>(x, y); }
  Value either(Value x, Value y) { return make<OrOp>(x, y); }
  Value divides(int64_t divisor, Value x) { return equal(make<ModOp>(x, number(divisor)), number(0)); }

  mlir::OpBuilder builder;
  mlir::Location loc;
};

} // namespace kern
