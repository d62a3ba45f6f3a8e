// arith and math to SPIR-V: upstream's patterns for arith, after the ops that they lack or get wrong are rewritten.
#include "ToSpirv.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::vulkan {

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
  explicit ArithmeticExpander(Operation *op) : op(op), builder(op->getLoc(), op) {}

  /// The new result, or null if the op can stay.
  Value expand() {
    Value x = op->getNumOperands() > 0 ? op->getOperand(0) : Value();
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::AddFOp) { return rounded<spirv::FAddOp>(); })
        .Case([&](arith::SubFOp) { return rounded<spirv::FSubOp>(); })
        .Case([&](arith::MulFOp) { return rounded<spirv::FMulOp>(); })
        .Case([&](arith::DivFOp) { return rounded<spirv::FDivOp>(); })
        .Case<arith::ExtFOp, arith::TruncFOp>([&](auto) { return rounded<spirv::FConvertOp>(); })
        .Case([&](math::FmaOp) { return rounded<spirv::GLFmaOp>(); })
        .Case([&](math::SqrtOp) { return make<spirv::GLSqrtOp>(x); })
        .Case([&](math::AbsFOp) { return make<spirv::GLFAbsOp>(x); })
        .Case([&](math::AbsIOp) { return make<spirv::GLSAbsOp>(x); })
        .Case([&](math::FloorOp) { return make<spirv::GLFloorOp>(x); })
        .Case([&](math::CeilOp) { return make<spirv::GLCeilOp>(x); })
        .Case([&](math::RoundEvenOp) { return x.getType().isF64() ? roundDouble(x) : make<spirv::GLRoundEvenOp>(x); })
        .Case([&](math::TruncOp) { return copySign(make<spirv::GLFloorOp>(make<spirv::GLFAbsOp>(x)), x); })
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
  static unsigned widthOf(Value x) { return x.getType().getIntOrFloatBitWidth(); }
  Value like(Value x, int64_t number) { return make<arith::ConstantIntOp>(x.getType(), number); }
  Value bitsOf(Value x) { return make<arith::BitcastOp>(builder.getIntegerType(widthOf(x)), x); }

  /// Without the decoration a driver may fuse and reorder, and drop a conversion to a narrower float and back.
  Value keptApart(Value result) {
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
    Value count = make<spirv::BitCountOp>(resizeInteger(builder, x, 32));
    if (widthOf(x) == 64)
      count = make<arith::AddIOp>(count, make<spirv::BitCountOp>(upperHalf(x)));
    return resizeInteger(builder, count, widthOf(x));
  }

  Value countLeadingZeros(Value x) {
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

LogicalResult convertArithmetic(spirv::ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    widenBooleans(op);
    if (Value result = ArithmeticExpander(op).expand()) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  }

  // With these no type is emulated in a wider one. What the module asks for is worked out afterwards.
  using enum spirv::Capability;
  MLIRContext *context = module.getContext();
  auto allowed = spirv::VerCapExtAttr::get(
      spirv::Version::V_1_3, {Shader, Int8, Int16, Int64, Float16, Float64, PhysicalStorageBufferAddresses},
      ArrayRef<spirv::Extension>(), context);
  SPIRVTypeConverter converter(spirv::TargetEnvAttr::get(allowed, spirv::getDefaultResourceLimits(context)));
  RewritePatternSet patterns(context);
  arith::populateArithToSPIRVPatterns(converter, patterns);
  ConversionTarget target(*context);
  // Where upstream has two patterns for an op, this rejects the one for OpenCL.
  target.addDynamicallyLegalDialect<spirv::SPIRVDialect>([&](Operation *op) {
    auto query = dyn_cast<spirv::QueryCapabilityInterface>(op);
    auto isMet = [&](ArrayRef<spirv::Capability> choices) {
      return converter.getTargetEnv().allows(choices).has_value();
    };
    return !query || all_of(query.getCapabilities(), isMet);
  });
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyFullConversion(module, target, std::move(patterns), config);
}

} // namespace kern::vulkan
