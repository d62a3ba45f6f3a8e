#include "kern/Compiler/Pipeline.h"

#include "kern/Conversion/Passes.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Loops.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace kern {

static LogicalResult mapIndexSpace(ModuleOp module) {
  const Backend *backend = findBackend(module);
  if (!backend)
    return failure();
  // Only now have the checks gone that ranges can decide.
  module.walk(hoistCounterChecks);
  return backend->mapIndexSpace(module);
}

static LogicalResult lowerToTarget(ModuleOp module) {
  const Backend *backend = findBackend(module);
  auto visit = [](gpu::GPUFuncOp kernel) -> WalkResult {
    if (kernel->hasAttr(low::kWidth))
      return WalkResult::advance();
    return kernel.emitError("the kernel does not cover its index space yet; run --kern-map-index-space first");
  };
  return backend && !module.walk(visit).wasInterrupted() ? backend->lower(module) : failure();
}

ArrayRef<Stage> pipeline() {
  static constexpr Stage kSimplify = {"kern-simplify", "Fold, merge, hoist and delete, without changing any result",
                                      simplify};
  static constexpr std::array kStages = {
      Stage{"kern-import-upstream", "Make kernels and programs of gpu.module and func.func",
            [](ModuleOp module) { return importUpstream(module, {}); }},
      Stage{"kern-specialize", "Make a concrete kernel of each instance, and apply the user's remap rules", specialize},
      // The library's code may use numeric ops that have to be remapped.
      Stage{"kern-expand-algorithms",
            "Replace algorithms, collectives, and atomics that the target lacks, by library code", expandAlgorithms},
      Stage{"kern-remap-intrinsics", "Replace ops by the target's definitions, else the library's", remapIntrinsics},
      // The checks can be proved at launch only once indices and guards are in plain sight of the kernel's parameters.
      Stage{"kern-inline", "Inline every call but those of outlined functions", inlineCalls},
      kSimplify,
      Stage{"kern-insert-checks", "Split kernels into fast and general variants, and check their bounds", insertChecks},
      Stage{"convert-kern-to-gpu", "Flatten kernels to gpu, arith, math, scf and kern.mem", convertKernToGpu},
      // Flattening exposes strides as constants, which the analyses of ranges and lanes need.
      kSimplify,
      Stage{"kern-narrow-indices", "Compute in 32 bits what provably fits", narrowIndices},
      kSimplify,
      Stage{"kern-map-index-space", "Run threads in SIMD gangs on the CPU, or coarsen them on a GPU", mapIndexSpace},
      Stage{"kern-lower-to-target", "Convert to the llvm, nvvm or spirv dialect", lowerToTarget},
  };
  return kStages;
}

LogicalResult setTarget(ModuleOp module, StringRef name) {
  std::optional<TargetDescription> target = findTarget(name);
  if (!target)
    return emitError(UnknownLoc::get(module.getContext()))
           << "unknown target '" << name << "'; the targets are " << StringRef(knownTargets());
  module->setAttr(kTargetAttribute, StringAttr::get(module.getContext(), target->architecture));
  return success();
}

const Backend *findBackend(ModuleOp module) {
  std::string kind = targetOf(module).kind;
  const Backend *backend = llvm::StringSwitch<const Backend *>(kind)
                               .Case("cpu", &kCpuBackend)
                               .Case("cuda", &kCudaBackend)
                               .Case("opencl", &kOpenCLBackend)
                               .Case("vulkan", &kVulkanBackend)
                               .Default(nullptr);
  if (kind == "debug")
    emitError(module.getLoc()) << "the debug device interprets concrete kern, so it has no later stage";
  else if (!backend)
    emitError(module.getLoc()) << "code needs a target; give one with --kern-set-target";
  else if (module.getOps<gpu::GPUModuleOp>().empty())
    emitError(module.getLoc()) << "the module is not in the low-level form; run --convert-kern-to-gpu first";
  else
    return backend;
  return nullptr;
}

LogicalResult runPipeline(ModuleOp module, function_ref<LogicalResult(const Stage &)> before) {
  for (const Stage &stage : pipeline()) {
    // Verifying takes about as long as simplifying, so a stage and the simplifier after it count as one.
    bool isEnd = &stage == &pipeline().back() || std::next(&stage)->run != simplify;
    if ((before && failed(before(stage))) || failed(stage.run(module)) || (isEnd && failed(verify(module))))
      return failure();
  }
  return success();
}

} // namespace kern
