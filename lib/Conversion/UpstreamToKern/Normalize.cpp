#include "Normalize.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

/// As for kern's own calls.
static constexpr size_t kMostInlinedOps = 1'000'000;

/// Lifting keeps what each thread does, and in what order. If it leaves threads in disagreement about a condition
/// around a barrier, the checks report that.
static LogicalResult liftBranches(Operation *function) {
  IRRewriter rewriter(function->getContext());
  ControlFlowToSCFTransformation lifter;
  auto visit = [&](Operation *op) -> WalkResult {
    for (Region &region : op->getRegions()) {
      if (region.empty() || region.hasOneBlock())
        continue;
      (void)eraseUnreachableBlocks(rewriter, region);
      DominanceInfo dominance;
      if (failed(transformCFGToSCF(region, lifter, dominance)))
        return failure();
      if (!region.hasOneBlock())
        return op->emitOpError("has branches that end in different ways, so they cannot be made structured");
    }
    return success();
  };
  return failure(function->walk(visit).wasInterrupted());
}

/// Puts a copy of the block in the place of `op`, whose results become what the block gives.
static size_t replaceByBlock(Operation *op, Block &block) {
  OpBuilder builder(op);
  IRMapping copies;
  copies.map(block.getArguments(), op->getOperands());
  size_t count = 0;
  for (Operation &original : block.without_terminator())
    builder.clone(original, copies)->walk([&](Operation *copy) {
      ++count;
      if (isa<func::CallOp>(op))
        copy->setLoc(CallSiteLoc::get(copy->getLoc(), op->getLoc()));
    });
  op->replaceAllUsesWith(llvm::map_to_vector(block.getTerminator()->getOperands(),
                                             [&](Value given) { return copies.lookupOrDefault(given); }));
  op->erase();
  return count;
}

static void replaceSwitch(IRRewriter &rewriter, scf::IndexSwitchOp op) {
  Operation *outermost = nullptr;
  auto moveHere = [&](Region &side) {
    Block *block = rewriter.getInsertionBlock();
    block->getOperations().splice(block->end(), side.front().getOperations());
  };
  if (op.getCases().empty()) {
    outermost = scf::ExecuteRegionOp::create(rewriter, op.getLoc(), op.getResultTypes());
    outermost->getRegion(0).takeBody(op.getDefaultRegion());
    rewriter.replaceOp(op, outermost);
    replaceByBlock(outermost, outermost->getRegion(0).front());
    return;
  }
  for (auto [number, side] : zip_equal(op.getCases(), op.getCaseRegions())) {
    Value matches = arith::CmpIOp::create(rewriter, op.getLoc(), arith::CmpIPredicate::eq, op.getArg(),
                                          arith::ConstantIndexOp::create(rewriter, op.getLoc(), number));
    auto choice = scf::IfOp::create(rewriter, op.getLoc(), op.getResultTypes(), matches, /*addThenBlock=*/true,
                                    /*addElseBlock=*/true);
    if (outermost)
      scf::YieldOp::create(rewriter, op.getLoc(), choice.getResults());
    else
      outermost = choice;
    rewriter.setInsertionPointToEnd(choice.thenBlock());
    moveHere(side);
    rewriter.setInsertionPointToEnd(choice.elseBlock());
  }
  moveHere(op.getDefaultRegion());
  rewriter.replaceOp(op, outermost);
}

static void replaceCopy(IRRewriter &rewriter, Operation *op, Value source, Value target) {
  Location loc = op->getLoc();
  SmallVector<Value> ends;
  int64_t rank = cast<MemRefType>(source.getType()).getRank();
  for (int64_t axis = 0; axis < rank; ++axis)
    ends.push_back(rewriter.createOrFold<memref::DimOp>(loc, source, axis));
  auto move = [&](OpBuilder &builder, Location, ValueRange at) {
    memref::StoreOp::create(builder, loc, memref::LoadOp::create(builder, loc, source, at), target, at);
  };
  if (ends.empty())
    move(rewriter, loc, {});
  else
    scf::ParallelOp::create(rewriter, loc, SmallVector<Value>(rank, arith::ConstantIndexOp::create(rewriter, loc, 0)),
                            ends, SmallVector<Value>(rank, arith::ConstantIndexOp::create(rewriter, loc, 1)), move);
  if (op->use_empty())
    rewriter.eraseOp(op);
  else
    rewriter.replaceOpWithNewOp<gpu::WaitOp>(op, op->getResult(0).getType(), ValueRange());
}

static bool isDense(Value array) {
  auto type = dyn_cast<MemRefType>(array.getType());
  return type && type.getLayout().isIdentity();
}

/// The strides of a dense array, after the number of its elements.
static SmallVector<Value> spansOf(IRRewriter &rewriter, Location loc, Value array) {
  SmallVector<Value> spans = {arith::ConstantIndexOp::create(rewriter, loc, 1)};
  for (int64_t axis = cast<MemRefType>(array.getType()).getRank(); axis-- > 0;)
    spans.insert(spans.begin(), rewriter.createOrFold<arith::MulIOp>(
                                    loc, spans.front(), rewriter.createOrFold<memref::DimOp>(loc, array, axis)));
  return spans;
}

static void replaceMetadata(IRRewriter &rewriter, memref::ExtractStridedMetadataOp op) {
  Value array = op.getSource();
  op.getBaseBuffer().replaceUsesWithIf(array,
                                       [](OpOperand &use) { return isa<memref::ReinterpretCastOp>(use.getOwner()); });
  op.getOffset().replaceAllUsesWith(arith::ConstantIndexOp::create(rewriter, op.getLoc(), 0));
  SmallVector<Value> spans = spansOf(rewriter, op.getLoc(), array);
  for (auto [axis, size, stride] : llvm::enumerate(op.getSizes(), op.getStrides())) {
    Value(size).replaceAllUsesWith(rewriter.createOrFold<memref::DimOp>(op.getLoc(), array, axis));
    Value(stride).replaceAllUsesWith(spans[axis + 1]);
  }
}

/// A view cannot take any strides, so the accesses go to the flat array instead.
static void flattenAccesses(IRRewriter &rewriter, memref::ReinterpretCastOp op) {
  Location loc = op.getLoc();
  auto valueOf = [&](OpFoldResult number) { return getValueOrCreateConstantIndexOp(rewriter, loc, number); };
  auto type =
      MemRefType::get(ShapedType::kDynamic, op.getType().getElementType(), AffineMap(), op.getType().getMemorySpace());
  Value flat = memref::ReinterpretCastOp::create(rewriter, loc, type, op.getSource(), rewriter.getIndexAttr(0),
                                                 OpFoldResult(spansOf(rewriter, loc, op.getSource()).front()),
                                                 OpFoldResult(rewriter.getIndexAttr(1)));
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    rewriter.setInsertionPoint(user);
    llvm::TypeSwitch<Operation *>(user)
        .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp, memref::GenericAtomicRMWOp>([&](auto access) {
          Value position = valueOf(op.getMixedOffsets().front());
          for (auto [at, stride] : llvm::zip_equal(access.getIndices(), op.getMixedStrides()))
            position = arith::AddIOp::create(rewriter, loc, position,
                                             arith::MulIOp::create(rewriter, loc, at, valueOf(stride)));
          access.getMemrefMutable().assign(flat);
          access.getIndicesMutable().assign(position);
        })
        .Case([&](memref::DimOp dim) {
          if (std::optional<int64_t> axis = dim.getConstantIndex();
              axis && *axis >= 0 && *axis < op.getType().getRank())
            dim.replaceAllUsesWith(valueOf(op.getMixedSizes()[*axis]));
        });
  }
}

LogicalResult kern::normalizeFunction(FunctionOpInterface function, DenseMap<Operation *, bool> &done) {
  if (auto [known, isNew] = done.try_emplace(function, false); !isNew)
    return known->second ? success() : LogicalResult(function.emitError("a function cannot call itself at run time"));
  if (function.isExternal())
    return function.emitError() << "'" << function.getName() << "' has no body, and kern links nothing";
  MLIRContext *context = function.getContext();
  context->loadDialect<arith::ArithDialect, memref::MemRefDialect, scf::SCFDialect, ub::UBDialect>();
  if (failed(liftBranches(function)))
    return failure();

  IRRewriter rewriter(context);
  size_t inlined = 0;
  auto visit = [&](Operation *op) -> WalkResult {
    rewriter.setInsertionPoint(op);
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto callee = SymbolTable::lookupNearestSymbolFrom<FunctionOpInterface>(op, call.getCalleeAttr());
      if (failed(normalizeFunction(callee, done)))
        return failure();
      inlined += replaceByBlock(op, callee.front());
      if (inlined > kMostInlinedOps)
        return function.emitError() << "with its calls inlined, it has more than " << kMostInlinedOps << " ops";
    } else if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op)) {
      auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(op, launch.getKernel());
      return kernel ? normalizeFunction(kernel, done) : LogicalResult(op->emitOpError("must name a gpu.func"));
    } else if (isa<scf::ExecuteRegionOp, memref::AllocaScopeOp>(op)) {
      replaceByBlock(op, op->getRegion(0).front());
    } else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op)) {
      replaceSwitch(rewriter, choice);
    } else if (auto loop = dyn_cast<scf::ForallOp>(op); loop && loop.getOutputs().empty()) {
      return scf::forallToParallelLoop(rewriter, loop);
    } else if (auto copy = dyn_cast<memref::CopyOp>(op);
               copy && isa<MemRefType>(copy.getSource().getType()) && isa<MemRefType>(copy.getTarget().getType())) {
      replaceCopy(rewriter, op, copy.getSource(), copy.getTarget());
    } else if (auto transfer = dyn_cast<gpu::MemcpyOp>(op)) {
      replaceCopy(rewriter, op, transfer.getSrc(), transfer.getDst());
    }
    return success();
  };
  if (function->walk(visit).wasInterrupted())
    return failure();

  // Folding finds the sizes of groups, and the extents of what a host has allocated.
  RewritePatternSet lowerings(context);
  populateAffineToStdConversionPatterns(lowerings);
  affine::populateAffineExpandIndexOpsPatterns(lowerings);
  FrozenRewritePatternSet patterns(std::move(lowerings));
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  (void)applyPatternsGreedily(function, patterns, config);
  function.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto metadata = dyn_cast<memref::ExtractStridedMetadataOp>(op); metadata && isDense(metadata.getSource()))
      replaceMetadata(rewriter, metadata);
    if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op); cast && isDense(cast.getSource()) && !isDense(cast))
      flattenAccesses(rewriter, cast);
  });
  (void)applyPatternsGreedily(function, patterns, config);
  done[function] = true;
  return success();
}
