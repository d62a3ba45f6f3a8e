#include "Vectorize.h"

#include "Caches.h"
#include "CarriedLoads.h"
#include "FirstTurns.h"
#include "Sentinels.h"
#include "SplitAtBarriers.h"
#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Gang.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kern {

static GangShape shapeOf(unsigned width, unsigned laneBytes, const TargetDescription &target) {
  GangShape shape{.width = width, .maskBits = 8 * laneBytes};
  if (target.level >= 3)
    shape.maskedBytes = shape.gatherBytes = 4;
  if (target.level >= 4) {
    shape.maskBits = shape.maskedBytes = 1;
    shape.scatterBytes = 4;
  }
  return shape;
}

/// The most bytes of varying values that one lane holds at once, if the kernel ran straight from top to bottom.
static uint64_t mostBytesAlive(gpu::GPUFuncOp kernel, const UniformityAnalysis &lanes) {
  auto bytesOf = [](Value value) {
    return value.getType().isIntOrFloat() ? value.getType().getIntOrFloatBitWidth() / 8 : 8;
  };
  DenseSet<Value> alive;
  uint64_t bytes = 0;
  uint64_t most = 0;
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    for (Value result : op->getResults())
      bytes -= alive.erase(result) ? bytesOf(result) : 0;
    for (Value operand : op->getOperands())
      bytes +=
          isa<OpResult>(operand) && lanes.isVarying(operand) && alive.insert(operand).second ? bytesOf(operand) : 0;
    most = std::max(most, bytes);
  });
  return most;
}

/// A gang is two registers of the kernel's widest float. One leaves the pipelines idle on a chain of dependent ops, and
/// four spill.
static GangShape chooseShape(gpu::GPUFuncOp kernel, const UniformityAnalysis &lanes, const TargetDescription &target) {
  int64_t doubles = 0;
  int64_t others = 0;
  uint64_t localBytes = 0;
  kernel.walk([&](Operation *op) {
    if (auto local = dyn_cast<MemLocalOp>(op))
      localBytes += local.getSize();
    for (Value result : op->getResults())
      if (lanes.isVarying(result))
        ++(result.getType().isF64() ? doubles : others);
  });
  unsigned laneBytes = doubles * 4 > others ? 8 : 4;
  unsigned width = 2 * target.vectorBytes / laneBytes;
  localBytes += 2 * mostBytesAlive(kernel, lanes);
  while (width > 2 && width * localBytes > kMostStackBytes)
    width /= 2;
  return shapeOf(width, laneBytes, target);
}

/// Such a loop polls for failure. In a gang, a lane that holds a lock would wait there for those that want it.
static bool waitsOnAtomics(gpu::GPUFuncOp kernel) {
  auto visit = [](MemTrapOp trap) { return trap.getWords().empty() ? WalkResult::interrupt() : WalkResult::advance(); };
  return kernel.walk(visit).wasInterrupted();
}

/// Whether `offset` grows by a few bytes with each turn of `loop`.
static bool walksWith(scf::ForOp loop, Value offset, unsigned depth = 0) {
  constexpr int64_t kLongestStep = 32;
  Operation *op = offset.getDefiningOp();
  if (offset == loop.getInductionVar())
    return matchPattern(loop.getStep(), m_One());
  APInt scale;
  bool keepsSteps = isa_and_present<arith::AddIOp, arith::ExtSIOp>(op) ||
                    (isa_and_present<arith::MulIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&scale)) &&
                     scale.ule(kLongestStep));
  return keepsSteps && depth < 6 &&
         any_of(op->getOperands(), [&](Value operand) { return walksWith(loop, operand, depth + 1); });
}

/// Whether the kernel's loops do little but walk along a stretch of memory that is the thread's own, such as a row. A
/// gang would gather each element, which takes longer than several scalar instructions.
static bool walksOwnRows(gpu::GPUFuncOp kernel, const UniformityAnalysis &lanes) {
  constexpr int64_t kCostOfGather = 14;
  constexpr int64_t kFewTurns = 8;
  bool walks = false;
  int64_t gathers = 0;
  int64_t inLoops = 0;
  kernel.walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp>(op) && !op->getParentOfType<LoopLikeOpInterface>())
      inLoops += costOf(op);
    auto loop = op->getParentOfType<scf::ForOp>();
    if (!loop || !isa<MemLoadOp, MemStoreOp>(op))
      return;
    unsigned first = isa<MemStoreOp>(op) ? 1 : 0;
    Value offset = op->getOperand(first + 1);
    if (cast<RootType>(op->getOperand(first).getType()).getSpace() != Space::Global || !lanes.isVarying(offset))
      return;
    ++gathers;
    APInt end;
    walks |=
        walksWith(loop, offset) && !(matchPattern(loop.getUpperBound(), m_ConstantInt(&end)) && end.slt(kFewTurns));
  });
  // What stands outside the loops runs once.
  return walks && gathers * kCostOfGather >= inLoops + (costOf(kernel) - inLoops) / kFewTurns;
}

/// A group of one thread is plain scalar code, which reads its position at its top.
static void dissolveGroup(gpu::GPUFuncOp kernel) {
  kernel.walk([](GroupBarrierOp barrier) { barrier.erase(); });
  kernel.walk([](SyncCountOp count) {
    OpBuilder builder(count);
    count.replaceAllUsesWith(
        arith::ExtUIOp::create(builder, count.getLoc(), count.getType(), count.getCondition()).getResult());
    count.erase();
  });
  for (gpu::BlockIdOp id : kernel.getOps<gpu::BlockIdOp>())
    for (Operation *user : id->getUsers())
      user->moveAfter(id);
}

static void vectorize(gpu::GPUFuncOp kernel, const TargetDescription &target) {
  OpBuilder builder(kernel.getBody().front().getTerminator());
  Location loc = kernel.getLoc();
  std::optional<GroupLayout> layout;
  if (auto groupShape = kernel->getAttrOfType<DenseI64ArrayAttr>(low::kGroupShape))
    layout.emplace(groupShape.asArrayRef(), target);
  int64_t cost = std::max<int64_t>(costOf(kernel), 1) * (layout ? layout->warps : 1);
  kernel->setAttr(low::kCost, builder.getI64IntegerAttr(hasLoops(kernel) ? 0 : cost));
  bool isGang = layout && layout->threads > 1;
  bool runsSingly =
      layout || waitsOnAtomics(kernel) || (hasLoops(kernel) && walksOwnRows(kernel, UniformityAnalysis(kernel)));
  kernel.walk(sinkTestsOfSentinel);
  if (kernel->hasAttr(low::kFast) && (isGang || !layout))
    guideCaches(kernel, layout, isGang || !runsSingly);
  if (kernel->hasAttr(low::kFast) && !runsSingly && hasLoops(kernel))
    peelFirstTurns(kernel);
  if (isGang)
    splitAtBarriers(kernel, *layout);
  else if (layout)
    dissolveGroup(kernel);
  ThreadBody body(kernel);
  GangShape shape = layout ? shapeOf(layout->warpSize, 4, target) : chooseShape(kernel, body.lanes(), target);
  // The gangs of an index kernel follow each other, so together they write whole lines wherever they start.
  shape.streamingAlignment = layout ? kCacheLine : 16;
  kernel->setAttr(low::kWidth, builder.getI64IntegerAttr(runsSingly ? 1 : shape.width));

  auto constant = [&](int64_t number) -> Value { return arith::ConstantIntOp::create(builder, loc, number, 64); };
  SmallVector<Value> index(body.rank());
  auto enterLoop = [&](unsigned dimension, Value end, int64_t step) {
    auto loop = scf::ForOp::create(builder, loc, body.boxBegin(dimension), end, constant(step));
    builder.setInsertionPointToStart(loop.getBody());
    index[dimension] = loop.getInductionVar();
    return loop;
  };
  for (unsigned dimension = body.rank() - 1; dimension > 0; --dimension)
    enterLoop(dimension, body.boxEnd(dimension), 1);
  if (runsSingly) {
    scf::ForOp threads = enterLoop(0, body.boxEnd(0), 1);
    isGang ? body.emitGang(builder, shape, index) : body.emitThread(builder, index);
    if (!layout && kernel->hasAttr(low::kFast))
      carryLoadToNextThread(threads);
    return;
  }
  auto remaining = [&] { return arith::SubIOp::create(builder, loc, body.boxEnd(0), index[0]); };

  // A copy of the body for full gangs saves a few instructions for each. That is worth its compile time only in a
  // short kernel that is likely to run.
  constexpr int64_t kMostCostToCopy = 300;
  if (!kernel->hasAttr(low::kFast) || cost > kMostCostToCopy) {
    enterLoop(0, body.boxEnd(0), shape.width);
    return body.emitGang(builder, shape, index, remaining(), /*mostlyFull=*/true);
  }
  Value fullEnd = arith::AndIOp::create(builder, loc, body.boxEnd(0), constant(-int64_t{shape.width}));
  scf::ForOp full = enterLoop(0, fullEnd, shape.width);
  body.emitGang(builder, shape, index);
  builder.setInsertionPointAfter(full);
  index[0] = fullEnd;
  Value hasTail = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, fullEnd, body.boxEnd(0));
  builder.setInsertionPointToStart(scf::IfOp::create(builder, loc, hasTail).thenBlock());
  body.emitGang(builder, shape, index, remaining());
}

LogicalResult vectorize(ModuleOp module) {
  TargetDescription target = targetOf(module);
  module.walk([&](gpu::GPUFuncOp kernel) {
    if (kernel->hasAttr(low::kRank) && !kernel->hasAttr(low::kWidth))
      vectorize(kernel, target);
  });
  return success();
}

} // namespace kern
