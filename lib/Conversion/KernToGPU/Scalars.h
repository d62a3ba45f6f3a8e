// kern's numerics, spelled in arith and math. No operand makes any of these undefined.
#pragma once

#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kern {

/// The signless type that holds a scalar.
mlir::Type signless(mlir::Type type);

/// Operands and results are signless. Each `type` is the kern type, which has the sign.
class ScalarBuilder {
public:
  using Value = mlir::Value;
  using Type = mlir::Type;

  explicit ScalarBuilder(mlir::MLIRContext *context) : builder(context), loc(builder.getUnknownLoc()) {}

  template <typename Op, typename... Operands>
  Value make(Operands... operands) {
    return builder.createOrFold<Op>(loc, operands...);
  }

  Value integer(int64_t number, Type type);
  Value word(int64_t number) { return integer(number, builder.getI64Type()); }
  Value real(double number, Type type);
  Value add(Value x, Value y) { return make<mlir::arith::AddIOp>(x, y); }
  Value sub(Value x, Value y) { return make<mlir::arith::SubIOp>(x, y); }
  Value mul(Value x, Value y) { return make<mlir::arith::MulIOp>(x, y); }
  Value select(Value condition, Value x, Value y) { return make<mlir::arith::SelectOp>(condition, x, y); }
  Value test(mlir::arith::CmpIPredicate predicate, Value x, int64_t y);
  Value negate(Value condition);
  Value resize(Value x, Type type, bool isSigned);

  /// Null if the op is not primitive for `type`.
  Value numeric(NumericOpInterface op, Type type, mlir::ValueRange operands);
  Value compare(Predicate predicate, Type type, Value x, Value y);
  /// For f32 and f64, on a target with the feature `ldexp`.
  Value ldexp(Value x, Value y);
  Value cast(Value x, Type from, Type to);
  /// `op` is FloorDivOp, ModOp or FmodOp, or one of arith's divisions.
  Value divide(mlir::Operation *op, bool isSigned, Value x, Value y);

  /// To and from the 64-bit word in which the runtime passes a scalar.
  Value toWord(Value x, Type type);
  Value fromWord(Value word, Type type);

  mlir::OpBuilder builder;
  mlir::Location loc;

private:
  Value integerNumeric(mlir::Operation *op, bool isSigned, Value x, Value y);
  Value floatNumeric(NumericOpInterface op, mlir::ValueRange operands);
  Value floatToInteger(Value x, Type to);
  Value doubleToHalf(Value x);
};

} // namespace kern
