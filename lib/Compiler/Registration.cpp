// The stages as passes, and the dialects, for kern-opt and for other users of MLIR's pass manager.
#include "kern/Compiler/Compiler.h"
#include "kern/Compiler/Pipeline.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace kern;

namespace {

class StagePass : public PassWrapper<StagePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagePass)

  StagePass(StringRef name, std::function<LogicalResult(ModuleOp)> work) : name(name), work(std::move(work)) {}

  [[nodiscard]] StringRef getName() const override { return name; }
  [[nodiscard]] StringRef getArgument() const override { return name; }
  void getDependentDialects(DialectRegistry &registry) const override { registerAllDialects(registry); }
  void runOnOperation() override {
    bool isDone = false;
    if (!runOnLargeStack([&] { isDone = succeeded(work(getOperation())); }))
      getOperation().emitError(kNoThread);
    if (!isDone)
      signalPassFailure();
  }

private:
  StringRef name;
  std::function<LogicalResult(ModuleOp)> work;
};

} // namespace

static void addStage(OpPassManager &passes, const Stage &stage) {
  passes.addPass(std::make_unique<StagePass>(stage.name, stage.run));
}

/// `options` is `sm_90` or `target=sm_90`. If it is empty, a module keeps its target, or gets the host.
static void addSetTarget(OpPassManager &passes, StringRef options) {
  options.consume_front("target=");
  passes.addPass(std::make_unique<StagePass>("kern-set-target", [name = options.str()](ModuleOp module) {
    if (name.empty() && module->hasAttr(kTargetAttribute))
      return success();
    return setTarget(module, name.empty() ? "host" : name);
  }));
}

static void registerFlag(StringRef name, StringRef summary,
                         const std::function<void(OpPassManager &, StringRef)> &add) {
  auto build = [add](OpPassManager &passes, StringRef options, function_ref<LogicalResult(const Twine &)>) {
    add(passes, options);
    return success();
  };
  if (!PassPipelineInfo::lookup(name))
    registerPassPipeline(name, summary, build, [](auto) {});
}

void kern::addPipeline(OpPassManager &passes, StringRef target) {
  addSetTarget(passes, target);
  for (const Stage &stage : pipeline())
    addStage(passes, stage);
}

void kern::registerPasses() {
  for (const Stage &stage : pipeline())
    registerFlag(stage.name, stage.summary, [&stage](OpPassManager &passes, StringRef) { addStage(passes, stage); });
  registerFlag("kern-set-target", "Give the module a target, as in --kern-set-target=sm_90", addSetTarget);
  registerFlag("kern-compile", "Run every stage, as in --kern-compile=target=sm_90", addPipeline);
}

void kern::registerInputDialects(DialectRegistry &registry) {
  registry.insert<KernDialect, affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect,
                  gpu::GPUDialect, math::MathDialect, memref::MemRefDialect, scf::SCFDialect, ub::UBDialect>();
}

void kern::registerAllDialects(DialectRegistry &registry) {
  registerInputDialects(registry);
  registry.insert<LLVM::LLVMDialect, NVVM::NVVMDialect, spirv::SPIRVDialect, vector::VectorDialect>();
}
