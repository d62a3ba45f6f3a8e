// --kern-import-upstream: finds the entries among upstream's ops, and the shapes of their groups.
#include "Importer.h"
#include "Normalize.h"
#include "kern/Conversion/Passes.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace kern;

namespace {

struct UpstreamEntry {
  FunctionOpInterface function;
  std::string name;
};

} // namespace

/// Outlining gives several kernels one name, and tells their modules apart.
static SmallVector<UpstreamEntry> findEntries(ModuleOp sources) {
  SmallVector<UpstreamEntry> entries;
  for (func::FuncOp function : sources.getOps<func::FuncOp>())
    if (function.isPublic())
      entries.push_back({function, function.getName().str()});
  for (gpu::GPUModuleOp kernels : sources.getOps<gpu::GPUModuleOp>())
    for (gpu::GPUFuncOp kernel :
         make_filter_range(kernels.getOps<gpu::GPUFuncOp>(), std::mem_fn(&gpu::GPUFuncOp::isKernel))) {
      bool isTaken = std::ranges::count(entries, kernel.getName().str(), &UpstreamEntry::name) != 0;
      entries.push_back(
          {kernel, (isTaken ? kernels.getName() + "." + kernel.getName() : Twine(kernel.getName())).str()});
    }
  return entries;
}

static unsigned countUsedAxes(gpu::GPUFuncOp kernel) {
  unsigned axes = 1;
  kernel.walk([&](Operation *op) {
    if (auto dimension = op->getAttrOfType<gpu::DimensionAttr>("dimension"))
      axes = std::max(axes, static_cast<unsigned>(dimension.getValue()) + 1);
  });
  return axes;
}

static LogicalResult importKernel(Importer &importer, const UpstreamEntry &entry, const ImportOptions &options) {
  constexpr int64_t kDefaultThreads = 64;
  auto kernel = cast<gpu::GPUFuncOp>(*entry.function);
  BlockShape shape = {1, 1, 1};
  if (std::optional<ArrayRef<int32_t>> known = kernel.getKnownBlockSize()) {
    llvm::copy(*known, shape.rbegin());
  } else if (!options.groupShape.empty()) {
    llvm::copy(reverse(options.groupShape), shape.rbegin());
  } else {
    shape.back() = kDefaultThreads;
    kernel.emitWarning() << "'" << entry.name
                         << "' has no known_block_size, and no group size is given, so its groups get "
                         << kDefaultThreads << " threads along x";
  }
  if (std::ranges::min(shape) < 1 || std::ranges::max(shape) > INT16_MAX)
    return kernel.emitError("the size of its groups is not a possible one");
  unsigned rank = options.rank != 0 ? options.rank : countUsedAxes(kernel);
  rank = std::max<unsigned>(rank, shape[0] > 1 ? 3 : shape[1] > 1 ? 2 : 1);
  return importer.importKernel(kernel, entry.name, shape, rank, options.unsignedParameters);
}

/// The transform dialect leaves an empty module where its schedule was.
static bool isUpstream(Operation &op) {
  auto nested = dyn_cast<ModuleOp>(op);
  return nested ? nested.getBody()->empty() : isa<func::FuncOp, gpu::GPUModuleOp, memref::GlobalOp>(op);
}

LogicalResult kern::importUpstream(ModuleOp module, const ImportOptions &options) {
  // The sources move out, so that what is made from them can have their names.
  OwningOpRef<ModuleOp> sources = ModuleOp::create(module.getLoc());
  for (Operation &op : make_early_inc_range(*module.getBody()))
    if (isUpstream(op) && !module->hasAttr(low::kSites))
      op.moveBefore(sources->getBody(), sources->getBody()->end());
  if (sources->getBody()->empty())
    return success();
  module->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
  module.getContext()->loadDialect<KernDialect, math::MathDialect>();

  SmallVector<UpstreamEntry> entries = findEntries(*sources);
  bool isNamed = std::ranges::count(entries, options.only, &UpstreamEntry::name) != 0;
  SymbolTable symbols(module);
  DenseMap<Operation *, bool> normalized;
  for (const UpstreamEntry &entry : entries) {
    // A kernel that a program has taken, with the size of its groups, is an entry too only if that size is known.
    auto kernel = dyn_cast<gpu::GPUFuncOp>(*entry.function);
    if (isNamed ? entry.name != options.only : kernel && normalized.contains(kernel) && !kernel.getKnownBlockSize())
      continue;
    Importer importer(symbols, entry.function->getLoc());
    if (failed(normalizeFunction(entry.function, normalized)) ||
        failed(kernel ? importKernel(importer, entry, options)
                      : importer.importProgram(entry.function, options.unsignedParameters)))
      return failure();
  }
  return verify(module);
}
