// --kern-remap-intrinsics. The rules are data: kern.remap ops in the library, which are parsed on demand.
// Before any rule, a division, root or fma that the target may not round correctly gets the library's correction.
#include "Specialize/LibraryCache.h"
#include "Specialize/Specializer.h"
#include "kern/Library/Library.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kern;

FailureOr<Operation *> kern::raiseForeignMath(Operation *op) {
  if (isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FmaOp, math::SqrtOp, math::FloorOp, math::CeilOp,
          math::TruncOp, math::RoundEvenOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp, math::CtPopOp>(op))
    return op;
  StringRef mnemonic = op->getName().stripDialect();
  mnemonic = llvm::StringSwitch<StringRef>(mnemonic).Case("powf", "pow").Case("remf", "fmod").Default(mnemonic);
  std::optional<RegisteredOperationName> name =
      RegisteredOperationName::lookup("kern." + mnemonic.str(), op->getContext());
  if (!name || !name->hasInterface<NumericOpInterface>())
    return op->emitOpError("is not supported; write it with the ops that kern has");
  OperationState state(op->getLoc(), *name, op->getOperands(), op->getResultTypes());
  Operation *raised = OpBuilder(op).create(state);
  op->replaceAllUsesWith(raised);
  op->erase();
  return raised;
}

/// The library's function that rounds `op` correctly. Empty if the target does so itself, or if the op may be inexact.
static StringRef findCorrection(Operation *op, const TargetDescription &target) {
  using enum arith::FastMathFlags;
  auto numeric = dyn_cast<NumericOpInterface>(op);
  auto foreign = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags = foreign ? foreign.getFastMathFlagsAttr() : nullptr;
  if ((numeric && numeric.getFast()) || (flags && bitEnumContainsAll(flags.getValue(), afn)))
    return {};
  // OpenCL promises fma, and all of f64, on every device.
  bool divides = target.supports("exact_division") || (target.kind == "opencl" && op->getResult(0).getType().isF64());
  bool fuses = target.supports("fma") || target.kind != "vulkan";
  return TypeSwitch<Operation *, StringRef>(op)
      .Case<DivOp, arith::DivFOp>([&](auto) { return divides ? "" : "rounded.div"; })
      .Case<SqrtOp, math::SqrtOp>([&](auto) { return divides ? "" : "rounded.sqrt"; })
      .Case<FmaOp, math::FmaOp>([&](auto) { return fuses ? "" : "rounded.fma"; })
      .Default(StringRef());
}

/// Makes a product of a division by a constant power of two. Gives whether it was one.
static bool multiplyByInverse(Operation *op) {
  FloatAttr divisor;
  APFloat inverse(0.0);
  if (!isa<DivOp, arith::DivFOp>(op) || !matchPattern(op->getOperand(1), m_Constant(&divisor)) ||
      !divisor.getValue().getExactInverse(&inverse))
    return false;
  OpBuilder builder(op);
  Value factor = ConstantOp::create(builder, op->getLoc(), FloatAttr::get(divisor.getType(), inverse));
  op->replaceAllUsesWith(MulOp::create(builder, op->getLoc(), op->getOperand(0), factor));
  op->erase();
  return true;
}

/// The library's corrections start from the hardware's own ops, which are in these functions.
static bool isEstimate(FuncOp function) { return function.getName().starts_with("estimates."); }

LogicalResult kern::remapIntrinsics(ModuleOp module) {
  if (failed(requireConcrete(module, "--kern-remap-intrinsics")))
    return failure();
  TargetDescription target = targetOf(module);
  if (target.kind == "cuda" && !library::libdevice().empty())
    target.features.emplace_back("libdevice");
  LibraryCache cache(module.getContext());
  auto lookup = [&](StringAttr name) { return cache.findFunction(name); };
  Specializer engine(module, target, lookup, /*isLibrary=*/true);

  auto remap = [&](Operation *op) -> LogicalResult {
    if (StringRef name = findCorrection(op, target); !name.empty())
      return multiplyByInverse(op) ? success()
                                   : engine.replaceWithCall(op, StringAttr::get(op->getContext(), name), {});
    FailureOr<Operation *> raised = isa<NumericOpInterface, arith::DivFOp>(op) ? op : raiseForeignMath(op);
    if (failed(raised))
      return failure();
    auto numeric = dyn_cast<NumericOpInterface>(*raised);
    if (!numeric)
      return success();
    auto rules = to_vector(cache.find("rules." + numeric->getName().getStringRef().str()).getOps<RemapOp>());
    RemapOp rule = chooseRule(rules, numeric->getOperandTypes(), target, numeric.getFast());
    return rule ? engine.replaceWithCall(numeric, rule.getReplacementAttr().getAttr(), {}) : success();
  };

  // A definition may use other ops that have one, so the new functions are remapped in their turn.
  auto pending =
      filter_to_vector(make_pointer_range(*module.getBody()), [](Operation *op) { return !isa<ProgramOp>(op); });
  while (!pending.empty()) {
    SmallVector<Operation *> ops;
    pending.pop_back_val()->walk([&](Operation *op) {
      if (isa<NumericOpInterface, arith::DivFOp, arith::RemFOp>(op) || isa<math::MathDialect>(op->getDialect()))
        ops.push_back(op);
    });
    if (any_of(ops, [&](Operation *op) { return failed(remap(op)) || cache.broken; }))
      return failure();
    append_range(pending, make_filter_range(engine.takeNewFunctions(), std::not_fn(isEstimate)));
  }
  return success();
}
