// Failures and votes where a thread may not end before a barrier.
//
// A thread that fails sets a flag and runs on, skipping all but the collectives. The others learn of it by a vote at
// their next collective, or before the next branch or loop that holds one. From there the whole team skips, and leaves
// its loops, so nobody waits for a thread that took another way or goes on with data that was never written.
#include "Portable.h"

#include "Guard.h"
#include "kern/ABI/Launch.h"
#include "kern/Analysis/Agreement.h"
#include "kern/Analysis/Flow.h"
#include "kern/Transforms/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern::portable {

/// Leaves a trap that only ends the thread.
static void spellOutReport(MemTrapOp trap) {
  if (trap.getWords().empty())
    return;
  ImplicitLocOpBuilder builder(trap.getLoc(), trap);
  auto integer = [&](size_t number, unsigned width) -> Value {
    return arith::ConstantIntOp::create(builder, static_cast<int64_t>(number), width);
  };
  Value before =
      MemAtomicOp::create(builder, builder.getI32Type(), AtomicAction::Exchange, trap.getStatus(),
                          integer(offsetof(StreamStatus, failed), 64), integer(1, 32), Order::Relaxed, Scope::Device);
  Value isFirst = arith::CmpIOp::create(builder, IntegerTest::eq, before, integer(0, 32));
  builder.setInsertionPointToStart(scf::IfOp::create(builder, isFirst).thenBlock());
  for (auto [position, word] : enumerate(trap.getWords()))
    MemStoreOp::create(builder, word, trap.getRecord(), integer(sizeof(uint64_t) * position, 64), nullptr,
                       sizeof(uint64_t));
  trap.getWordsMutable().clear();
}

namespace {

class TeamLowering {
public:
  explicit TeamLowering(gpu::GPUFuncOp kernel) : kernel(kernel), builder(kernel.getLoc(), kernel) {}

  void run(unsigned mostReturns);

private:
  struct State {
    bool flagged = false; ///< The thread's flag may be set.
    bool warp = false;    ///< The flags of its warp may differ.
    bool group = false;

    State operator|(State other) const {
      return {.flagged = flagged || other.flagged, .warp = warp || other.warp, .group = group || other.group};
    }
  };

  /// Each is an i32 of the thread's own.
  enum Variable : uint8_t { kFlag, kSlot, kTotal, kOtherTotal, kVariableCount };

  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return builder.createOrFold<Op>(arguments...);
  }
  Value integer(int64_t number, unsigned width = 32) { return arith::ConstantIntOp::create(builder, number, width); }
  Value isZero(Value x) {
    return make<arith::CmpIOp>(IntegerTest::eq, x, integer(0, x.getType().getIntOrFloatBitWidth()));
  }
  Value isNotZero(Value x) { return make<arith::XOrIOp>(isZero(x), integer(1, 1)); }
  Value load(Value root, Value offset) {
    return make<MemLoadOp>(builder.getI32Type(), root, offset, Value(), uint64_t{4});
  }
  Value read(Variable name) { return load(variable(name), integer(0, 64)); }
  void write(Variable name, Value value) {
    MemStoreOp::create(builder, value, variable(name), integer(0, 64), nullptr, 4);
  }
  Value variable(Variable name);
  Value votes();

  Value count(Value condition, State state);
  State agree(Team team, State state);
  State steer(Operation *choice, Team team, State state);
  State visit(Region &region, State state);
  State visit(ArrayRef<Operation *> ops, State state);
  State visit(Operation *op, State state);

  gpu::GPUFuncOp kernel;
  ImplicitLocOpBuilder builder;
  std::array<Value, kVariableCount> variables;
  Value slots;
};

} // namespace

Value TeamLowering::variable(Variable name) {
  if (!variables[name]) {
    OpBuilder::InsertionGuard outer(builder);
    builder.setInsertionPointToStart(&kernel.front());
    variables[name] = MemLocalOp::create(builder, RootType::get(kernel.getContext(), Space::Local), 4, 4);
    write(name, integer(0));
  }
  return variables[name];
}

Value TeamLowering::votes() {
  if (slots)
    return slots;
  OpBuilder::InsertionGuard outer(builder);
  builder.setInsertionPointToStart(&kernel.front());
  auto root = MemSharedOp::create(builder, RootType::get(kernel.getContext(), Space::Shared));
  root->setAttr(kVotes, builder.getUnitAttr());
  Value thread = make<arith::IndexCastUIOp>(builder.getI32Type(), make<gpu::ThreadIdOp>(gpu::Dimension::x));
  auto first = scf::IfOp::create(builder, isZero(thread));
  GroupBarrierOp::create(builder);
  builder.setInsertionPointToStart(first.thenBlock());
  for (int64_t offset = 0; offset < kVoteBytes; offset += 4)
    MemStoreOp::create(builder, integer(0), root, integer(offset, 64), nullptr, 4);
  return slots = root;
}

/// A barrier that counts the threads in which `condition` holds, and in which the group shares its flags.
///
/// Two running totals take turns, so that a thread that is already at the next vote does not disturb one that is still
/// reading. They are never cleared: the count is what a total has grown by. Failures count in its upper half.
Value TeamLowering::count(Value condition, State state) {
  constexpr int64_t kHalf = 16;
  Value own = make<arith::ExtUIOp>(builder.getI32Type(), condition);
  if (state.group)
    own = make<arith::OrIOp>(own, make<arith::ShLIOp>(read(kFlag), integer(kHalf)));
  Value slot = read(kSlot);
  Value offset = make<arith::ExtUIOp>(builder.getI64Type(), slot);
  auto adds = scf::IfOp::create(builder, isNotZero(own));
  OpBuilder inside = adds.getThenBodyBuilder();
  MemAtomicOp::create(inside, builder.getLoc(), own.getType(), AtomicAction::Add, votes(), offset, own, Order::Relaxed,
                      Scope::Group);
  GroupBarrierOp::create(builder);

  Value total = load(votes(), offset);
  Value growth = make<arith::SubIOp>(total, read(kTotal));
  write(kTotal, read(kOtherTotal));
  write(kOtherTotal, total);
  write(kSlot, make<arith::XOrIOp>(slot, integer(4)));
  if (!state.group)
    return growth;
  write(kFlag, make<arith::MinUIOp>(make<arith::ShRUIOp>(growth, integer(kHalf)), integer(1)));
  return make<arith::AndIOp>(growth, integer((1 << kHalf) - 1));
}

/// Makes the flag the same in the whole team.
TeamLowering::State TeamLowering::agree(Team team, State state) {
  if (team == Team::Group && state.group) {
    count(integer(0, 1), state);
    return {.flagged = true};
  }
  if (team == Team::Warp && state.warp) {
    Value lanes = make<SyncBallotOp>(builder.getI64Type(), isNotZero(read(kFlag)));
    write(kFlag, make<arith::ExtUIOp>(builder.getI32Type(), isNotZero(lanes)));
    return {.flagged = true, .group = state.group};
  }
  return state;
}

/// Makes the condition of an scf.if or scf.condition false for a team of which any thread has failed.
TeamLowering::State TeamLowering::steer(Operation *choice, Team team, State state) {
  builder.setInsertionPoint(choice);
  state = agree(team, state);
  if (state.flagged)
    choice->setOperand(0, make<arith::SelectOp>(isZero(read(kFlag)), choice->getOperand(0), integer(0, 1)));
  return state;
}

TeamLowering::State TeamLowering::visit(Operation *op, State state) {
  Team team = teamNeededBy(op);
  if (auto choice = dyn_cast<scf::IfOp>(op)) {
    state = steer(choice, team, state);
    State taken = visit(choice.getThenRegion(), {.warp = state.warp, .group = state.group});
    return taken | visit(choice.getElseRegion(), state);
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    state = visit(loop.getBefore(), state | visit(loop.getAfter(), {}));
    return steer(loop.getConditionOp(), team, state);
  }

  builder.setLoc(op->getLoc());
  builder.setInsertionPoint(op);
  if (team == Team::Warp)
    return agree(team, state);
  if (isa<MemTrapOp>(op)) {
    write(kFlag, integer(1));
    op->erase();
    return {.flagged = true, .warp = true, .group = true};
  }
  if (auto counting = dyn_cast<SyncCountOp>(op))
    counting.replaceAllUsesWith(count(counting.getCondition(), state));
  else if (state.group)
    agree(team, state);
  else
    return state;
  op->erase();
  return {.flagged = state.flagged || state.group};
}

TeamLowering::State TeamLowering::visit(ArrayRef<Operation *> ops, State state) {
  while (!ops.empty()) {
    ArrayRef<Operation *> plain =
        ops.take_until([](Operation *op) { return holds<MemTrapOp>(op) || teamNeededBy(op) != Team::Thread; });
    if (state.flagged)
      guard(builder, plain, [&] { return isZero(read(kFlag)); });
    ops = ops.drop_front(plain.size());
    if (!ops.empty())
      state = visit(ops.consume_front(), state);
  }
  return state;
}

TeamLowering::State TeamLowering::visit(Region &region, State state) {
  return region.empty() ? state : visit(to_vector(make_pointer_range(region.front().without_terminator())), state);
}

void TeamLowering::run(unsigned mostReturns) {
  SmallVector<Operation *> ops = to_vector(make_pointer_range(kernel.front().without_terminator()));
  unsigned returns = 0;
  while (!ops.empty() && teamNeededBy(ops.back()) == Team::Thread) {
    ops.back()->walk([&](MemTrapOp) { ++returns; });
    if (returns > mostReturns)
      break;
    ops.pop_back();
  }
  if (ops.empty())
    return;
  Operation *rest = ops.back()->getNextNode();
  SmallVector<Value> roots;
  kernel.walk([&](MemTrapOp trap) { roots = {trap.getStatus(), trap.getRecord()}; });
  if (!visit(ops, {}).flagged)
    return;
  // Past the last collective, a thread may end.
  builder.setInsertionPoint(rest);
  builder.setInsertionPointToStart(scf::IfOp::create(builder, isNotZero(read(kFlag))).thenBlock());
  MemTrapOp::create(builder, roots[0], roots[1], ValueRange());
}

void lowerFailuresAndVotes(gpu::GPUFuncOp kernel, unsigned mostReturns) {
  kernel.walk(spellOutReport);
  kernel.walk([](scf::ForOp loop) { rewriteAsWhile(loop, /*mayOverflow=*/false); });
  TeamLowering(kernel).run(mostReturns);
}

} // namespace kern::portable
