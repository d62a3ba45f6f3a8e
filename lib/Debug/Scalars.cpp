// Arithmetic, comparisons and conversions, in kern's ops and in those of arith and math.
#include "Translator.h"

#include "Numerics.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::debug {

static uint64_t bitsOf(Type type) { return 64 - widthOf(type).spareBits; }

Register Translator::asSigned(Value signless) {
  Width width{widthOf(signless.getType()).spareBits, /*isSigned=*/true};
  return width.spareBits == 0 ? scalar(signless) : compute(Opcode::Move, scalar(signless), kZero, kZero, width);
}

Register Translator::compare(Predicate predicate, Type type, bool isSigned, Register x, Register y) {
  using enum Predicate;
  if (predicate == Gt || predicate == Ge)
    return compare(predicate == Gt ? Lt : Le, type, isSigned, y, x);
  if (isFloat(type) && predicate == Ne)
    return negate(compare(Eq, type, isSigned, x, y));
  if (isFloat(type))
    return call(findFloatFunction(stringifyPredicate(predicate), type), x, y);
  if (predicate == Le)
    return negate(compare(Lt, type, isSigned, y, x));
  if (predicate == Lt)
    return compute(isSigned ? Opcode::Less : Opcode::Below, x, y);
  return compute(predicate == Eq ? Opcode::Equal : Opcode::Unequal, x, y);
}

Register Translator::convert(Register x, Type from, bool fromSigned, Type to, bool toSigned) {
  if (from == to)
    return x;
  if (isFloat(to))
    return call(findCastToFloat(from, fromSigned, to), x);
  if (isBool(to))
    return compare(Predicate::Ne, from, fromSigned, x, kZero);
  if (isFloat(from))
    return call(findCastToInteger(from, toSigned), x, constant(bitsOf(to)), kZero, widthOf(to));
  return bitsOf(to) == 64 ? x : compute(Opcode::Move, x, kZero, kZero, widthOf(to));
}

/// `name` is a mnemonic of kern. The operands have been extended as `isSigned` says.
LogicalResult Translator::translateNumeric(StringRef name, bool isSigned, ArrayRef<Register> operands) {
  Type type = current->getOperand(0).getType();
  Registers xyz(operands);
  xyz.resize(3, kZero);
  if (isFloat(type)) {
    Function function = findFloatFunction(name, type);
    if (!function)
      return failure();
    Registers results = {call(function, xyz[0], xyz[1], xyz[2])};
    if (isa<FrexpOp, ModfOp>(current))
      results.push_back(call(findFloatFunction(name.str() + ".1", type), xyz[0]));
    give(results);
    return success();
  }
  Opcode opcode = llvm::StringSwitch<Opcode>(name)
                      .Case("add", Opcode::Add)
                      .Case("sub", Opcode::Sub)
                      .Case("mul", Opcode::Mul)
                      .Case("and", Opcode::And)
                      .Case("or", Opcode::Or)
                      .Case("xor", Opcode::Xor)
                      .Default(Opcode::Call);
  Function function = findIntegerFunction(name, isSigned);
  if (!function)
    return failure();
  give(opcode == Opcode::Call ? call(function, xyz[0], xyz[1], constant(bitsOf(type)), widthOf(type))
                              : compute(opcode, xyz[0], xyz[1], kZero, widthOf(type)));
  return success();
}

/// The mnemonic that kern has for an op of arith or math, and whether that op reads its integers as signed.
static std::pair<StringRef, bool> counterpartOf(StringRef mnemonic) {
  return llvm::StringSwitch<std::pair<StringRef, bool>>(mnemonic)
      .Cases({"addi", "subi", "muli", "andi", "ori", "xori", "shli"}, {mnemonic.drop_back(), false})
      .Cases({"addf", "subf", "mulf", "divf", "negf", "absf"}, {mnemonic.drop_back(), false})
      .Cases({"divsi", "floordivsi", "ceildivsi", "shrsi", "minsi", "maxsi"}, {mnemonic.drop_back(2), true})
      .Cases({"divui", "ceildivui", "shrui", "minui", "maxui"}, {mnemonic.drop_back(2), false})
      .Cases({"remsi", "remui"}, {"fmod", mnemonic == "remsi"})
      .Case("absi", {"abs", true})
      .Case("minimumf", {"min", false})
      .Case("maximumf", {"max", false})
      .Case("minnumf", {"fmin", false})
      .Case("maxnumf", {"fmax", false})
      .Case("roundeven", {"rint", false})
      .Case("ctlz", {"clz", false})
      .Case("cttz", {"ctz", false})
      .Case("ctpop", {"popcount", false})
      .Default({mnemonic, false});
}

LogicalResult Translator::translateForeign(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect != "arith" && dialect != "math")
    return failure();
  Type from = op->getOperand(0).getType();
  Type to = op->getResult(0).getType();
  auto operand = [&](unsigned position, bool isSigned) {
    return isSigned ? asSigned(op->getOperand(position)) : scalar(op->getOperand(position));
  };

  LogicalResult result = success();
  TypeSwitch<Operation *>(op)
      .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp, arith::IndexCastUIOp>([&](auto) {
        give(compute(Opcode::Move, operand(0, isa<arith::ExtSIOp, arith::IndexCastOp>(op)), kZero, kZero, widthOf(to)));
      })
      .Case<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>([&](auto) {
        bool isSigned = isa<arith::SIToFPOp>(op);
        give(convert(operand(0, isSigned), from, isSigned, to, false));
      })
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](auto) {
        Function function = findCastToInteger(from, isa<arith::FPToSIOp>(op));
        give(call(function, operand(0, false), constant(bitsOf(to)), kZero, widthOf(to)));
      })
      .Case([&](arith::CmpIOp cmp) {
        StringRef name = stringifyCmpIPredicate(cmp.getPredicate());
        bool isSigned = name.starts_with('s');
        give(compare(*symbolizePredicate(name.take_back(2)), from, isSigned, operand(0, isSigned),
                     operand(1, isSigned)));
      })
      .Case([&](arith::CmpFOp cmp) {
        // The predicate's number has a bit for each outcome that it accepts: equal, greater, less and unordered.
        auto outcomes = static_cast<unsigned>(cmp.getPredicate());
        using enum arith::CmpFPredicate;
        if (cmp.getPredicate() >= UEQ && cmp.getPredicate() <= UNO)
          outcomes = cmp.getPredicate() == UNO ? 8 : outcomes + 1;
        bool acceptsNan = outcomes >= 8;
        Register any = kZero;
        for (auto [bit, predicate] : enumerate(std::array{Predicate::Eq, Predicate::Gt, Predicate::Lt}))
          if (((outcomes >> bit & 1) != 0) != acceptsNan)
            any = compute(Opcode::Or, any, compare(predicate, from, false, operand(0, false), operand(1, false)));
        give(acceptsNan ? negate(any) : any);
      })
      .Case([&](arith::AddUIExtendedOp) {
        Register sum = compute(Opcode::Add, operand(0, false), operand(1, false), kZero, widthOf(to));
        give({sum, compute(Opcode::Below, sum, operand(0, false))});
      })
      .Case<arith::MulSIExtendedOp, arith::MulUIExtendedOp>([&](auto) {
        bool isSigned = isa<arith::MulSIExtendedOp>(op);
        Register x = operand(0, isSigned);
        Register y = operand(1, isSigned);
        give({compute(Opcode::Mul, x, y, kZero, widthOf(to)),
              call(findIntegerFunction("mul_hi", isSigned), x, y, constant(bitsOf(to)), widthOf(to))});
      })
      .Default([&](Operation *) {
        auto [name, isSigned] = counterpartOf(op->getName().stripDialect());
        Registers operands;
        for (unsigned position = 0; position < op->getNumOperands(); ++position)
          operands.push_back(operand(position, isSigned));
        result = translateNumeric(name, isSigned, operands);
      });
  return result;
}

} // namespace kern::debug
