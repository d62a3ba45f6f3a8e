// --kern-simplify. It serves concrete kern and the low-level form alike, so it knows both dialects' selects and logic.
#include "ChosenFloats.h"
#include "DeadCode.h"
#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;
using namespace kern;

namespace {

/// What a side of a branch may cost if it is to be computed on both paths.
constexpr int64_t kSpeculationBudget = 8;

/// An op with its hash, so that a search reads no other op than the one that it finds.
using Computation = std::pair<Operation *, unsigned>;

Computation computationOf(Operation *op) {
  return {op, OperationEquivalence::computeHash(op, OperationEquivalence::directHashValue,
                                                OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::IgnoreLocations)};
}

struct SameComputation : DenseMapInfo<Computation> {
  static unsigned getHashValue(Computation computation) { return computation.second; }
  static bool isEqual(Computation a, Computation b) {
    auto isMarker = [](Computation x) { return x == getEmptyKey() || x == getTombstoneKey(); };
    return a == b || (a.second == b.second && !isMarker(a) && !isMarker(b) &&
                      OperationEquivalence::isEquivalentTo(a.first, b.first, OperationEquivalence::IgnoreLocations));
  }
};

/// One walk over a function. Ops that it replaces are left without uses, for eraseDeadCode.
class Simplifier {
public:
  explicit Simplifier(Operation *function)
      : entry(function->getRegion(0).front()), builder(function->getContext()),
        lowLevel(!isa<RoutineOpInterface>(function)) {}

  void run() { visit(entry); }

private:
  void visit(Block &block) {
    decltype(available)::ScopeTy scope(available);
    for (Operation &op : make_early_inc_range(block))
      visit(&op);
  }

  void visit(Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (std::optional<bool> truth = truthOf(operand.get()))
        operand.set(boolean(*truth));
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return visitBranch(branch);
    if (isa<AlgorithmOpInterface>(op)) // Its regions run on the device, so nothing may move out of them.
      return;
    if (op->getNumRegions() > 0)
      return visitLoop(op);
    if (op->getNumResults() == 0 || !isMemoryEffectFree(op))
      return visitEffect(op);

    if (op->getNumOperands() == 0) {
      // Constants, and their like, stand once at the top.
      auto [first, isNew] = constants.insert(computationOf(op));
      if (!isNew)
        op->replaceAllUsesWith(first->first);
      else if (op != &entry.front())
        op->moveBefore(&entry.front());
      return;
    }
    if (fold(op))
      return;
    Computation computation = computationOf(op);
    if (Operation *earlier = available.lookup(computation))
      op->replaceAllUsesWith(earlier);
    else
      available.insert(computation, op);
  }

  /// What the branches that the walk is in say of a condition, or of its negation.
  std::optional<bool> truthOf(Value value) {
    if (assumed.empty() || !isBool(value.getType()))
      return std::nullopt;
    if (auto truth = assumed.find(value); truth != assumed.end())
      return truth->second;
    auto negation = value.getDefiningOp<NotOp>();
    std::optional<bool> opposite = negation ? truthOf(negation.getX()) : std::nullopt;
    return opposite ? std::optional(!*opposite) : std::nullopt;
  }

  void visitEffect(Operation *op) {
    if (isa<AssertOp>(op) && matchPattern(op->getOperand(0), m_One()))
      op->erase();
  }

  /// Simplifies an op that was just made, and gives what stands for its result.
  template <typename Op, typename... Arguments>
  Value make(Location loc, Arguments... arguments) {
    OpBuilder::InsertionGuard guard(builder);
    Operation *op = Op::create(builder, loc, arguments...);
    auto user = UnrealizedConversionCastOp::create(builder, loc, TypeRange(), op->getResult(0));
    visit(op);
    Value result = user.getOperand(0);
    user.erase();
    return result;
  }

  Value constant(Dialect *dialect, Attribute value, Type type) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&entry);
    Operation *op = dialect->materializeConstant(builder, value, type, entry.getParentOp()->getLoc());
    return op ? constants.insert(computationOf(op)).first->first->getResult(0) : Value();
  }

  Value boolean(bool truth) {
    return constant(builder.getContext()->getLoadedDialect(lowLevel ? "arith" : "kern"), builder.getBoolAttr(truth),
                    builder.getI1Type());
  }

  bool fold(Operation *op) {
    builder.setInsertionPoint(op);
    if (isa<WhereOp, arith::SelectOp>(op))
      if (Value simpler = withoutSelect(op->getLoc(), op->getOperand(0), op->getOperand(1), op->getOperand(2))) {
        op->getResult(0).replaceAllUsesWith(simpler);
        return true;
      }
    // A fold that changes the op in place gives no results, and may allow another.
    SmallVector<OpFoldResult> results;
    for (int attempt = 0; attempt < 4 && results.empty(); ++attempt)
      if (failed(op->fold(results)))
        return false;
    bool replaced = !results.empty();
    for (auto [old, result] : zip(op->getResults(), results)) {
      Value value = isa<Value>(result) ? cast<Value>(result) : Value();
      // Folding arith on operands that it leaves undefined gives poison, which must not spread to masks.
      if (!value && isa<IntegerAttr, FloatAttr>(cast<Attribute>(result)))
        value = constant(op->getDialect(), cast<Attribute>(result), old.getType());
      if (value)
        old.replaceAllUsesWith(value);
      replaced &= value != nullptr;
    }
    return replaced;
  }

  /// `condition ? x : y`, if that needs no select.
  Value withoutSelect(Location loc, Value condition, Value x, Value y) {
    if (x == y || isUndefined(y))
      return x;
    if (isUndefined(x))
      return y;
    if (!isBool(x.getType()))
      return {};
    auto negated = [&] {
      return lowLevel ? make<arith::XOrIOp>(loc, condition, boolean(true)) : make<NotOp>(loc, condition);
    };
    auto both = [&](Value a, Value b) { return lowLevel ? make<arith::AndIOp>(loc, a, b) : make<AndOp>(loc, a, b); };
    auto either = [&](Value a, Value b) { return lowLevel ? make<arith::OrIOp>(loc, a, b) : make<OrOp>(loc, a, b); };
    if (matchPattern(y, m_Zero()))
      return both(condition, x);
    if (matchPattern(x, m_One()))
      return either(condition, y);
    if (matchPattern(x, m_Zero()))
      return both(negated(), y);
    return matchPattern(y, m_One()) ? either(negated(), x) : Value();
  }

  /// Moves the ops of `block` to before `op`.
  void hoist(Block *block, Operation *op) {
    for (Operation &inner : make_early_inc_range(block->without_terminator())) {
      inner.moveBefore(op);
      visit(&inner);
    }
  }

  void visitBranch(scf::IfOp branch) {
    Value condition = branch.getCondition();
    if (APInt truth; matchPattern(condition, m_ConstantInt(&truth))) {
      if (Block *taken = truth.isOne() ? branch.thenBlock() : branch.elseBlock()) {
        hoist(taken, branch);
        visit(taken->getTerminator());
        branch->replaceAllUsesWith(taken->getTerminator()->getOperands());
      }
      branch.erase();
      return;
    }
    for (Region &region : branch->getRegions()) {
      assumed[condition] = &region == &branch.getThenRegion();
      for (Block &block : region)
        visit(block);
    }
    assumed.erase(condition);
    if (Block *otherwise = branch.elseBlock();
        otherwise && otherwise->without_terminator().empty() && branch.getNumResults() == 0)
      otherwise->erase();
    if (branch.getNumResults() == 0)
      return;

    if (isCheapToSpeculate(*branch.thenBlock(), kSpeculationBudget) &&
        isCheapToSpeculate(*branch.elseBlock(), kSpeculationBudget)) {
      hoist(branch.thenBlock(), branch);
      hoist(branch.elseBlock(), branch);
    }
    auto isOutside = [&](Value value) { return !branch->isAncestor(value.getParentBlock()->getParentOp()); };
    for (auto [result, x, y] :
         zip_equal(branch.getResults(), branch.thenYield().getResults(), branch.elseYield().getResults())) {
      if (result.use_empty() || !isOutside(x) || !isOutside(y))
        continue;
      builder.setInsertionPoint(branch);
      result.replaceAllUsesWith(lowLevel || !isValueType(x.getType())
                                    ? make<arith::SelectOp>(branch.getLoc(), condition, x, y)
                                    : make<WhereOp>(branch.getLoc(), condition, x, y));
    }
  }

  /// Whether every value that flows into `value` is `origin`, or `value` itself.
  static bool onlyCopies(Value value, Value origin) {
    DenseSet<Value> seen = {origin};
    for (SmallVector<Value> pending = {value}; !pending.empty();) {
      Value next = pending.pop_back_val();
      if (!seen.insert(next).second || isUndefined(next))
        continue;
      SmallVector<OpOperand *, 2> sources = incomingOperands(next);
      if (sources.empty() || !value.getParentBlock()->getParentOp()->isAncestor(sources.front()->getOwner()))
        return false;
      for (OpOperand *source : sources)
        pending.push_back(source->get());
    }
    return true;
  }

  void visitLoop(Operation *loop) {
    auto isOutside = [&](Value value) { return !loop->isAncestor(value.getParentBlock()->getParentOp()); };
    for (Region &region : loop->getRegions()) {
      for (BlockArgument argument : region.getArguments()) {
        SmallVector<OpOperand *, 2> sources = incomingOperands(argument);
        if (argument.use_empty() || sources.empty())
          continue;
        Value first = sources.front()->get();
        if (isOutside(first) && onlyCopies(argument, first))
          argument.replaceAllUsesWith(first);
      }
      visit(region.front());
      for (Operation &op : make_early_inc_range(region.front().without_terminator())) {
        if (!op.use_empty() && isSpeculable(&op) && all_of(op.getOperands(), isOutside)) {
          op.moveBefore(loop);
          visit(&op);
        }
      }
    }
    for (Value result : loop->getResults()) {
      SmallVector<OpOperand *, 2> sources = incomingOperands(result);
      if (sources.front()->get() == sources.back()->get() && isOutside(sources.front()->get()))
        result.replaceAllUsesWith(sources.front()->get());
    }
  }

  Block &entry;
  OpBuilder builder;
  bool lowLevel;
  DenseSet<Computation, SameComputation> constants;
  llvm::ScopedHashTable<Computation, Operation *, SameComputation> available;
  /// The conditions of the branches that the walk is in.
  DenseMap<Value, bool> assumed;
};

} // namespace

LogicalResult kern::simplify(ModuleOp module) {
  module.walk<WalkOrder::PreOrder>([](Operation *op) {
    auto routine = dyn_cast<RoutineOpInterface>(op);
    if (!routine && !isa<FunctionOpInterface>(op))
      return WalkResult::advance();
    if ((routine && routine.isGeneric()) || !op->getRegion(0).hasOneBlock())
      return WalkResult::skip();
    // Dead code makes a branch look dearer than it is, so it goes before each walk.
    eraseDeadCode(op);
    narrowChosenFloats(op);
    size_t size = SIZE_MAX;
    for (int round = 0; round < 4; ++round) {
      Simplifier(op).run();
      eraseDeadCode(op);
      size_t before = std::exchange(size, 0);
      bool hasRegions = false;
      op->walk([&](Operation *inner) {
        ++size;
        hasRegions |= inner != op && inner->getNumRegions() > 0;
      });
      if (size == before || !hasRegions)
        break;
    }
    return WalkResult::skip();
  });
  return success();
}
