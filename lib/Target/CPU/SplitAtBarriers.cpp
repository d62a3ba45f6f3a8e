// A boundary is a barrier, or a loop or branch that holds one; a stretch is the ops between two. A value that is used
// outside its stretch is, in order of preference: common, and computed once for the group; made again where it is used;
// or kept in the frame.
#include "SplitAtBarriers.h"

#include "Frame.h"
#include "kern/Analysis/Agreement.h"
#include "kern/Analysis/Flow.h"
#include "kern/Analysis/Uniformity.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace kern;

static Value countLanes(OpBuilder &builder, Location loc, Value condition) {
  return math::CtPopOp::create(builder, loc, SyncBallotOp::create(builder, loc, builder.getI32Type(), condition));
}

namespace {

class Splitter {
public:
  Splitter(gpu::GPUFuncOp kernel, const GroupLayout &layout)
      : layout(layout), body(kernel.getBody().front()), lanes(kernel), agreement(kernel, layout),
        ops(make_pointer_range(body.without_terminator())), builder(body.getTerminator()), loc(kernel.getLoc()),
        lane(arith::IndexCastOp::create(builder, loc, builder.getI64Type(),
                                        gpu::LaneIdOp::create(builder, loc, builder.getIndexAttr(layout.warpSize)))),
        frame(builder, MemSharedOp::create(builder, loc, RootType::get(loc.getContext(), Space::Shared)), lane,
              layout) {}

  /// Gives the bytes of the frame.
  int64_t run() {
    for (BlockArgument argument : body.getArguments())
      common.map(argument, argument);
    numberStretches(ops);
    emitOps(ops, nullptr);
    for (Operation *op : reverse(ops))
      op->erase();
    return frame.size();
  }

private:
  using Slot = Frame::Slot;
  using Values = SmallVector<Value>;

  /// A local array that outlives a stretch, or is too large for the stack.
  struct Array {
    int64_t start;
    /// The one type that its accesses could have, if they all have one size.
    Type unit;
    /// It is copied to the stack for each stretch, where it can stay in registers.
    bool isCopied;
  };

  static bool isBoundary(Operation *op) { return teamNeededBy(op) == Team::Group; }
  bool isCommon(Value value) const { return agreement.of(value) == Team::Group; }
  static bool isPlace(Operation *op) { return isa<gpu::ThreadIdOp, gpu::SubgroupIdOp, gpu::LaneIdOp>(op); }

  static SmallVector<Operation *> opsOf(Block &block) {
    return to_vector(make_pointer_range(block.without_terminator()));
  }

  void numberStretches(ArrayRef<Operation *> list) {
    for (Operation *op : list) {
      if (!isBoundary(op)) {
        op->walk([&](Operation *inner) { stretchOf[inner] = stretchCount; });
        continue;
      }
      for (Region &region : op->getRegions()) {
        ++stretchCount;
        for (Block &block : region)
          numberStretches(opsOf(block));
      }
      ++stretchCount;
    }
  }

  //===--------------------------------------------------------------------===//
  // Local arrays
  //===--------------------------------------------------------------------===//

  static Type accessedType(Operation *access) {
    return isa<MemLoadOp>(access) ? access->getResult(0).getType() : access->getOperand(0).getType();
  }
  static uint64_t bytesOf(Type type) { return type ? type.getIntOrFloatBitWidth() / 8 : 0; }

  void placeLocal(MemLocalOp local) {
    constexpr uint64_t kMostCopiedElements = 64;
    auto stretches = map_to_vector(local->getUsers(), [&](Operation *user) { return stretchOf.lookup(user); });
    Type unit = local->use_empty() ? Type() : accessedType(*local->user_begin());
    for (Operation *user : local->getUsers())
      if (bytesOf(accessedType(user)) != bytesOf(unit) ||
          user->getAttrOfType<IntegerAttr>("alignment").getValue() != bytesOf(unit))
        unit = {};
    bool fitsStack = stackBytes + local.getSize() * layout.warpSize <= kMostStackBytes;
    bool isCopied = fitsStack && local.getSize() <= kMostCopiedElements * bytesOf(unit);
    bool outlives = !all_equal(stretches);
    if (outlives || !fitsStack)
      arrays[local] = {frame.allocateArray(local.getSize()), unit, isCopied};
    if (isCopied || (fitsStack && !outlives)) {
      builder.clone(*local, common);
      stackBytes += local.getSize() * layout.warpSize;
    } else {
      common.map(local.getResult(), local.getResult());
    }
  }

  void copyArray(MemLocalOp local, bool toFrame) {
    const Array &array = arrays.find(local)->second;
    uint64_t size = bytesOf(array.unit);
    Value own = common.lookup(local.getResult());
    for (uint64_t at = 0; at < local.getSize(); at += size) {
      Value offset = frame.number(static_cast<int64_t>(at));
      auto load = MemLoadOp::create(builder, loc, array.unit, own, offset, nullptr, size);
      auto store = MemStoreOp::create(builder, loc, load, own, offset, nullptr, size);
      frame.redirect(toFrame ? store : load, array.start, local.getSize(), size, warp);
    }
  }

  //===--------------------------------------------------------------------===//
  // Stretches
  //===--------------------------------------------------------------------===//

  /// The value in the stretch that is being emitted.
  Value fetch(Value value) {
    if (Value known = current.lookupOrNull(value); known || common.contains(value))
      return known ? known : common.lookup(value);
    Operation *op = value.getDefiningOp();
    Value made;
    if (auto slot = slots.find(value); slot != slots.end()) {
      made = frame.load(slot->second, warp);
    } else if (isPlace(op)) {
      made = isa<gpu::ThreadIdOp>(op) ? frame.thread(warp) : isa<gpu::LaneIdOp>(op) ? lane : warp;
    } else if (isa<arith::IndexCastOp>(op)) {
      made = fetch(op->getOperand(0));
    } else {
      copy(op);
      return current.lookup(value);
    }
    current.map(value, made);
    return made;
  }

  void copy(Operation *op) {
    op->walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
          current.map(operand, fetch(operand));
    });
    builder.clone(*op, current)->walk([&](Operation *inner) {
      Value root = isa<MemLoadOp, MemStoreOp>(inner) ? inner->getOperand(isa<MemStoreOp>(inner)) : Value();
      if (auto array = arrays.find(root); array != arrays.end())
        frame.redirect(inner, array->second.start, root.getDefiningOp<MemLocalOp>().getSize(),
                       bytesOf(array->second.unit), warp);
    });
  }

  /// The copies that the op after a stretch asks for.
  using Exports = SmallVector<std::pair<Value, Slot>>;

  /// Emits the loop over the warps that runs `stretch`. `next` is the boundary or terminator after it, whose operands
  /// are served by `exports`, or for a count by `tally`.
  void emitStretch(ArrayRef<Operation *> stretch, Operation *next, Exports exports, const Slot *tally) {
    DenseSet<Operation *> members(stretch.begin(), stretch.end());
    SetVector<MemLocalOp> copied;
    DenseSet<Operation *> changed;
    for (Operation *op : stretch) {
      auto isElsewhere = [&](Operation *user) {
        return user != next && !members.contains(op->getBlock()->findAncestorOpInBlock(*user));
      };
      for (Value result : op->getResults())
        if (any_of(result.getUsers(), isElsewhere))
          exports.emplace_back(result, frame.allocate(result.getType(), lanes.strideOf(result), isCommon(result)));
      op->walk([&](Operation *inner) {
        for (Value operand : inner->getOperands()) {
          if (auto array = arrays.find(operand); array != arrays.end() && array->second.isCopied) {
            copied.insert(operand.getDefiningOp<MemLocalOp>());
            if (isa<MemStoreOp>(inner))
              changed.insert(operand.getDefiningOp());
          }
        }
      });
    }
    if (stretch.empty() && exports.empty() && !tally)
      return;

    OpBuilder::InsertionGuard guard(builder);
    current.clear();
    enterWarps(stretch.size() == 1 && exports.empty() && !tally ? warpsTaking(stretch.front()) : Value());
    for (MemLocalOp local : copied)
      copyArray(local, /*toFrame=*/false);
    for (Operation *op : stretch)
      copy(op);
    for (MemLocalOp local : copied)
      if (changed.contains(local))
        copyArray(local, /*toFrame=*/true);
    if (tally)
      frame.store(frame.add(frame.load(*tally, warp), countLanes(builder, loc, fetch(next->getOperand(0)))), *tally,
                  warp);
    // All are fetched first, since a loop may swap its values.
    Values values = map_to_vector(exports, [&](const auto &entry) { return fetch(entry.first); });
    for (auto [value, entry] : zip_equal(values, exports))
      frame.store(value, entry.second, warp);
    ownSlots.assign(exports.begin(), exports.end());
  }

  /// For a branch such as `if t < step` or `if warp == 0`, a number of warps past which none takes it. Else null.
  Value warpsTaking(Operation *op) {
    using enum arith::CmpIPredicate;
    auto branch = dyn_cast<scf::IfOp>(op);
    auto test = branch && !branch.elseBlock() ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
    if (!test || !is_contained({slt, eq}, test.getPredicate()) || !common.contains(test.getRhs()) ||
        test.getLhs().getType().getIntOrFloatBitWidth() < 32)
      return {};
    Operation *place = test.getLhs().getDefiningOp();
    while (isa_and_present<arith::TruncIOp, arith::IndexCastOp>(place))
      place = place->getOperand(0).getDefiningOp();
    if (!isa_and_present<gpu::ThreadIdOp, gpu::SubgroupIdOp>(place))
      return {};
    int64_t unit = isa<gpu::ThreadIdOp>(place) ? layout.warpSize : 1;
    Value bound = common.lookup(test.getRhs());
    bound =
        bound.getType() == lane.getType() ? bound : builder.createOrFold<arith::ExtSIOp>(loc, lane.getType(), bound);
    bound = builder.createOrFold<arith::MinSIOp>(loc, bound, frame.number(layout.threads));
    bound = builder.createOrFold<arith::DivSIOp>(
        loc, frame.add(bound, frame.number(unit - (test.getPredicate() == slt))), frame.number(unit));
    return builder.createOrFold<arith::MinSIOp>(loc, bound, frame.number(layout.warps));
  }

  /// `count` is null for all of them.
  void enterWarps(Value count) {
    auto enterLoop = [&](Value end) {
      auto loop = scf::ForOp::create(builder, loc, frame.number(0), end, frame.number(1));
      builder.setInsertionPointToStart(loop.getBody());
      return loop.getInductionVar();
    };
    // LLVM unrolls the loop over a short row. Each access then has one stride, which the processor can prefetch.
    int64_t inRow = layout.keepsWarpsInRows() ? layout.shape.back() / layout.warpSize : 1;
    if (!count && inRow > 1 && layout.shape.back() != layout.threads) {
      Value first = frame.scale(enterLoop(frame.number(layout.warps / inRow)), inRow);
      warp = frame.add(first, enterLoop(frame.number(inRow)));
    } else {
      warp = layout.warps > 1 ? enterLoop(count ? count : frame.number(layout.warps)) : frame.number(0);
    }
    if (layout.hasPartialWarp()) {
      Value exists = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::slt, frame.thread(warp),
                                           frame.number(layout.threads));
      builder.setInsertionPointToStart(scf::IfOp::create(builder, loc, exists).thenBlock());
    }
  }

  //===--------------------------------------------------------------------===//
  // The group's level
  //===--------------------------------------------------------------------===//

  /// The slot of a value that a boundary carries for each thread. The values that pass through a loop unchanged share
  /// one.
  Slot slotOfCarried(Value value) {
    if (auto known = slots.find(value); known != slots.end())
      return known->second;
    Values group = outgoingValues(*incomingOperands(value).front());
    if (auto loop = dyn_cast<scf::WhileOp>(incomingOperands(value).back()->getOwner()->getParentOp())) {
      for (OpOperand &yielded : loop.getYieldOp()->getOpOperands()) {
        Value argument = outgoingValues(yielded).front();
        if (!is_contained(group, yielded.get()) && argument != value)
          continue;
        if (yielded.get().getParentBlock() == loop.getAfterBody() && isa<BlockArgument>(yielded.get()) &&
            yielded.get().hasOneUse() && isCommon(yielded.get()) == isCommon(argument) &&
            lanes.strideOf(yielded.get()) == lanes.strideOf(argument)) {
          group = outgoingValues(*incomingOperands(yielded.get()).front());
          group.push_back(argument);
        }
        break;
      }
    }
    auto strides = map_to_vector(group, [&](Value member) { return lanes.strideOf(member); });
    Slot slot = frame.allocate(value.getType(), all_equal(strides) ? strides.front() : std::nullopt);
    for (Value member : group)
      slots[member] = slot;
    return slot;
  }

  bool isCarriedInCommon(Value value) const {
    SmallVector<OpOperand *, 2> sources = incomingOperands(value);
    return sources.empty() || all_of(outgoingValues(*sources.front()), [&](Value member) { return isCommon(member); });
  }

  /// Emits the stretch before `next`, which may be null, and gives those of its operands that the group has in common.
  /// The others go to their slots.
  Values finishStretch(ArrayRef<Operation *> stretch, Operation *next) {
    Exports exports;
    SmallVector<std::variant<Value, Slot>> passed;
    auto count = dyn_cast_if_present<SyncCountOp>(next);
    std::optional<Slot> tally;
    if (count) {
      tally = frame.allocate(count.getType(), 0, /*isCommon=*/true);
      frame.store(frame.number(0, count.getType()), *tally, {});
      passed.emplace_back(*tally);
    }
    for (OpOperand &operand : next && !count ? next->getOpOperands() : MutableArrayRef<OpOperand>()) {
      Value value = operand.get();
      SmallVector<Value, 2> targets = outgoingValues(operand);
      if (!targets.empty() && !isCarriedInCommon(targets.front())) {
        Slot slot = slotOfCarried(targets.front());
        if (!isUndefined(value) && slots.lookup(value) != slot)
          exports.emplace_back(value, slot);
      } else if (common.contains(value)) {
        passed.emplace_back(common.lookup(value));
      } else {
        passed.emplace_back(exports.emplace_back(value, frame.allocate(value.getType(), 0, /*isCommon=*/true)).second);
      }
    }

    size_t asked = exports.size();
    ownSlots.clear();
    emitStretch(stretch, next, std::move(exports), tally ? &*tally : nullptr);
    for (auto [value, slot] : ArrayRef(ownSlots).drop_front(asked)) {
      if (slot.isCommon)
        common.map(value, frame.load(slot, {}));
      else
        slots[value] = slot;
    }
    return map_to_vector(passed, [&](const std::variant<Value, Slot> &entry) {
      return std::holds_alternative<Slot>(entry) ? frame.load(std::get<Slot>(entry), {}) : std::get<Value>(entry);
    });
  }

  void emitBoundary(Operation *op, ValueRange operands) {
    if (op->getNumRegions() == 0)
      return common.map(op->getResults(), operands);
    auto inCommon = [&](ValueRange values) {
      return filter_to_vector(values, [&](Value value) { return isCarriedInCommon(value); });
    };
    auto results = inCommon(op->getResults());
    OperationState state(op->getLoc(), op->getName(), operands, ValueRange(results).getTypes(), op->getAttrs());
    for (size_t count = op->getNumRegions(); count > 0; --count)
      state.addRegion();
    Operation *made = builder.create(state);
    OpBuilder::InsertionGuard guard(builder);
    for (auto [region, madeRegion] : zip_equal(op->getRegions(), made->getRegions())) {
      if (region.empty())
        continue;
      Block *block = builder.createBlock(&madeRegion);
      for (Value argument : inCommon(region.getArguments()))
        common.map(argument, block->addArgument(argument.getType(), loc));
      Operation *end = region.front().getTerminator();
      builder.create(loc, end->getName().getIdentifier(), emitOps(opsOf(region.front()), end));
    }
    common.map(results, made->getResults());
  }

  /// What it costs to make the results of `op` again from the thread's place and what is common, if that pays.
  std::optional<int64_t> costToRemake(Operation *op) {
    constexpr int64_t kMostCost = 48;
    constexpr int64_t kCostOfVector = 6;
    int64_t cost = costOf(op) * (lanes.isVarying(op->getResult(0)) ? kCostOfVector : 1);
    for (Value operand : op->getOperands()) {
      if (!common.contains(operand) && !remade.contains(operand.getDefiningOp()))
        return std::nullopt;
      cost += remade.lookup(operand.getDefiningOp());
    }
    return cost <= kMostCost || isa<arith::IndexCastOp>(op) ? std::optional(cost) : std::nullopt;
  }

  Values emitOps(ArrayRef<Operation *> list, Operation *end) {
    SmallVector<Operation *> stretch;
    for (Operation *op : list) {
      bool isFree = op->getNumRegions() == 0 && op->getNumResults() > 0 && isMemoryEffectFree(op);
      if (auto local = dyn_cast<MemLocalOp>(op)) {
        placeLocal(local);
      } else if (isBoundary(op)) {
        emitBoundary(op, finishStretch(stretch, op));
        stretch.clear();
      } else if (isFree && !isPlace(op) && all_of(op->getOperands(), [&](Value x) { return common.contains(x); })) {
        builder.clone(*op, common);
      } else if (std::optional<int64_t> cost = isFree ? costToRemake(op) : std::nullopt) {
        remade[op] = *cost;
      } else {
        stretch.push_back(op);
      }
    }
    return finishStretch(stretch, end);
  }

  const GroupLayout &layout;
  Block &body;
  UniformityAnalysis lanes;
  AgreementAnalysis agreement;
  SmallVector<Operation *> ops;
  OpBuilder builder;
  Location loc;
  Value lane;
  Frame frame;

  DenseMap<Operation *, unsigned> stretchOf;
  unsigned stretchCount = 0;
  DenseMap<Value, Array> arrays;
  uint64_t stackBytes = 0;
  IRMapping common;
  DenseMap<Operation *, int64_t> remade;
  DenseMap<Value, Slot> slots;

  // Of the stretch that is being emitted.
  Value warp;
  IRMapping current;
  Exports ownSlots;
};

} // namespace

void kern::splitAtBarriers(gpu::GPUFuncOp kernel, const GroupLayout &layout) {
  kernel.getContext()->loadDialect<math::MathDialect>();
  // The lanes of a single warp are together already.
  if (layout.warps == 1) {
    kernel.walk([](GroupBarrierOp barrier) { barrier.erase(); });
    kernel.walk([](SyncCountOp count) {
      OpBuilder builder(count);
      count.replaceAllUsesWith(countLanes(builder, count.getLoc(), count.getCondition()));
      count.erase();
    });
  }
  int64_t bytes = Splitter(kernel, layout).run();
  kernel->setAttr(low::kFrameBytes, Builder(kernel).getI64IntegerAttr(bytes));
}
