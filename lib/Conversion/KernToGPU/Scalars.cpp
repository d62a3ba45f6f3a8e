#include "Scalars.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;
using FloatTest = arith::CmpFPredicate;

namespace kern {

Type signless(Type type) {
  if (type.isIndex())
    return IntegerType::get(type.getContext(), 64);
  return isInteger(type) ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth()) : type;
}

Value ScalarBuilder::integer(int64_t number, Type type) {
  APInt bits(type.getIntOrFloatBitWidth(), number, /*isSigned=*/true, /*implicitTrunc=*/true);
  return arith::ConstantOp::create(builder, loc, builder.getIntegerAttr(type, bits));
}

Value ScalarBuilder::real(double number, Type type) {
  return arith::ConstantOp::create(builder, loc, builder.getFloatAttr(type, number));
}

Value ScalarBuilder::test(IntegerTest predicate, Value x, int64_t y) {
  return make<arith::CmpIOp>(predicate, x, integer(y, x.getType()));
}

Value ScalarBuilder::negate(Value condition) {
  if (auto compare = condition.getDefiningOp<arith::CmpIOp>())
    return make<arith::CmpIOp>(arith::invertPredicate(compare.getPredicate()), compare.getLhs(), compare.getRhs());
  return make<arith::XOrIOp>(condition, integer(-1, condition.getType()));
}

Value ScalarBuilder::resize(Value x, Type type, bool isSigned) {
  if (x.getType() == type)
    return x;
  if (x.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return make<arith::TruncIOp>(type, x);
  return isSigned ? make<arith::ExtSIOp>(type, x) : make<arith::ExtUIOp>(type, x);
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

Value ScalarBuilder::divide(Operation *op, bool isSigned, Value x, Value y) {
  Type type = x.getType();
  bool isRemainder = isa<ModOp, FmodOp, arith::RemSIOp, arith::RemUIOp>(op);
  bool roundsDown = isa<FloorDivOp, ModOp, arith::FloorDivSIOp>(op);
  bool roundsUp = isa<arith::CeilDivSIOp, arith::CeilDivUIOp>(op);
  if (APInt constant; roundsDown && matchPattern(y, m_ConstantInt(&constant)) && constant.isPowerOf2() &&
                      !(isSigned && constant.isNegative())) {
    if (isRemainder)
      return make<arith::AndIOp>(x, integer((constant - 1).getSExtValue(), type));
    Value shift = integer(constant.logBase2(), type);
    return isSigned ? make<arith::ShRSIOp>(x, shift) : make<arith::ShRUIOp>(x, shift);
  }

  // The hardware traps on a divisor of 0, and on MIN / -1, so both divide by 1 instead.
  Value zero = integer(0, type);
  Value byZero = test(IntegerTest::eq, y, 0);
  Value byMinusOne = isSigned ? test(IntegerTest::eq, y, -1) : integer(0, builder.getI1Type());
  Value divisor = select(make<arith::OrIOp>(byZero, byMinusOne), integer(1, type), y);
  Value quotient = isSigned ? make<arith::DivSIOp>(x, divisor) : make<arith::DivUIOp>(x, divisor);
  // Vulkan leaves its remainders undefined for negative operands, so a signed one comes from the quotient.
  Value remainder = isSigned ? sub(x, mul(quotient, divisor)) : make<arith::RemUIOp>(x, divisor);
  if (roundsUp || (roundsDown && isSigned)) {
    Value inexact = test(IntegerTest::ne, remainder, 0);
    if (isSigned) {
      Value negative = make<arith::XOrIOp>(test(IntegerTest::slt, x, 0), test(IntegerTest::slt, y, 0));
      inexact = make<arith::AndIOp>(inexact, roundsUp ? negate(negative) : negative);
    }
    quotient = select(inexact, add(quotient, integer(roundsUp ? 1 : -1, type)), quotient);
    remainder = select(inexact, add(remainder, y), remainder);
  }
  return isRemainder ? remainder : select(byZero, zero, select(byMinusOne, sub(zero, x), quotient));
}

Value ScalarBuilder::integerNumeric(Operation *op, bool isSigned, Value x, Value y) {
  Type type = x.getType();
  int64_t width = type.getIntOrFloatBitWidth();
  auto shiftOrZero = [&](auto shift) {
    Value count = make<arith::AndIOp>(y, integer(width - 1, type));
    return select(test(IntegerTest::ult, y, width), make<decltype(shift)>(x, count), integer(0, type));
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) { return add(x, y); })
      .Case([&](SubOp) { return sub(x, y); })
      .Case([&](MulOp) { return mul(x, y); })
      .Case<FloorDivOp, ModOp, FmodOp>([&](auto) { return divide(op, isSigned, x, y); })
      .Case([&](NegOp) { return sub(integer(0, type), x); })
      .Case([&](AbsOp) { return isSigned ? make<math::AbsIOp>(x) : x; })
      .Case<MinOp, FMinOp>([&](auto) { return isSigned ? make<arith::MinSIOp>(x, y) : make<arith::MinUIOp>(x, y); })
      .Case<MaxOp, FMaxOp>([&](auto) { return isSigned ? make<arith::MaxSIOp>(x, y) : make<arith::MaxUIOp>(x, y); })
      .Case([&](AndOp) { return make<arith::AndIOp>(x, y); })
      .Case([&](OrOp) { return make<arith::OrIOp>(x, y); })
      .Case([&](XorOp) { return make<arith::XOrIOp>(x, y); })
      .Case([&](NotOp) { return negate(x); })
      .Case([&](ShlOp) { return shiftOrZero(arith::ShLIOp()); })
      .Case([&](ShrOp) {
        return isSigned ? make<arith::ShRSIOp>(x, make<arith::MinUIOp>(y, integer(width - 1, type)))
                        : shiftOrZero(arith::ShRUIOp());
      })
      .Case([&](PopcountOp) { return make<math::CtPopOp>(x); })
      .Case([&](ClzOp) { return make<math::CountLeadingZerosOp>(x); })
      .Case([&](CtzOp) { return make<math::CountTrailingZerosOp>(x); })
      .Case([&](MulHiOp) -> Value {
        if (isSigned)
          return arith::MulSIExtendedOp::create(builder, loc, x, y).getHigh();
        return arith::MulUIExtendedOp::create(builder, loc, x, y).getHigh();
      })
      .Default(Value());
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

Value ScalarBuilder::floatNumeric(NumericOpInterface op, ValueRange operands) {
  // Infinities and NaN keep their meaning even in fast code, so that no value is ever poison.
  using Flags = arith::FastMathFlags;
  Flags flags = op.getFast() ? Flags::contract | Flags::reassoc | Flags::arcp | Flags::afn | Flags::nsz : Flags::none;
  auto as = [&](auto lowered) -> Value {
    auto result = decltype(lowered)::create(builder, loc, TypeRange(operands[0].getType()), operands);
    result.setFastmath(flags);
    return result;
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) { return as(arith::AddFOp()); })
      .Case([&](SubOp) { return as(arith::SubFOp()); })
      .Case([&](MulOp) { return as(arith::MulFOp()); })
      .Case([&](DivOp) { return as(arith::DivFOp()); })
      .Case([&](NegOp) { return as(arith::NegFOp()); })
      .Case([&](AbsOp) { return as(math::AbsFOp()); })
      .Case([&](MinOp) { return as(arith::MinimumFOp()); })
      .Case([&](MaxOp) { return as(arith::MaximumFOp()); })
      .Case([&](FmaOp) { return make<math::FmaOp>(operands[0], operands[1], operands[2]); })
      .Case([&](SqrtOp) { return make<math::SqrtOp>(operands[0]); })
      .Case([&](FloorOp) { return as(math::FloorOp()); })
      .Case([&](CeilOp) { return as(math::CeilOp()); })
      .Case([&](TruncOp) { return as(math::TruncOp()); })
      .Case([&](RintOp) { return as(math::RoundEvenOp()); })
      .Case([&](CopysignOp) { return as(math::CopySignOp()); })
      .Default(Value());
}

Value ScalarBuilder::numeric(NumericOpInterface op, Type type, ValueRange operands) {
  if (!isFloat(type))
    return integerNumeric(op, type.isSignedInteger(), operands.front(), operands.back());
  if (!type.isF16() || isa<LdexpOp>(op))
    return floatNumeric(op, operands);
  Type single = builder.getF32Type();
  Value result = floatNumeric(op, map_to_vector(operands, [&](Value x) { return cast(x, type, single); }));
  return result ? cast(result, single, type) : result;
}

Value ScalarBuilder::ldexp(Value x, Value y) {
  y = make<arith::MinSIOp>(make<arith::MaxSIOp>(y, word(INT32_MIN)), word(INT32_MAX));
  return make<MachineLdexpOp>(x, resize(y, builder.getI32Type(), true));
}

Value ScalarBuilder::compare(Predicate predicate, Type type, Value x, Value y) {
  auto position = static_cast<size_t>(predicate);
  if (isFloat(type)) {
    using enum FloatTest;
    Type wide = type.isF16() ? builder.getF32Type() : type;
    return make<arith::CmpFOp>(std::array{OEQ, UNE, OLT, OLE, OGT, OGE}[position], cast(x, type, wide),
                               cast(y, type, wide));
  }
  using enum IntegerTest;
  auto tests = type.isSignedInteger() ? std::array{eq, ne, slt, sle, sgt, sge} : std::array{eq, ne, ult, ule, ugt, uge};
  return make<arith::CmpIOp>(tests[position], x, y);
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

Value ScalarBuilder::floatToInteger(Value x, Type to) {
  Type from = x.getType();
  bool isSigned = to.isSignedInteger();
  unsigned width = to.getIntOrFloatBitWidth();
  double end = std::ldexp(1.0, static_cast<int>(isSigned ? width - 1 : width));
  Value least = real(isSigned ? -end : 0, from);

  // Only a value in range reaches the conversion. Converting to less than 32 bits is slow or absent in hardware.
  Value inRange = make<arith::CmpFOp>(FloatTest::OLT, x, real(end, from));
  Value safe = select(inRange, select(make<arith::CmpFOp>(FloatTest::OGT, x, least), x, least), real(0, from));
  Type wide = builder.getIntegerType(std::max(width, 32U));
  Value whole = isSigned || width < 32 ? make<arith::FPToSIOp>(wide, safe) : make<arith::FPToUIOp>(wide, safe);
  Value most = integer(isSigned ? llvm::maxIntN(width) : -1, wide);
  return resize(select(make<arith::CmpFOp>(FloatTest::OGE, x, real(end, from)), most, whole), signless(to), isSigned);
}

/// Few targets convert directly. Going through f32 rounds only once if that step rounds to odd.
Value ScalarBuilder::doubleToHalf(Value x) {
  Type bitsType = builder.getI32Type();
  Value nearest = make<arith::TruncFOp>(builder.getF32Type(), x);
  Value back = make<arith::ExtFOp>(x.getType(), nearest);
  Value grew = make<arith::CmpFOp>(FloatTest::OGT, make<math::AbsFOp>(back), make<math::AbsFOp>(x));
  Value inexact = make<arith::CmpFOp>(FloatTest::ONE, back, x);
  Value truncated = sub(make<arith::BitcastOp>(bitsType, nearest), resize(grew, bitsType, false));
  Value odd = make<arith::OrIOp>(truncated, resize(inexact, bitsType, false));
  return make<arith::TruncFOp>(builder.getF16Type(), make<arith::BitcastOp>(builder.getF32Type(), odd));
}

Value ScalarBuilder::cast(Value x, Type from, Type to) {
  Type single = builder.getF32Type();
  if (from == to)
    return x;
  if (from.isF64() && to.isF16())
    return doubleToHalf(x);
  if (isFloat(from) && isFloat(to))
    return holdsEveryValue(to, from) ? make<arith::ExtFOp>(to, x) : make<arith::TruncFOp>(to, x);
  // An integer that f32 does not hold exactly is too large for f16 either way.
  if (from.isF16() || to.isF16())
    return cast(cast(x, from, single), single, to);
  if (isBool(to))
    return compare(Predicate::Ne, from, x, isFloat(from) ? real(0, from) : integer(0, x.getType()));
  if (isFloat(from))
    return floatToInteger(x, to);
  if (!isFloat(to))
    return resize(x, signless(to), from.isSignedInteger());
  if (from.getIntOrFloatBitWidth() < 32)
    return make<arith::SIToFPOp>(to, resize(x, builder.getI32Type(), from.isSignedInteger()));
  return from.isSignedInteger() ? make<arith::SIToFPOp>(to, x) : make<arith::UIToFPOp>(to, x);
}

Value ScalarBuilder::toWord(Value x, Type type) {
  if (isFloat(type))
    x = make<arith::BitcastOp>(builder.getIntegerType(type.getIntOrFloatBitWidth()), x);
  return resize(x, builder.getI64Type(), type.isSignedInteger());
}

Value ScalarBuilder::fromWord(Value word, Type type) {
  Value bits = resize(word, builder.getIntegerType(type.getIntOrFloatBitWidth()), false);
  return isFloat(type) ? make<arith::BitcastOp>(type, bits) : bits;
}

} // namespace kern
