// A core runs neighbouring threads one after the other, so a thread can tell what later ones will access. Only dense
// arrays count, since the gaps of the others would be fetched too. Each hint is behind a test of the array's size: for
// one that is in the cache already it would only cost time.
#include "Caches.h"

#include "kern/ABI/Launch.h"
#include "kern/Analysis/Flow.h"
#include "kern/Analysis/Uniformity.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Gang.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace kern;

namespace {

constexpr int64_t kBytesAhead = 4096;
constexpr int64_t kThreadsAhead = 64;
/// The least sizes, in bytes, of an array that is prefetched in order, of one that is prefetched at random, and of one
/// that is written past the caches.
constexpr int64_t kLeastPrefetched = 2 << 20;
constexpr int64_t kLeastScattered = 8 << 20;
constexpr int64_t kLeastStreamed = 32 << 20;

constexpr size_t kMostStreamingStores = 16;

struct Access {
  Operation *op;
  BlockArgument root;
  Value offset;
};

/// An offset without its constant terms. Offsets that differ only in those pass over the same memory.
struct Pattern {
  SmallVector<const void *> form;
  /// Slowest axis first, so that the access which meets memory first has the greatest.
  SmallVector<int64_t> constants;

  explicit Pattern(const Access &access) : form({access.root.getAsOpaquePointer()}) { add(access.offset, 0); }

  void add(Value value, unsigned depth) {
    uint64_t constant = 0;
    APInt term;
    Operation *op = value.getDefiningOp();
    for (; isa_and_present<arith::AddIOp, arith::SubIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&term));
         op = value.getDefiningOp()) {
      constant += (isa<arith::AddIOp>(op) ? term : -term).getSExtValue();
      value = op->getOperand(0);
    }
    if (depth < 6 && isa_and_present<arith::AddIOp, arith::MulIOp, arith::ExtSIOp>(op)) {
      form.push_back(op->getName().getAsOpaquePointer());
      for (Value operand : op->getOperands())
        add(operand, depth + 1);
    } else {
      form.push_back(value.getAsOpaquePointer());
    }
    constants.push_back(static_cast<int64_t>(constant));
  }
};

/// Of each pattern, the access that leads. More than a few would push each other's lines out.
SmallVector<Access> leadersOf(ArrayRef<Access> accesses, size_t most) {
  SmallVector<Access> leaders;
  SmallVector<Pattern> patterns;
  for (const Access &access : accesses) {
    Pattern pattern(access);
    size_t known =
        find_if(patterns, [&](const Pattern &other) { return other.form == pattern.form; }) - patterns.begin();
    if (known == most)
      continue;
    if (known == patterns.size()) {
      leaders.push_back(access);
      patterns.push_back(pattern);
    } else if (patterns[known].constants < pattern.constants) {
      leaders[known] = access;
      patterns[known] = pattern;
    }
  }
  return leaders;
}

class Guide {
public:
  Guide(gpu::GPUFuncOp kernel, const std::optional<GroupLayout> &layout, bool hasGangs)
      : kernel(kernel), layout(layout), hasGangs(hasGangs), lanes(kernel), builder(kernel.getLoc(), kernel) {}

  void run() {
    SmallVector<Access> filled;
    SmallVector<Access> streams;
    SmallVector<Access> scattered;
    // Streaming stores could pass one that releases them.
    bool mayStream = hasGangs && !holds<FenceOp, MemAtomicOp>(kernel);
    kernel.walk([&](Operation *op) {
      std::optional<Access> access = denseAccess(op);
      if (access && mayStream && isFilled(*access) && filled.size() < kMostStreamingStores)
        filled.push_back(*access);
      if (access && hasGangs && isStream(*access))
        streams.push_back(*access);
      else if (DenseSet<Value> seen; access && !layout && lanes.isVarying(access->offset) && isUsual(op) &&
                                     isForeseeable(access->offset, seen) && any_of(seen, isLoaded))
        scattered.push_back(*access);
    });
    scattered = leadersOf(scattered, 4);
    erase_if(scattered, [&](const Access &access) { return prefetchRows(access); });
    for (ArrayRef<Access> left = scattered; !left.empty();) {
      auto together = left.take_while([&](const Access &a) { return outermostAround(a) == outermostAround(left[0]); });
      prefetchForLaterThread(together);
      left = left.drop_front(together.size());
    }
    for (const Access &access : filled)
      splitOffStreaming(access);
    for (const Access &access : leadersOf(streams, 8)) {
      builder.setInsertionPoint(access.op);
      builder.setLoc(access.op->getLoc());
      enterIf(isAtLeast(bytesOf(access.root), kLeastPrefetched));
      prefetch(access.root, access.offset, kBytesAhead);
    }
  }

private:
  static bool isLoaded(Value value) { return value.getDefiningOp<MemLoadOp>() != nullptr; }

  DenseI64ArrayAttr densityOf(BlockArgument root) {
    return kernel.getArgAttrOfType<DenseI64ArrayAttr>(root.getArgNumber(), low::kDense);
  }

  std::optional<Access> denseAccess(Operation *op) {
    if (!isa<MemLoadOp, MemStoreOp, MemAtomicOp>(op))
      return std::nullopt;
    unsigned first = isa<MemStoreOp>(op) ? 1 : 0;
    auto root = dyn_cast<BlockArgument>(op->getOperand(first));
    if (!root || root.getOwner()->getParentOp() != kernel || !densityOf(root))
      return std::nullopt;
    return Access{op, root, op->getOperand(first + 1)};
  }

  Operation *outermostAround(const Access &access) {
    return kernel.getBody().front().findAncestorOpInBlock(*access.op);
  }

  static Operation *loopAround(Operation *op) {
    while (op && !isa<scf::ForOp, scf::WhileOp>(op))
      op = op->getParentOp();
    return op;
  }

  /// Whether it moves through its array in order: from thread to thread, or in a loop that steps by a group.
  bool isStream(const Access &access) {
    int64_t stride = lanes.strideOf(access.offset).value_or(0);
    auto store = dyn_cast<MemStoreOp>(access.op);
    if (stride <= 0 || stride > kCacheLine || (store && store.getStreaming()))
      return false;
    if (!layout)
      return !loopAround(access.op);
    auto loop = dyn_cast_if_present<scf::ForOp>(loopAround(access.op));
    APInt step;
    return loop && lanes.strideOf(loop.getInductionVar()) == 1 && matchPattern(loop.getStep(), m_ConstantInt(&step)) &&
           step == layout->threads && !loop.isDefinedOutsideOfLoop(access.offset);
  }

  /// Whether no data decides that a thread skips `op`.
  bool isUsual(Operation *op) {
    auto branch = op->getParentOfType<scf::IfOp>();
    if (!branch)
      return true;
    auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
    bool isGuard = test && !lanes.isVarying(test.getLhs()) && !lanes.isVarying(test.getRhs());
    return (isGuard || lanes.isUniform(branch.getCondition())) && isUsual(branch);
  }

  /// Whether the access writes whole lines, once, of an array that the kernel does not read.
  bool isFilled(const Access &access) {
    auto store = dyn_cast<MemStoreOp>(access.op);
    int64_t size = store ? store.getValue().getType().getIntOrFloatBitWidth() / 8 : 0;
    if (!store || store.getStreaming() || lanes.strideOf(access.offset) != size || loopAround(store) ||
        densityOf(access.root)[0] == 0)
      return false;
    if (!layout)
      return access.root.hasOneUse();
    return layout->warpSize * size >= kCacheLine && all_of(access.root.getUsers(), llvm::IsaPred<MemStoreOp>);
  }

  Value number(int64_t value) { return arith::ConstantIntOp::create(builder, value, 64); }

  /// The bytes of the array, or of its last `axes` of those whose extents are arguments.
  Value bytesOf(BlockArgument root, int64_t axes = kMaxViewRank) {
    ArrayRef<int64_t> density = densityOf(root);
    Value bytes = number(density[1]);
    for (Value extent : kernel.getArguments().slice(root.getArgNumber() + 1, density[0]).take_back(axes))
      bytes = arith::MulIOp::create(builder, extent, bytes);
    return bytes;
  }

  Value isAtLeast(Value bytes, int64_t least) {
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, bytes, number(least));
  }

  void prefetch(Value root, Value offset, int64_t ahead) {
    MemPrefetchOp::create(builder, root, builder.createOrFold<arith::AddIOp>(offset, number(ahead)))
        ->setAttr(low::kSoon, builder.getUnitAttr());
  }

  void enterIf(Value condition) { builder.setInsertionPointToStart(scf::IfOp::create(builder, condition).thenBlock()); }

  /// A row's last line may be written in both ways, so rows must be long.
  void splitOffStreaming(const Access &access) {
    constexpr int64_t kLeastRow = 1024;
    builder.setInsertionPoint(access.op);
    builder.setLoc(access.op->getLoc());
    Value pays = arith::AndIOp::create(builder, isAtLeast(bytesOf(access.root), kLeastStreamed),
                                       isAtLeast(bytesOf(access.root, 1), kLeastRow));
    auto choice = scf::IfOp::create(builder, pays, /*withElseRegion=*/true);
    cast<MemStoreOp>(choice.getThenBodyBuilder().clone(*access.op)).setStreaming(true);
    access.op->moveBefore(choice.elseYield());
  }

  /// For what a loop carries, its value in the first turn. Otherwise null.
  static Value firstValueOf(Value value) {
    if (scf::ForOp loop = loopCountedBy(value))
      return loop.getLowerBound();
    SmallVector<OpOperand *, 2> sources = incomingOperands(value);
    return isa<BlockArgument>(value) && !sources.empty() ? sources.front()->get() : Value();
  }

  bool isCommon(Value value) { return value.getParentRegion() == &kernel.getBody() && lanes.isUniform(value); }

  /// Whether a little arithmetic gives the first `value` of a thread from its index and from what it reads in order.
  bool isForeseeable(Value value, DenseSet<Value> &seen) {
    constexpr size_t kMostOps = 48;
    if (isCommon(value) || !seen.insert(value).second)
      return true;
    if (Value first = firstValueOf(value))
      return isForeseeable(first, seen);
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() > 0 || op->getNumResults() > 1 || seen.size() > kMostOps)
      return false;
    if (auto load = dyn_cast<MemLoadOp>(op))
      return denseAccess(op) && !lanes.isVarying(load.getOffset()) && isForeseeable(load.getOffset(), seen);
    return (isSpeculable(op) || isa<arith::RemUIOp>(op)) &&
           all_of(op->getOperands(), [&](Value operand) { return isForeseeable(operand, seen); });
  }

  /// That value for a later thread, which may not exist. So each load has a guard, and the builder stays within it.
  Value foresee(Value value, IRMapping &later) {
    if (isCommon(value) || later.contains(value))
      return later.lookupOrDefault(value);
    if (Value first = firstValueOf(value))
      return foresee(first, later);
    Operation *op = value.getDefiningOp();
    if (isa<arith::IndexCastOp>(op) && op->getOperand(0).getDefiningOp<gpu::GlobalIdOp>())
      return arith::AddIOp::create(builder, value, number(kThreadsAhead));
    for (Value operand : op->getOperands())
      later.map(operand, foresee(operand, later));
    if (auto load = dyn_cast<MemLoadOp>(op)) {
      Value spare = number(load.getType().getIntOrFloatBitWidth() / 8 - 1);
      Value end = arith::SubIOp::create(builder, bytesOf(cast<BlockArgument>(load.getRoot())), spare);
      end = arith::MaxSIOp::create(builder, end, number(0));
      enterIf(arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, later.lookup(load.getOffset()), end));
    }
    if (auto rest = dyn_cast<arith::RemUIOp>(op)) {
      Value one = arith::ConstantIntOp::create(builder, rest.getType(), 1);
      return arith::RemUIOp::create(builder, later.lookup(rest.getLhs()),
                                    arith::MaxUIOp::create(builder, later.lookup(rest.getRhs()), one));
    }
    return builder.clone(*op, later)->getResult(0);
  }

  /// Whether a thread's loop ends where the next thread's starts, as `range(starts[i], starts[i + 1])` does.
  bool adjoins(scf::ForOp loop) {
    auto sourceOf = [&](Value bound) {
      auto extension = bound.getDefiningOp<arith::ExtSIOp>();
      auto load = (extension ? extension.getIn() : bound).getDefiningOp<MemLoadOp>();
      return load && lanes.strideOf(load.getOffset()) > 0 ? denseAccess(load) : std::nullopt;
    };
    std::optional<Access> first = sourceOf(loop.getLowerBound());
    std::optional<Access> end = sourceOf(loop.getUpperBound());
    return first && end && Pattern(*first).form == Pattern(*end).form;
  }

  /// Null unless arithmetic alone gives it.
  Value inFirstTurn(Value value, scf::ForOp loop) {
    if (value == loop.getInductionVar())
      return loop.getLowerBound();
    Operation *op = value.getDefiningOp();
    if (loop.isDefinedOutsideOfLoop(value) || !op || !isSpeculable(op))
      return loop.isDefinedOutsideOfLoop(value) ? value : Value();
    IRMapping first;
    for (Value operand : op->getOperands()) {
      Value own = inFirstTurn(operand, loop);
      if (!own)
        return {};
      first.map(operand, own);
    }
    return builder.clone(*op, first)->getResult(0);
  }

  /// Rows that adjoin are one stream, so no later thread's index is needed. False if these do not.
  bool prefetchRows(const Access &access) {
    auto loop = dyn_cast_if_present<scf::ForOp>(loopAround(access.op));
    if (!loop || !adjoins(loop))
      return false;
    builder.setInsertionPoint(loop);
    builder.setLoc(access.op->getLoc());
    Value offset = inFirstTurn(access.offset, loop);
    if (offset)
      prefetch(access.root, offset, kBytesAhead);
    return offset != nullptr;
  }

  /// The accesses lie within one op of the kernel's body.
  void prefetchForLaterThread(ArrayRef<Access> accesses) {
    builder.setInsertionPoint(outermostAround(accesses.front()));
    builder.setLoc(accesses.front().op->getLoc());
    Value bytes = number(0);
    for (const Access &access : accesses)
      bytes = arith::MaxSIOp::create(builder, bytes, bytesOf(access.root));
    enterIf(isAtLeast(bytes, kLeastScattered));
    IRMapping later;
    for (const Access &access : accesses) {
      Value offset = foresee(access.offset, later);
      prefetch(access.root, offset, 0);
      // A loop most likely goes on from there; one that may end at any turn, not as far.
      if (Operation *loop = loopAround(access.op))
        prefetch(access.root, offset, isa<scf::ForOp>(loop) ? kCacheLine : kCacheLine / 2);
    }
  }

  gpu::GPUFuncOp kernel;
  std::optional<GroupLayout> layout;
  bool hasGangs;
  UniformityAnalysis lanes;
  ImplicitLocOpBuilder builder;
};

} // namespace

void kern::guideCaches(gpu::GPUFuncOp kernel, const std::optional<GroupLayout> &layout, bool hasGangs) {
  Guide(kernel, layout, hasGangs).run();
}
