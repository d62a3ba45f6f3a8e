// --kern-remap-intrinsics. The rules are data: kern.remap ops in the library, which are parsed on demand.
#include "Specialize/LibraryCache.h"
#include "Specialize/Specializer.h"
#include "kern/Library/Library.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"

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

LogicalResult kern::remapIntrinsics(ModuleOp module) {
  if (failed(requireConcrete(module, "--kern-remap-intrinsics")))
    return failure();
  TargetDescription target = targetOf(module);
  if (target.kind == "cuda" && !library::libdevice().empty())
    target.features.emplace_back("libdevice");
  LibraryCache cache(module.getContext());
  auto lookup = [&](StringAttr name) { return cache.findFunction(name); };
  Specializer engine(module, target, lookup, /*isLibrary=*/true);

  // A definition may use other ops that have one, so the new functions are remapped in their turn.
  auto pending =
      filter_to_vector(make_pointer_range(*module.getBody()), [](Operation *op) { return !isa<ProgramOp>(op); });
  while (!pending.empty()) {
    SmallVector<Operation *> ops;
    pending.pop_back_val()->walk([&](Operation *op) {
      if (isa<NumericOpInterface, arith::RemFOp>(op) || isa<math::MathDialect>(op->getDialect()))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      FailureOr<Operation *> raised = isa<NumericOpInterface>(op) ? op : raiseForeignMath(op);
      if (failed(raised))
        return failure();
      auto numeric = dyn_cast<NumericOpInterface>(*raised);
      if (!numeric)
        continue;
      auto rules = to_vector(cache.find("rules." + numeric->getName().getStringRef().str()).getOps<RemapOp>());
      RemapOp rule = chooseRule(rules, numeric->getOperandTypes(), target, numeric.getFast());
      if (cache.broken || (rule && failed(engine.replaceWithCall(numeric, rule.getReplacementAttr().getAttr(), {}))))
        return failure();
    }
    append_range(pending, engine.takeNewFunctions());
  }
  return success();
}
