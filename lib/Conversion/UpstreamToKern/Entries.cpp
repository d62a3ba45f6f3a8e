// The Importer's kernels and programs, and the launches between them.
#include "Importer.h"

#include "kern/ABI/Launch.h"
#include "kern/Analysis/Flow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace kern {

/// A program cannot derive views, so each kernel that needs one derives it again.
static bool derivesView(Operation *op) {
  return isa<memref::SubViewOp, memref::TransposeOp, memref::ExpandShapeOp, memref::CollapseShapeOp,
             memref::ReinterpretCastOp, memref::ViewOp, memref::GetGlobalOp>(op) ||
         (isa<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(op) &&
          op->getOperand(0).getDefiningOp());
}

static bool isAllocation(Operation *op) { return isa<memref::AllocOp, memref::AllocaOp, gpu::AllocOp>(op); }

static ValueRange dynamicSizesOf(Operation *allocation) {
  auto onDevice = dyn_cast<gpu::AllocOp>(allocation);
  return onDevice ? onDevice.getDynamicSizes()
                  : allocation->getOperands().take_front(
                        cast<MemRefType>(allocation->getResult(0).getType()).getNumDynamicDims());
}

LogicalResult Importer::takeParameters(ValueRange parameters, const llvm::BitVector &areUnsigned) {
  for (auto [position, parameter] : enumerate(parameters)) {
    auto array = dyn_cast<MemRefType>(parameter.getType());
    Type type = withSign(array ? array.getElementType() : parameter.getType(),
                         position < areUnsigned.size() && areUnsigned[position]);
    if (!isScalar(type) ||
        (array && (!array.isStrided() || array.getRank() > kMaxViewRank || isWorkgroupMemory(array))))
      return emitError(parameter.getLoc()) << "kern cannot pass an argument of the type " << parameter.getType();
    if (array && array.getLayout().isIdentity())
      type = ViewType::dense(type, array.getShape());
    else if (array)
      type = ViewType::strided(type, array.getShape(), array.getStridesAndOffset().first, Space::Global,
                               alignmentOf(type));
    (void)give(parameter, prologue->addArgument(type, parameter.getLoc()));
  }
  return success();
}

/// Groups of one thread that share nothing become an index kernel, whose threads kern can then group as it likes.
void Importer::startKernel(Operation *scope, BlockShape threads, unsigned axes) {
  shape = threads;
  rank = axes;
  hasGroups = ShapedType::getNumElements(shape) > 1;
  int64_t widest = 0;
  scope->walk([&](Operation *op) {
    hasGroups |= any_of(op->getResultTypes(), isWorkgroupMemory) || any_of(op->getOperandTypes(), isWorkgroupMemory);
    if (op != scope && isa_and_present<gpu::GPUDialect>(op->getDialect()))
      hasGroups |= !isa<gpu::BlockIdOp, gpu::ThreadIdOp, gpu::BlockDimOp, gpu::GlobalIdOp, gpu::PrintfOp, gpu::ReturnOp,
                        gpu::TerminatorOp>(op);
    if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
      widest = std::max(widest, getConstantIntValue(shuffle.getWidth()).value_or(0));
  });
  if (auto inPlace = dyn_cast<gpu::LaunchOp>(scope))
    hasGroups |= !inPlace.getGridSize().x.use_empty() || !inPlace.getGridSize().y.use_empty() ||
                 !inPlace.getGridSize().z.use_empty();
  for (unsigned axis = 0; axis < rank && !hasGroups; ++axis)
    prologue->addArgument(indexType(builder.getContext()), entryLoc);

  constexpr int64_t kUsualWarp = 32;
  int64_t warp = GroupLayout(std::span(shape).last(rank), targetOf(symbols.getOp())).warpSize;
  imitatesSubgroups = widest > warp || (widest == kUsualWarp && warp != kUsualWarp);
  subgroupSize = imitatesSubgroups ? widest : warp;
}

ArrayAttr Importer::finishBody(Region &region) {
  prologue->getOperations().splice(prologue->end(), body->getOperations());
  unsigned indexCount = hasGroups ? 0 : rank;
  auto names = map_to_vector(llvm::seq(prologue->getNumArguments()), [&](unsigned position) -> Attribute {
    return builder.getStringAttr(position < indexCount ? "i" + Twine(position) : "arg" + Twine(position - indexCount));
  });
  region.push_back(prologue.release());
  return builder.getArrayAttr(names);
}

KernelOp Importer::finishKernel(StringRef name) {
  ReturnOp::create(builder, entryLoc);
  OpBuilder outside(builder.getContext());
  auto kernel = KernelOp::create(outside, entryLoc, name, builder.getArrayAttr({}), false, false, nullptr,
                                 hasGroups ? builder.getDenseI64ArrayAttr(ArrayRef(shape).take_back(rank)) : nullptr,
                                 nullptr, hasGroups ? 0 : rank, nullptr, nullptr, /*internal=*/host != nullptr);
  kernel.setNamesAttr(finishBody(kernel.getBodyRegion()));
  symbols.insert(kernel);
  return kernel;
}

/// A value from outside what is being imported.
Value Importer::capture(Value source) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(prologue.get());
  Location user = builder.getLoc();
  Operation *maker = source.getDefiningOp();
  Value made;
  if (maker && (maker->hasTrait<OpTrait::ConstantLike>() || (host && derivesView(maker)))) {
    made = succeeded(convert(maker)) ? values[source] : nullptr;
  } else if (host) {
    Value given = host->getSigned(source);
    hasFailed |= host->hasFailed;
    passed.push_back(given);
    made = prologue->addArgument(given.getType(), source.getLoc());
    if (maker && isAllocation(maker))
      made = reshape(made, sizesOf(cast<MemRefType>(source.getType()), dynamicSizesOf(maker)));
    made = isa<ViewType>(made.getType()) ? made : as(source.getType(), made);
  } else {
    emitError(user) << (isProgram ? "on the host, a memref that is derived from another can only be passed to kernels"
                                  : "the region of a reduction can use only its parameters and constants");
  }
  builder.setLoc(user);
  if (made)
    return made;
  hasFailed = true;
  auto array = dyn_cast<MemRefType>(source.getType());
  return UndefinedOp::create(builder, array ? ViewType::dense(withSign(array.getElementType()), array.getShape())
                                            : source.getType());
}

template <typename Op>
static LogicalResult forEachAttribution(Op op, function_ref<LogicalResult(Value, bool)> allocate) {
  return success(all_of(op.getWorkgroupAttributions(), [&](Value array) { return succeeded(allocate(array, true)); }) &&
                 all_of(op.getPrivateAttributions(), [&](Value array) { return succeeded(allocate(array, false)); }));
}

LogicalResult Importer::importKernel(gpu::GPUFuncOp kernel, StringRef name, BlockShape threads, unsigned axes,
                                     const llvm::BitVector &unsignedParameters) {
  startKernel(kernel, threads, axes);
  if (failed(takeParameters(kernel.front().getArguments().take_front(kernel.getNumArguments()), unsignedParameters)) ||
      failed(forEachAttribution(kernel, [&](Value array, bool isShared) { return allocate(array, {}, isShared); })) ||
      failed(convertBlock(kernel.front())))
    return failure();
  finishKernel(name);
  return success();
}

LogicalResult Importer::importProgram(FunctionOpInterface function, const llvm::BitVector &unsignedParameters) {
  isProgram = true;
  entryName = function.getName();
  if (function.getNumResults() != 0)
    return function.emitError("a program returns nothing; store its results in a memref that it takes");
  if (failed(takeParameters(function.getArguments(), unsignedParameters)) || failed(convertBlock(function.front())))
    return failure();
  ReturnOp::create(builder, entryLoc);
  OpBuilder outside(builder.getContext());
  auto program = ProgramOp::create(outside, entryLoc, entryName, builder.getArrayAttr({}), 0);
  program.setNamesAttr(finishBody(program.getBodyRegion()));
  symbols.insert(program);
  return success();
}

LogicalResult Importer::launch(Operation *scope, StringRef name, const Values &grid, BlockShape threads,
                               function_ref<LogicalResult(Importer &)> fill) {
  Importer kernel(symbols, scope->getLoc(), this);
  kernel.startKernel(scope, threads, grid.size());
  if (failed(fill(kernel)) || kernel.hasFailed)
    return failure();
  LaunchOp::create(builder, kernel.finishKernel((name + "$launched").str()).getSymName(), grid, kernel.passed);
  return success();
}

template <typename Launch>
LogicalResult Importer::launchGrid(Launch op, Operation *scope, StringRef name,
                                   function_ref<LogicalResult(Importer &)> fill) {
  gpu::KernelDim3 groups = op.getGridSizeOperandValues();
  gpu::KernelDim3 sizes = op.getBlockSizeOperandValues();
  BlockShape threads{};
  for (auto [size, value] : zip_equal(threads, std::array{sizes.z, sizes.y, sizes.x}))
    size = getConstantIntValue(value).value_or(0);
  if (std::ranges::min(threads) < 1 || std::ranges::max(threads) > INT16_MAX || op.hasClusterSize())
    return op.emitOpError("needs a possible number of threads that is constant, and no clusters");
  Values grid = map_to_vector(std::array{groups.z, groups.y, groups.x}, [&](Value count) {
    return builder.createOrFold<CastOp>(indexType(builder.getContext()), getSigned(count));
  });
  return launch(scope, name, grid, threads, fill);
}

/// Its first three axes are those of an index kernel.
LogicalResult Importer::launchLoop(scf::ParallelOp loop) {
  Values grid;
  for (unsigned axis = 0; axis < std::min(loop.getNumLoops(), kMaxIndexRank); ++axis) {
    Value span = apply<SubOp>(getSigned(loop.getUpperBound()[axis]), getSigned(loop.getLowerBound()[axis]));
    grid.push_back(apply<MaxOp>(divideUp(span, getSigned(loop.getStep()[axis])), index(0)));
  }
  return launch(loop, entryName, grid, {1, 1, 1}, [&](Importer &kernel) -> LogicalResult {
    for (unsigned axis = 0; axis < grid.size(); ++axis) {
      Value turn = kernel.groupPosition(static_cast<gpu::Dimension>(grid.size() - 1 - axis));
      (void)kernel.give(loop.getInductionVars()[axis],
                        kernel.apply<AddOp>(kernel.getSigned(loop.getLowerBound()[axis]),
                                            kernel.apply<MulOp>(turn, kernel.getSigned(loop.getStep()[axis]))));
    }
    return kernel.convertLoop(loop, grid.size(), {});
  });
}

std::optional<LogicalResult> Importer::convertOnHost(Operation *op) {
  // A program's work runs in order, and its scratch is given back after its last use.
  if (derivesView(op) || isa<gpu::WaitOp, gpu::DeallocOp, gpu::HostRegisterOp, gpu::HostUnregisterOp>(op))
    return success();
  if (isAllocation(op)) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    if (!type.getLayout().isIdentity() || type.getRank() > kMaxViewRank)
      return op->emitOpError() << "cannot allocate " << type << "; leave the layout out";
    if (!all_of(op->getResult(0).getUsers(),
                [](Operation *user) { return !isa<scf::ForOp, scf::YieldOp, arith::SelectOp>(user); }) &&
        type.getRank() != 1)
      return op->emitOpError("has other than one axis, so the host can only pass it to kernels");
    auto flat = ViewType::dense(withSign(type.getElementType()), ShapedType::kDynamic);
    return give(op->getResult(0), ScratchOp::create(builder, flat, product(sizesOf(type, dynamicSizesOf(op))), false));
  }
  if (auto dim = dyn_cast<memref::DimOp>(op);
      dim && dim.getSource().getDefiningOp() && isAllocation(dim.getSource().getDefiningOp()) && dim.getConstantIndex())
    return give(dim, sizesOf(cast<MemRefType>(dim.getSource().getType()),
                             dynamicSizesOf(dim.getSource().getDefiningOp()))[*dim.getConstantIndex()]);

  auto allocateIn = [](Importer &kernel) {
    return [&kernel](Value array, bool isShared) { return kernel.allocate(array, {}, isShared); };
  };
  if (auto call = dyn_cast<gpu::LaunchFuncOp>(op)) {
    auto function = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(op, call.getKernel());
    return launchGrid(call, function, function.getName(), [&](Importer &kernel) {
      for (auto [parameter, argument] : zip(function.front().getArguments(), call.getKernelOperands()))
        (void)kernel.give(parameter, kernel.get(argument));
      return failure(failed(forEachAttribution(function, allocateIn(kernel))) ||
                     failed(kernel.convertBlock(function.front())));
    });
  }
  if (auto inPlace = dyn_cast<gpu::LaunchOp>(op))
    return launchGrid(inPlace, op, entryName, [&](Importer &kernel) {
      kernel.definePositions(inPlace);
      return failure(failed(forEachAttribution(inPlace, allocateIn(kernel))) ||
                     failed(kernel.convertBlock(inPlace.getBody().front())));
    });
  if (auto loop = dyn_cast<scf::ParallelOp>(op);
      loop && op->use_empty() && !holds<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
    return launchLoop(loop);

  bool touchesMemory =
      holds<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp, memref::GenericAtomicRMWOp, gpu::PrintfOp>(op);
  if (!touchesMemory || (!isa<scf::ParallelOp>(op) && holds<scf::ParallelOp>(op)) ||
      holds<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
    return std::nullopt;
  if (!op->use_empty())
    return op->emitOpError(
        "gives the host a value from memory, which a program never reads; move its users into a kernel");
  return launch(op, entryName, {index(1)}, {1, 1, 1}, [&](Importer &kernel) { return kernel.convert(op); });
}

} // namespace kern
