// --kern-coarsen.
#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Gang.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace kern;

/// How many indices a thread should take: as many as fill the widest access with the largest element, if that makes
/// every contiguous access one aligned instruction. A thread with much to compute gains nothing, and needs registers.
static unsigned chooseWidth(gpu::GPUFuncOp kernel, const UniformityAnalysis &lanes, unsigned vectorBytes) {
  constexpr int64_t kMostCost = 200;
  constexpr unsigned kMostIndices = 8;
  if (hasLoops(kernel) || costOf(kernel) > kMostCost || !kernel.getOps<MemLocalOp>().empty())
    return 1;
  struct Stream {
    Value root;
    Value offset;
    unsigned size;
  };
  SmallVector<Stream> streams;
  unsigned largest = 0;
  bool isStraight = true;
  auto visit = [&](auto access, Type type) {
    isStraight &= !isa<VectorType>(type);
    unsigned size = getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
    if (lanes.strideOf(access.getOffset()) == size) {
      streams.push_back({access.getRoot(), access.getOffset(), size});
      largest = std::max(largest, size);
    }
    // Neighbouring threads coalesce a strided access, which they would not if each took several indices.
    isStraight &= lanes.strideOf(access.getOffset()).value_or(0) == 0 || lanes.strideOf(access.getOffset()) == size;
    isStraight &= access->getParentOp() == kernel && !lanes.isVarying(access.getRoot());
  };
  kernel.walk([&](MemLoadOp load) { visit(load, load.getType()); });
  kernel.walk([&](MemStoreOp store) { visit(store, store.getValue().getType()); });
  kernel.walk([&](MemPrefetchOp) { isStraight = false; });
  if (streams.empty() || !isStraight || largest >= vectorBytes)
    return 1;
  unsigned width = std::min(vectorBytes / largest, kMostIndices);
  auto isAligned = [&](const Stream &stream) {
    uint64_t bytes = uint64_t{stream.size} * width;
    return knownMultiple(stream.offset, width, knownMultiple(stream.root, width, bytes)) == bytes;
  };
  return all_of(streams, isAligned) ? width : 1;
}

static void mapToThreads(gpu::GPUFuncOp kernel, const TargetDescription &target) {
  ThreadBody body(kernel);
  unsigned width = chooseWidth(kernel, body.lanes(), target.vectorBytes);
  OpBuilder builder(kernel.getBody().front().getTerminator());
  Location loc = kernel.getLoc();
  kernel->setAttr(low::kWidth, builder.getI64IntegerAttr(width));

  Type type = builder.getIntegerType(kernel->hasAttr(low::kFast) ? 32 : 64);
  auto resized = [&](Value value, Type to) -> Value {
    if (value.getType().isIndex())
      return arith::IndexCastUIOp::create(builder, loc, to, value);
    if (value.getType() == to)
      return value;
    return to.isInteger(64) ? Value(arith::ExtUIOp::create(builder, loc, to, value))
                            : arith::TruncIOp::create(builder, loc, to, value);
  };
  auto constant = [&](int64_t number) { return arith::ConstantIntOp::create(builder, loc, type, number); };
  auto below = [&](Value x, unsigned dimension) -> Value {
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ult, x, resized(body.boxEnd(dimension), type));
  };

  SmallVector<Value> positions;
  SmallVector<Value> index;
  Value inside;
  for (unsigned dimension = 0; dimension < body.rank(); ++dimension) {
    auto axis = static_cast<gpu::Dimension>(dimension);
    Value group = resized(gpu::BlockIdOp::create(builder, loc, axis), type);
    Value size = resized(gpu::BlockDimOp::create(builder, loc, axis), type);
    Value thread = resized(gpu::ThreadIdOp::create(builder, loc, axis), type);
    Value position = arith::AddIOp::create(builder, loc, arith::MulIOp::create(builder, loc, group, size), thread);
    if (dimension == 0)
      position = builder.createOrFold<arith::MulIOp>(loc, position, constant(width));
    position = arith::AddIOp::create(builder, loc, position, resized(body.boxBegin(dimension), type));
    positions.push_back(position);
    index.push_back(resized(position, builder.getI64Type()));
    inside =
        inside ? arith::AndIOp::create(builder, loc, inside, below(position, dimension)) : below(position, dimension);
  }
  builder.setInsertionPointToStart(scf::IfOp::create(builder, loc, inside).thenBlock());
  if (width == 1)
    return body.emitThread(builder, index);

  Value last = arith::AddIOp::create(builder, loc, positions[0], constant(width - 1));
  auto isFull = scf::IfOp::create(builder, loc, below(last, 0), /*withElseRegion=*/true);
  builder.setInsertionPointToStart(isFull.thenBlock());
  body.emitInterleaved(builder, width, index);
  builder.setInsertionPointToStart(isFull.elseBlock());
  Value end = resized(body.boxEnd(0), type);
  auto rest = scf::ForOp::create(builder, loc, positions[0], end, constant(1));
  builder.setInsertionPointToStart(rest.getBody());
  index[0] = resized(rest.getInductionVar(), builder.getI64Type());
  body.emitThread(builder, index);
}

/// With explicit groups, the box counts those and the grid covers it exactly.
static void mapToGroups(gpu::GPUFuncOp kernel, const GroupLayout &layout) {
  OpBuilder builder(kernel);
  Location loc = kernel.getLoc();
  Type word = builder.getI64Type();
  kernel->setAttr(low::kWidth, builder.getI64IntegerAttr(1));
  kernel.walk([&](arith::IndexCastOp cast) {
    Operation *id = cast.getIn().getDefiningOp();
    if (!isa<gpu::LaneIdOp, gpu::SubgroupIdOp>(id))
      return;
    builder.setInsertionPoint(cast);
    Value thread = arith::IndexCastOp::create(
        builder, loc, word,
        gpu::ThreadIdOp::create(builder, loc, gpu::Dimension::x, builder.getIndexAttr(layout.threads)));
    Value size = arith::ConstantIntOp::create(builder, loc, word, layout.warpSize);
    cast.replaceAllUsesWith(isa<gpu::LaneIdOp>(id) ? builder.createOrFold<arith::RemUIOp>(loc, thread, size)
                                                   : builder.createOrFold<arith::DivUIOp>(loc, thread, size));
    cast.erase();
    if (id->use_empty())
      id->erase();
  });

  ThreadBody body(kernel);
  builder.setInsertionPoint(kernel.getBody().front().getTerminator());
  // In 32 bits, the sum tells the back end that the group's position fits there.
  Type type = builder.getIntegerType(kernel->hasAttr(low::kFast) ? 32 : 64);
  SmallVector<Value> index;
  for (unsigned dimension = 0; dimension < body.rank(); ++dimension) {
    Value group = gpu::BlockIdOp::create(builder, loc, static_cast<gpu::Dimension>(dimension));
    Value first = body.boxBegin(dimension);
    first = type == word ? first : arith::TruncIOp::create(builder, loc, type, first);
    group = arith::AddIOp::create(builder, loc, arith::IndexCastUIOp::create(builder, loc, type, group), first);
    index.push_back(type == word ? group : arith::ExtUIOp::create(builder, loc, word, group));
  }
  body.emitThread(builder, index);
}

LogicalResult kern::coarsen(ModuleOp module) {
  TargetDescription target = targetOf(module);
  module.walk([&](gpu::GPUFuncOp kernel) {
    if (!kernel->hasAttr(low::kRank) || kernel->hasAttr(low::kWidth))
      return;
    if (auto shape = kernel->getAttrOfType<DenseI64ArrayAttr>(low::kGroupShape))
      mapToGroups(kernel, GroupLayout(shape.asArrayRef(), target));
    else
      mapToThreads(kernel, target);
  });
  return success();
}
