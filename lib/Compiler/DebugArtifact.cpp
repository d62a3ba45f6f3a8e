// The debug device takes concrete kern, so its pipeline ends before any op is remapped, checked or lowered. What those
// stages refuse is refused here too, so that a kernel that runs on it compiles for the others.
#include "DebugArtifact.h"

#include "ArtifactBuilder.h"
#include "kern/Analysis/Arrays.h"
#include "kern/Transforms/Entry.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace kern {

/// The interpreter has no calls.
static LogicalResult inlineEverything(ModuleOp module) {
  for (FuncOp function : module.getOps<FuncOp>())
    function.setOutline(false);
  return inlineCalls(module);
}

/// Every op is marked as checked, so that the simplifier neither deletes one that fails nor moves it past its guard.
static LogicalResult prepareOps(ModuleOp module) {
  auto visit = [](Operation *op) -> WalkResult {
    if (auto checked = dyn_cast<CheckedOpInterface>(op); checked && !op->getParentOfType<ProgramOp>())
      checked.setUnchecked(false);
    if (isa<arith::RemFOp>(op) || isa<math::MathDialect>(op->getDialect()))
      return LogicalResult(raiseForeignMath(op));
    return WalkResult::advance();
  };
  return failure(module.walk(visit).wasInterrupted());
}

static LogicalResult makeEntries(ModuleOp module) {
  DenseMap<Attribute, SmallVector<LaunchOp>> launches;
  module.walk([&](LaunchOp launch) { launches[launch.getKernelAttr().getAttr()].push_back(launch); });
  TargetDescription target = targetOf(module);
  auto refuse = [&](Operation *op) -> WalkResult {
    if (isa<AtomicOp>(op) && sizeOf(op->getResult(0).getType()) == 8 && !target.supports("i64_atomics"))
      return op->emitError() << "an atomic of 64 bits needs i64_atomics, which " << target.architecture << " lacks";
    if (!isa<AsmOp, ExternOp>(op))
      return WalkResult::advance();
    return op->emitError() << op->getName() << " is for CUDA, but the target is " << target.architecture
                           << "; use it in a kern.remap rule with 'on \"cuda\"'";
  };
  SymbolTable symbols(module);
  for (KernelOp kernel : to_vector(module.getOps<KernelOp>())) {
    if (kernel.walk(refuse).wasInterrupted() || failed(checkLocalArrays(kernel)))
      return failure();
    if (kernel.getVariant())
      continue;
    SmallVector<LaunchOp> users = launches.lookup(kernel.getSymNameAttr());
    FailureOr<ProgramOp> entry = makeEntry(kernel, symbols);
    if (failed(entry))
      return failure();
    inlineEntry(*entry, kernel, users, symbols);
  }
  return success();
}

LogicalResult ArtifactBuilder::describeConcrete(ModuleOp module) {
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    // The interpreter numbers the sites in the same order.
    bool prints = false;
    kernel.walk([&](Operation *op) {
      prints |= isa<PrintOp>(op);
      if (isa<AssertOp, PrintOp>(op))
        addSite(op, kernel.getSymName());
    });
    uint32_t wordCount = countLaunchWords(kernel);
    signatures[kernel.getSymNameAttr()] = {static_cast<uint32_t>(kernels.size()), to_vector(llvm::seq(wordCount)),
                                           findWrittenViews(kernel)};
    int64_t threads = kernel.hasGroups() ? ShapedType::getNumElements(kernel.getGroupShapeAttr().asArrayRef()) : 1;
    kernels.push_back(format::CreateKernelDirect(builder, kernel.getSymName().str().c_str(), kernel.getRank(),
                                                 wordCount, threads, /*width=*/1, /*cost=*/0, prints,
                                                 /*deferred=*/false, kernel.hasGroups()));
  }
  return success(all_of(module.getOps<ProgramOp>(), [&](ProgramOp program) { return succeeded(addEntry(program)); }));
}

FailureOr<std::string> compileForDebug(ModuleOp module, bool asText, const ArtifactExtras &extras) {
  // Which shapes are known at launch, and which arrays outlive a loop, is decided on simplified code for every target.
  for (auto *stage : {specialize, expandAlgorithms, inlineEverything, prepareOps, simplify, makeEntries})
    if (failed(stage(module)))
      return failure();
  ArtifactBuilder artifact;
  if (failed(verify(module)) || failed(artifact.describeConcrete(module)))
    return failure();
  std::string code;
  llvm::raw_string_ostream stream(code);
  if (asText) {
    module.print(stream);
    return code;
  }
  if (failed(writeBytecodeToFile(module, stream)))
    return failure();
  return artifact.finish(targetOf(module), code, extras);
}

} // namespace kern
