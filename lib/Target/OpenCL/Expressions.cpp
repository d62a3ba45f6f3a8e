// Integers narrower than 32 bits are widened to uint before C can promote them to int, where they could overflow; the
// assignment narrows them again. OpenCL C takes the count of a shift modulo the width, and extends the sign to the
// right.
#include "Expressions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using llvm::formatv;

namespace kern::opencl {

static unsigned bitsIn(Value value) { return value.getType().isIndex() ? 64 : value.getType().getIntOrFloatBitWidth(); }

static std::string spellInteger(const APInt &number) {
  unsigned width = number.getBitWidth();
  if (width == 1)
    return number.isZero() ? "false" : "true";
  std::string digits = toString(number, number.getActiveBits() > 24 ? 16 : 10, /*Signed=*/false,
                                /*formatAsCLiteral=*/true, /*UpperCase=*/false);
  return width < 32 ? "(" + integerName(width) + ")" + digits : digits + (width == 64 ? "ul" : "u");
}

std::string spellLiteral(Prelude &prelude, TypedAttr value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return spellInteger(integer.getValue());
  APFloat number = cast<FloatAttr>(value).getValue();
  std::string type = prelude.typeName(value.getType());
  if (!number.isNormal() && !number.isZero())
    return formatv("as_{0}({1})", type, spellInteger(number.bitcastToAPInt()));
  // A driver may round a decimal either way, unless the type holds it exactly.
  double size = std::abs(number.convertToDouble());
  std::array<char, 32> hexadecimal{};
  abs(number).convertToHexString(hexadecimal.data(), 0, /*UpperCase=*/false, APFloat::rmNearestTiesToEven);
  std::string text =
      number.isInteger() && size < 0x1p24 ? std::to_string(static_cast<int>(size)) + ".0" : hexadecimal.data();
  text += value.getType().isF32() ? "f" : "";
  return number.isNegative() ? "(-" + text + ")" : text;
}

std::string spellSigned(const Names &names, Value value) {
  unsigned width = bitsIn(value);
  if (APInt number; matchPattern(value, m_ConstantInt(&number)) && !number.isMinSignedValue()) {
    std::string text = std::to_string(number.getSExtValue()) + (width == 64 ? "l" : "");
    return number.isNegative() ? "(" + text + ")" : text;
  }
  if (width == 1)
    return "(-(int)" + names.at(value) + ")";
  return (width < 32 ? "(int)(" : "(") + integerName(width, /*isSigned=*/true) + ")" + names.at(value);
}

static bool mayContract(Operation *op) {
  return bitEnumContainsAll(cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
                            arith::FastMathFlags::contract);
}

/// The operand of a sum or difference that is a product with which it may be fused, or null.
static OpOperand *findFusedProduct(Operation *sum) {
  if (!isa<arith::AddFOp, arith::SubFOp>(sum) || !mayContract(sum))
    return nullptr;
  for (OpOperand &operand : sum->getOpOperands())
    if (auto product = operand.get().getDefiningOp<arith::MulFOp>(); product && mayContract(product))
      return &operand;
  return nullptr;
}

bool isPartOfSums(Operation *op) {
  return isa<arith::MulFOp>(op) &&
         all_of(op->getUses(), [](OpOperand &use) { return findFusedProduct(use.getOwner()) == &use; });
}

namespace {

class ExpressionWriter {
public:
  ExpressionWriter(Prelude &prelude, const Names &names, OpResult result)
      : prelude(prelude), names(names), result(result), op(result.getOwner()) {}

  std::string write() {
    if (op->getNumOperands() == 0)
      return {};
    if (isa<arith::SelectOp>(op))
      return formatv("{0} ? {1} : {2}", plain(0), plain(1), plain(2));
    if (auto test = dyn_cast<arith::CmpIOp>(op))
      return compare(test.getPredicate());
    if (auto test = dyn_cast<arith::CmpFOp>(op))
      return compare(test.getPredicate());
    if (isa<FloatType>(result.getType()))
      return writeFloat();
    std::string text = writeInteger();
    // Converting to bool tests for zero, and does not truncate.
    bool needsMask = bitsIn(result) == 1 && !text.empty() && !isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op);
    return needsMask ? "(" + text + ") & 1" : text;
  }

private:
  std::string plain(unsigned position) { return names.at(op->getOperand(position)); }
  std::string asUnsigned(unsigned position) {
    return (bitsIn(op->getOperand(position)) < 32 ? "(uint)" : "") + plain(position);
  }
  std::string asSigned(unsigned position) { return spellSigned(names, op->getOperand(position)); }

  std::string infix(StringRef symbol) { return formatv("{0} {1} {2}", plain(0), symbol, plain(1)); }
  std::string unsignedInfix(StringRef symbol) { return formatv("{0} {1} {2}", asUnsigned(0), symbol, plain(1)); }
  std::string signedInfix(StringRef symbol) { return formatv("{0} {1} {2}", asSigned(0), symbol, asSigned(1)); }
  std::string choose(const std::string &condition) { return formatv("{0} ? {1} : {2}", condition, plain(0), plain(1)); }
  std::string convert(const std::string &operand) { return "(" + prelude.typeName(result.getType()) + ")" + operand; }
  std::string call(const Twine &function) {
    auto arguments = map_to_vector(op->getOperands(), [&](Value operand) { return names.at(operand); });
    return (function + "(" + llvm::join(arguments, ", ") + ")").str();
  }
  std::string reinterpret() {
    return op->getOperand(0).getType() == result.getType() ? plain(0)
                                                           : call("as_" + prelude.typeName(result.getType()));
  }

  std::string compare(arith::CmpIPredicate predicate) {
    using enum arith::CmpIPredicate;
    StringRef symbol = predicate == eq                       ? "=="
                       : predicate == ne                     ? "!="
                       : is_contained({slt, ult}, predicate) ? "<"
                       : is_contained({sle, ule}, predicate) ? "<="
                       : is_contained({sgt, ugt}, predicate) ? ">"
                                                             : ">=";
    return is_contained({slt, sle, sgt, sge}, predicate) ? signedInfix(symbol) : infix(symbol);
  }

  std::string compare(arith::CmpFPredicate predicate) {
    using enum arith::CmpFPredicate;
    auto unless = [&](arith::CmpFPredicate opposite) { return "!(" + compare(opposite) + ")"; };
    switch (predicate) {
    case AlwaysFalse:
      return "false";
    case AlwaysTrue:
      return "true";
    case OEQ:
      return infix("==");
    case OGT:
      return infix(">");
    case OGE:
      return infix(">=");
    case OLT:
      return infix("<");
    case OLE:
      return infix("<=");
    case ONE:
      return infix("<") + " || " + infix(">");
    case ORD:
      return formatv("{0} == {0} && {1} == {1}", plain(0), plain(1));
    case UEQ:
      return unless(ONE);
    case UGT:
      return unless(OLE);
    case UGE:
      return unless(OLT);
    case ULT:
      return unless(OGE);
    case ULE:
      return unless(OGT);
    case UNE:
      return infix("!=");
    case UNO:
      return unless(ORD);
    }
    llvm_unreachable("unknown predicate");
  }

  std::string wideProduct(bool isSigned) {
    unsigned width = bitsIn(result);
    if (result.getResultNumber() == 0)
      return unsignedInfix("*");
    if (width < 32)
      return formatv("({0}) >> {1}", isSigned ? signedInfix("*") : unsignedInfix("*"), width);
    return isSigned ? formatv("mul_hi({0}, {1})", asSigned(0), asSigned(1)).str() : call("mul_hi");
  }

  std::string writeInteger() {
    bool isBit = bitsIn(result) == 1;
    std::string wide = integerName(std::max(bitsIn(result), 32U));
    return TypeSwitch<Operation *, std::string>(op)
        .Case([&](arith::AddIOp) { return unsignedInfix("+"); })
        .Case([&](arith::SubIOp) { return unsignedInfix("-"); })
        .Case([&](arith::MulIOp) { return unsignedInfix("*"); })
        .Case([&](arith::DivUIOp) { return unsignedInfix("/"); })
        .Case([&](arith::RemUIOp) { return unsignedInfix("%"); })
        .Case([&](arith::DivSIOp) { return signedInfix("/"); })
        .Case([&](arith::RemSIOp) { return signedInfix("%"); })
        .Case([&](arith::AndIOp) { return infix("&"); })
        .Case([&](arith::OrIOp) { return infix("|"); })
        .Case([&](arith::XOrIOp) { return isBit && plain(1) == "true" ? "!" + plain(0) : infix("^"); })
        .Case([&](arith::ShLIOp) { return unsignedInfix("<<"); })
        .Case([&](arith::ShRUIOp) { return unsignedInfix(">>"); })
        .Case([&](arith::ShRSIOp) { return asSigned(0) + " >> " + plain(1); })
        .Case([&](arith::MinUIOp) { return choose(infix("<")); })
        .Case([&](arith::MaxUIOp) { return choose(infix(">")); })
        .Case([&](arith::MinSIOp) { return choose(signedInfix("<")); })
        .Case([&](arith::MaxSIOp) { return choose(signedInfix(">")); })
        .Case([&](arith::MulUIExtendedOp) { return wideProduct(/*isSigned=*/false); })
        .Case([&](arith::MulSIExtendedOp) { return wideProduct(/*isSigned=*/true); })
        .Case([&](arith::AddUIExtendedOp sum) {
          return result == sum.getSum() ? unsignedInfix("+") : names.at(sum.getSum()) + " < " + plain(0);
        })
        .Case<arith::ExtUIOp, arith::TruncIOp, arith::IndexCastUIOp, arith::IndexCastOp>(
            [&](auto) { return isBit ? plain(0) : convert(plain(0)); })
        .Case([&](arith::ExtSIOp) { return convert(asSigned(0)); })
        .Case([&](arith::FPToUIOp) { return "(" + wide + ")" + plain(0); })
        .Case([&](arith::FPToSIOp) { return "(" + wide.substr(1) + ")" + plain(0); })
        .Case([&](arith::BitcastOp) { return reinterpret(); })
        .Case([&](math::AbsIOp) { return formatv("{0} < 0 ? -{1} : {1}", asSigned(0), asUnsigned(0)).str(); })
        .Case([&](math::CtPopOp) { return isBit ? plain(0) : call("popcount"); })
        .Case([&](math::CountLeadingZerosOp) { return isBit ? "!" + plain(0) : call("clz"); })
        .Case([&](math::CountTrailingZerosOp) {
          std::string below = formatv("(({0} - 1) & ~{0})", asUnsigned(0));
          return isBit ? "!" + plain(0) : "popcount(" + convert(below) + ")";
        })
        .Default(std::string());
  }

  std::string sum(bool subtracts) {
    OpOperand *fused = findFusedProduct(op);
    if (!fused)
      return infix(subtracts ? "-" : "+");
    auto product = fused->get().getDefiningOp<arith::MulFOp>();
    bool isFirst = fused->getOperandNumber() == 0;
    return formatv("{0}({1}{2}, {3}, {4}{5})", prelude.multiplyAdd(result.getType()), subtracts && !isFirst ? "-" : "",
                   names.at(product.getLhs()), names.at(product.getRhs()), subtracts && isFirst ? "-" : "",
                   plain(isFirst ? 1 : 0));
  }

  /// fmin and fmax drop a NaN, and may give either zero. `merge` picks the sign of equal operands.
  std::string extremum(StringRef wins, StringRef merge) {
    return formatv("{0} == {1} ? as_{2}(as_{3}({0}) {4} as_{3}({1})) : {0} {5} {1} || {0} != {0} ? {0} : {1}", plain(0),
                   plain(1), prelude.typeName(result.getType()), integerName(bitsIn(result)), merge, wins);
  }

  /// PoCL rounds by way of an integer, which is undefined where its compiler can see that the number is huge or NaN.
  std::string rounded(StringRef function) {
    return formatv("fabs({0}) < {1} ? {2} : {0}", plain(0), result.getType().isF64() ? "0x1p52" : "0x1p23f",
                   call(function));
  }

  std::string writeFloat() {
    return TypeSwitch<Operation *, std::string>(op)
        .Case([&](arith::AddFOp) { return sum(/*subtracts=*/false); })
        .Case([&](arith::SubFOp) { return sum(/*subtracts=*/true); })
        .Case([&](arith::MulFOp) { return infix("*"); })
        .Case([&](arith::DivFOp) { return infix("/"); })
        .Case([&](arith::NegFOp) { return "-" + plain(0); })
        .Case([&](arith::MinimumFOp) { return extremum("<", "|"); })
        .Case([&](arith::MaximumFOp) { return extremum(">", "&"); })
        .Case([&](arith::MinNumFOp) { return call("fmin"); })
        .Case([&](arith::MaxNumFOp) { return call("fmax"); })
        .Case([&](arith::ExtFOp) { return convert(plain(0)); })
        .Case([&](arith::TruncFOp narrowing) { return narrowing.getRoundingmode() ? "" : convert(plain(0)); })
        .Case([&](arith::UIToFPOp) { return convert(asUnsigned(0)); })
        .Case([&](arith::SIToFPOp) { return convert(asSigned(0)); })
        .Case([&](arith::BitcastOp) { return reinterpret(); })
        .Case([&](math::AbsFOp) { return call("fabs"); })
        .Case([&](math::RoundEvenOp) { return rounded("rint"); })
        .Case<math::FloorOp, math::CeilOp, math::TruncOp>([&](auto) { return rounded(op->getName().stripDialect()); })
        .Case<math::FmaOp, math::SqrtOp, math::CopySignOp>([&](auto) { return call(op->getName().stripDialect()); })
        .Default(std::string());
  }

  Prelude &prelude;
  const Names &names;
  OpResult result;
  Operation *op;
};

} // namespace

std::string spellExpression(Prelude &prelude, const Names &names, OpResult result) {
  return ExpressionWriter(prelude, names, result).write();
}

} // namespace kern::opencl
