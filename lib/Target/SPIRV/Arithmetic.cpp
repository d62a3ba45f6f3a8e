// arith and math to SPIR-V: upstream's patterns for arith, after the ops that they lack or get wrong are rewritten.
#include "Translator.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::spv {

Value resizeInteger(ImplicitLocOpBuilder &builder, Value x, unsigned width) {
  unsigned from = x.getType().getIntOrFloatBitWidth();
  if (from == width)
    return x;
  Type type = builder.getIntegerType(width);
  return from < width ? builder.createOrFold<arith::ExtUIOp>(type, x) : builder.createOrFold<arith::TruncIOp>(type, x);
}

namespace {

/// Rewrites one op in terms of spirv ops, and of arith ops that upstream converts well.
class ArithmeticExpander {
public:
  ArithmeticExpander(Operation *op, bool isOpenCL) : op(op), builder(op->getLoc(), op), isOpenCL(isOpenCL) {}

  /// The new result, or null if the op can stay.
  Value expand() {
    Value x = op->getNumOperands() > 0 ? op->getOperand(0) : Value();
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::AddFOp) { return rounded<spirv::FAddOp>(); })
        .Case([&](arith::SubFOp) { return rounded<spirv::FSubOp>(); })
        .Case([&](arith::MulFOp) { return rounded<spirv::FMulOp>(); })
        .Case([&](arith::DivFOp) { return rounded<spirv::FDivOp>(); })
        .Case<arith::ExtFOp, arith::TruncFOp>([&](auto) { return rounded<spirv::FConvertOp>(); })
        .Case([&](math::FmaOp) { return isOpenCL ? rounded<spirv::CLFmaOp>() : rounded<spirv::GLFmaOp>(); })
        .Case([&](math::SqrtOp) { return builtin<spirv::GLSqrtOp, spirv::CLSqrtOp>(x); })
        .Case([&](math::AbsFOp) { return magnitude(x); })
        // PoCL 7.1 takes the result of OpenCL's own to be positive, though that of the least integer is not.
        .Case([&](math::AbsIOp) {
          Value zero = make<arith::ConstantOp>(builder.getZeroAttr(x.getType()));
          return make<arith::MaxSIOp>(x, make<arith::SubIOp>(zero, x));
        })
        .Case([&](math::FloorOp) { return roundDown(x); })
        .Case([&](math::CeilOp) { return builtin<spirv::GLCeilOp, spirv::CLCeilOp>(x); })
        .Case([&](math::RoundEvenOp) {
          return x.getType().isF64() && !isOpenCL ? roundDouble(x) : builtin<spirv::GLRoundEvenOp, spirv::CLRintOp>(x);
        })
        .Case([&](math::TruncOp) { return copySign(roundDown(magnitude(x)), x); })
        .Case([&](math::CopySignOp) { return copySign(x, op->getOperand(1)); })
        .Case([&](arith::MinimumFOp) { return extremum<arith::OrIOp>(arith::CmpFPredicate::OLT); })
        .Case([&](arith::MaximumFOp) { return extremum<arith::AndIOp>(arith::CmpFPredicate::OGT); })
        .Case([&](arith::CmpFOp test) {
          bool isTrue = test.getPredicate() == arith::CmpFPredicate::AlwaysTrue;
          bool isFalse = test.getPredicate() == arith::CmpFPredicate::AlwaysFalse;
          return isTrue || isFalse ? make<arith::ConstantOp>(builder.getBoolAttr(isTrue)) : Value();
        })
        .Case([&](math::CtPopOp) { return countOnes(x); })
        .Case([&](math::CountLeadingZerosOp) { return countLeadingZeros(x); })
        .Case([&](math::CountTrailingZerosOp) {
          Value zeros = make<arith::XOrIOp>(x, like(x, -1));
          return widthOf(x) == 1 ? zeros : countOnes(make<arith::AndIOp>(make<arith::SubIOp>(x, like(x, 1)), zeros));
        })
        .Default(Value());
  }

private:
  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return Op::create(builder, std::forward<Arguments>(arguments)...);
  }
  template <typename ForVulkan, typename ForOpenCL>
  Value builtin(Value x) {
    return isOpenCL ? make<ForOpenCL>(x) : make<ForVulkan>(x);
  }
  Value magnitude(Value x) { return builtin<spirv::GLFAbsOp, spirv::CLFAbsOp>(x); }
  Value roundDown(Value x) { return builtin<spirv::GLFloorOp, spirv::CLFloorOp>(x); }
  static unsigned widthOf(Value x) { return x.getType().getIntOrFloatBitWidth(); }
  Value like(Value x, int64_t number) { return make<arith::ConstantIntOp>(x.getType(), number); }
  Value bitsOf(Value x) { return make<arith::BitcastOp>(builder.getIntegerType(widthOf(x)), x); }

  /// Without the decoration a driver may fuse and reorder, and drop a conversion to a narrower float and back.
  /// OpenCL has an execution mode instead.
  Value keptApart(Value result) {
    if (!isOpenCL)
      result.getDefiningOp()->setAttr("no_contraction", builder.getUnitAttr());
    return result;
  }

  template <typename Op>
  Value rounded() {
    Value result = make<Op>(op->getResultTypes(), op->getOperands());
    arith::FastMathFlagsAttr flags = cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr();
    using enum arith::FastMathFlags;
    return flags && bitEnumContainsAll(flags.getValue(), contract | reassoc) ? result : keptApart(result);
  }

  Value copySign(Value x, Value y) {
    Value bits = bitsOf(x);
    Value sign = make<arith::AndIOp>(make<arith::XOrIOp>(bits, bitsOf(y)), like(bits, llvm::minIntN(widthOf(x))));
    return make<arith::BitcastOp>(x.getType(), make<arith::XOrIOp>(bits, sign));
  }

  /// Lavapipe's RoundEven takes 1.5 to 1 in f64. Adding 2^52, from where there are no fractions, rounds as well.
  Value roundDouble(Value x) {
    Value magic = make<arith::ConstantOp>(builder.getF64FloatAttr(0x1p52));
    Value size = make<spirv::GLFAbsOp>(x);
    Value whole = keptApart(make<spirv::FSubOp>(keptApart(make<spirv::FAddOp>(size, magic)), magic));
    return make<arith::SelectOp>(make<arith::CmpFOp>(arith::CmpFPredicate::OLT, size, magic), copySign(whole, x), x);
  }

  /// GLSL's min and max may give either zero, and either operand if one is NaN. `Merge` picks the sign of equal ones.
  template <typename Merge>
  Value extremum(arith::CmpFPredicate wins) {
    Value x = op->getOperand(0);
    Value y = op->getOperand(1);
    Value isFirst = make<arith::OrIOp>(make<arith::CmpFOp>(wins, x, y), make<spirv::IsNanOp>(x));
    Value tie = make<arith::BitcastOp>(x.getType(), make<Merge>(bitsOf(x), bitsOf(y)));
    Value isTie = make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, x, y);
    return make<arith::SelectOp>(isTie, tie, make<arith::SelectOp>(isFirst, x, y));
  }

  // Vulkan counts and finds bits in 32-bit integers only.
  Value upperHalf(Value x) { return resizeInteger(builder, make<arith::ShRUIOp>(x, like(x, 32)), 32); }

  Value countOnes(Value x) {
    if (isOpenCL && widthOf(x) > 1)
      return make<spirv::BitCountOp>(x);
    Value count = make<spirv::BitCountOp>(resizeInteger(builder, x, 32));
    if (widthOf(x) == 64)
      count = make<arith::AddIOp>(count, make<spirv::BitCountOp>(upperHalf(x)));
    return resizeInteger(builder, count, widthOf(x));
  }

  Value countLeadingZeros(Value x) {
    if (isOpenCL) { // The dialect lacks OpenCL's clz.
      for (unsigned shift = 1; shift < widthOf(x); shift *= 2)
        x = make<arith::OrIOp>(x, make<arith::ShRUIOp>(x, like(x, shift)));
      return countOnes(make<arith::XOrIOp>(x, like(x, -1)));
    }
    // The highest bit of 0 is -1.
    Value highest = make<spirv::GLFindUMsbOp>(resizeInteger(builder, x, 32));
    if (widthOf(x) == 64) {
      Value upper = upperHalf(x);
      Value isLow = make<arith::CmpIOp>(arith::CmpIPredicate::eq, upper, like(upper, 0));
      highest =
          make<arith::SelectOp>(isLow, highest, make<arith::AddIOp>(make<spirv::GLFindUMsbOp>(upper), like(upper, 32)));
    }
    return resizeInteger(builder, make<arith::SubIOp>(like(highest, widthOf(x) - 1), highest), widthOf(x));
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
  bool isOpenCL;
};

} // namespace

/// SPIR-V has no arithmetic on booleans, so it is done on i32.
static void widenBooleans(Operation *op) {
  using enum arith::CmpIPredicate;
  auto test = dyn_cast<arith::CmpIOp>(op);
  if (isa<arith::ConstantOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp, arith::ExtUIOp,
          arith::ExtSIOp, arith::TruncIOp, arith::UIToFPOp, arith::CmpFOp, math::CountLeadingZerosOp,
          math::CountTrailingZerosOp>(op) ||
      (test && llvm::is_contained({eq, ne}, test.getPredicate())))
    return;
  // With true as -1, both orders hold, and the lowest bit of a result is right. These ops are the exceptions.
  bool isUnsigned = isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp, arith::MulUIExtendedOp, math::CtPopOp>(op);
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Type wide = builder.getI32Type();
  for (OpOperand &operand : op->getOpOperands())
    if (Value bit = operand.get(); bit.getType().isInteger(1))
      operand.set(isUnsigned ? resizeInteger(builder, bit, 32) : arith::ExtSIOp::create(builder, wide, bit));
  builder.setInsertionPointAfter(op);
  for (OpResult result : op->getResults().drop_back(isa<arith::CmpIOp, arith::AddUIExtendedOp>(op) ? 1 : 0)) {
    if (!result.getType().isInteger(1))
      continue;
    result.setType(wide);
    auto bit = arith::TruncIOp::create(builder, builder.getI1Type(), result);
    result.replaceAllUsesExcept(bit, bit);
  }
}

/// The upper half of a product, from products of halves.
static Value multiplyHigh(ImplicitLocOpBuilder &builder, Value x, Value y, bool isSigned) {
  unsigned width = x.getType().getIntOrFloatBitWidth();
  auto number = [&](uint64_t value) {
    return arith::ConstantIntOp::create(builder, x.getType(), static_cast<int64_t>(value));
  };
  auto lower = [&](Value z) { return arith::AndIOp::create(builder, z, number(llvm::maxUIntN(width / 2))); };
  auto upper = [&](Value z) { return arith::ShRUIOp::create(builder, z, number(width / 2)); };
  auto multiplyAdd = [&](Value a, Value b, Value c) {
    return arith::AddIOp::create(builder, arith::MulIOp::create(builder, a, b), c);
  };
  Value first = multiplyAdd(upper(x), lower(y), upper(arith::MulIOp::create(builder, lower(x), lower(y))));
  Value second = multiplyAdd(lower(x), upper(y), lower(first));
  Value high = multiplyAdd(upper(x), upper(y), arith::AddIOp::create(builder, upper(first), upper(second)));
  for (auto [a, b] : {std::pair(x, y), std::pair(y, x)})
    if (isSigned)
      high = arith::SubIOp::create(
          builder, high, arith::AndIOp::create(builder, arith::ShRSIOp::create(builder, a, number(width - 1)), b));
  return high;
}

/// OpenCL's drivers lack the instructions that give two results, and SPIRV-Cross writes only those on u32.
static bool expandPair(Operation *op, bool isOpenCL) {
  if (!isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp, arith::AddUIExtendedOp>(op) ||
      (!isOpenCL && !isa<arith::MulSIExtendedOp>(op) && op->getOperand(0).getType().isInteger(32)))
    return false;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value x = op->getOperand(0);
  Value y = op->getOperand(1);
  bool isSum = isa<arith::AddUIExtendedOp>(op);
  Value low = isSum ? Value(arith::AddIOp::create(builder, x, y)) : arith::MulIOp::create(builder, x, y);
  Value high = isSum ? arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, low, x)
                     : multiplyHigh(builder, x, y, isa<arith::MulSIExtendedOp>(op));
  op->replaceAllUsesWith(ValueRange{low, high});
  op->erase();
  return true;
}

LogicalResult convertArithmetic(spirv::ModuleOp module) {
  bool isOpenCL = module.getMemoryModel() == spirv::MemoryModel::OpenCL;
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    widenBooleans(op);
    if (expandPair(op, isOpenCL))
      continue;
    if (Value result = ArithmeticExpander(op, isOpenCL).expand()) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  }

  // With these no type is emulated in a wider one. What the module asks for is worked out afterwards.
  using enum spirv::Capability;
  MLIRContext *context = module.getContext();
  spirv::Capability flavour = isOpenCL ? Kernel : Shader;
  auto allowed = spirv::VerCapExtAttr::get(spirv::Version::V_1_3, {flavour, Int8, Int16, Int64, Float64},
                                           ArrayRef<spirv::Extension>(), context);
  SPIRVTypeConverter converter(spirv::TargetEnvAttr::get(allowed, spirv::getDefaultResourceLimits(context)));
  RewritePatternSet patterns(context);
  arith::populateArithToSPIRVPatterns(converter, patterns);
  ConversionTarget target(*context);
  // Where upstream has two patterns for an op, this rejects that of the other flavour.
  target.addDynamicallyLegalDialect<spirv::SPIRVDialect>([&](Operation *op) {
    StringRef name = op->getName().stripDialect();
    return isOpenCL ? !name.starts_with("GL.")
                    : !name.starts_with("CL.") && !isa<spirv::OrderedOp, spirv::UnorderedOp>(op);
  });
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyFullConversion(module, target, std::move(patterns), config);
}

} // namespace kern::spv
