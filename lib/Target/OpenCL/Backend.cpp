// The OpenCL target: SPIR-V where the driver takes it, else OpenCL C. ABI/Launch.h says how the kernels are called.
#include "kern/Target/Backend.h"

#include "../LLVMCodegen.h"
#include "../Portable/Portable.h"
#include "Barriers.h"
#include "Emitter.h"
#include "Spirv.h"
#include "WholeRows.h"
#include "kern/ABI/Launch.h"
#include "kern/Dialect/LowLevel.h"

using namespace mlir;

namespace kern::opencl {

static LogicalResult mapForOpenCL(ModuleOp module) {
  if (failed(portable::mapIndexSpace(module)))
    return failure();
  llvm::for_each(kernelsOf(module).getOps<gpu::GPUFuncOp>(), admitWholeRows);
  liftBarriersFromBranches(kernelsOf(module));
  return success();
}

/// Each root is a parameter. So are shared memory, and the buffer that holds the other words if they are many.
static LogicalResult checkRootCounts(gpu::GPUModuleOp kernels) {
  for (gpu::GPUFuncOp kernel : kernels.getOps<gpu::GPUFuncOp>()) {
    size_t roots = count_if(kernel.getArgumentTypes(), llvm::IsaPred<RootType>);
    size_t most = kMaxOpenCLParameters - (kernel->hasAttr(low::kGroupShape) ? 2 : 1);
    if (roots > most)
      return kernel.emitError() << "the kernel takes " << roots << " arrays, but OpenCL passes " << most << " at most";
  }
  return success();
}

/// OpenCL C is written straight from the portable form.
static LogicalResult lowerForOpenCL(ModuleOp module) {
  gpu::GPUModuleOp kernels = kernelsOf(module);
  if (failed(checkNamesInSource(kernels)) || failed(checkRootCounts(kernels)))
    return failure();
  return targetOf(module).supports("spirv") ? convertToSpirv(kernels) : portable::verify(kernels);
}

static FailureOr<std::string> serializeForOpenCL(ModuleOp module, CodeForm /*form*/) {
  gpu::GPUModuleOp kernels = kernelsOf(module);
  if (targetOf(module).supports("spirv"))
    return serializeSpirv(cast<spirv::ModuleOp>(kernels.getBody()->front()));
  return emitSource(kernels);
}

} // namespace kern::opencl

const kern::Backend kern::kOpenCLBackend = {opencl::mapForOpenCL, opencl::lowerForOpenCL, opencl::serializeForOpenCL};
