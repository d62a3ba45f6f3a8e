// Branches and loops become jumps. Those around a collective also check that the threads agree.
#include "Translator.h"

#include "Numerics.h"
#include "kern/Analysis/Flow.h"

using namespace mlir;

namespace kern::debug {

void Translator::findCollectives() {
  source.walk([&](Operation *op) {
    if (!op->hasTrait<GroupCollective>() && !op->hasTrait<WarpCollective>())
      return;
    for (Region *region = op->getParentRegion(); region; region = region->getParentRegion()) {
      Collectives &found = collectives[region];
      Operation *&first = op->hasTrait<GroupCollective>() ? found.ofGroup : found.ofWarp;
      if (first)
        return;
      first = op;
    }
  });
}

/// Gives whether `op` has collectives.
bool Translator::requireAgreement(Operation *op, Register condition) {
  bool inWarp = none_of(op->getRegions(), [&](Region &region) { return collectives.lookup(&region).ofGroup; });
  Choice choice{.isLoop = !isa<scf::IfOp>(op)};
  for (Region &region : op->getRegions())
    if (Collectives found = collectives.lookup(&region); Operation *first = inWarp ? found.ofWarp : found.ofGroup)
      choice.collectives.push_back(placeOf(first));
  if (choice.collectives.empty())
    return false;
  emit({.opcode = Opcode::Agree,
        .inWarp = inWarp,
        .x = condition,
        .place = placeOf(op),
        .number = kernel.choices.size()});
  kernel.choices.push_back(std::move(choice));
  return true;
}

size_t Translator::jump(Opcode opcode, Register condition) {
  emit({.opcode = opcode, .x = condition});
  return kernel.code.size() - 1;
}

Translator::Registers Translator::copyToFresh(ArrayRef<Register> from) {
  return map_to_vector<6>(from, [&](Register value) { return compute(Opcode::Move, value); });
}

/// Copies all at once, since a loop may swap its values.
void Translator::assign(ArrayRef<Register> to, Registers from) {
  DenseSet<Register> overwritten;
  for (auto [target, value] : zip_equal(to, from)) {
    if (overwritten.contains(value))
      value = compute(Opcode::Move, value);
    if (target != value)
      overwritten.insert(target);
  }
  for (auto [target, value] : zip_equal(to, from))
    if (target != value)
      emit({.opcode = Opcode::Move, .result = target, .x = value});
}

LogicalResult Translator::translateIf(scf::IfOp op) {
  Registers results;
  for (Type type : op.getResultTypes())
    std::generate_n(std::back_inserter(results), countLeaves(type), [&] { return fresh(); });
  requireAgreement(op, scalar(op.getCondition()));
  size_t skip = jump(Opcode::JumpUnless, scalar(op.getCondition()));
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    if (&region == &op.getElseRegion())
      land(std::exchange(skip, jump(Opcode::Jump)));
    if (failed(translate(region.front())))
      return failure();
    assign(results, leavesOf(region.front().getTerminator()->getOperands()));
  }
  land(skip);
  define(op.getResults(), results);
  return success();
}

LogicalResult Translator::translateFor(scf::ForOp op) {
  auto extended = [&](Value bound) { return op.getUnsignedCmp() ? scalar(bound) : asSigned(bound); };
  Register counter = compute(Opcode::Move, extended(op.getLowerBound()));
  Register end = extended(op.getUpperBound());
  Register step = extended(op.getStep());
  Registers carried = copyToFresh(leavesOf(op.getInitArgs()));
  define(op.getRegionIterArgs(), carried);
  define(op.getResults(), carried);

  size_t start = kernel.code.size();
  Register goesOn = compute(op.getUnsignedCmp() ? Opcode::Below : Opcode::Less, counter, end);
  requireAgreement(op, goesOn);
  size_t exit = jump(Opcode::JumpUnless, goesOn);
  Width width = widthOf(op.getInductionVar().getType());
  define(op.getInductionVar(), width.spareBits == 0 ? counter : compute(Opcode::Move, counter, kZero, kZero, width));
  if (failed(translate(*op.getBody())))
    return failure();
  assign(carried, leavesOf(op.getYieldedValues()));
  emit({.opcode = Opcode::Repeat, .result = counter, .x = counter, .y = step, .z = end, .number = start});
  land(exit);
  return success();
}

/// Whether a value that `loop` carries has a say in what the loop does. One that only counts its turns has none.
static bool steers(scf::WhileOp loop, Value carried) {
  SetVector<Value> derived;
  derived.insert(carried);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (OpOperand &use : derived[next].getUses()) {
      Operation *user = use.getOwner();
      if (!loop->isProperAncestor(user))
        continue;
      if (SmallVector<Value, 2> copies = outgoingValues(use); !copies.empty())
        derived.insert_range(copies);
      else if (user->getNumRegions() == 0 && user->getNumResults() > 0 && isPure(user))
        derived.insert_range(user->getResults());
      else
        return true;
    }
  }
  return false;
}

LogicalResult Translator::translateWhile(scf::WhileOp op) {
  kernel.mayWait = true;
  Registers carried = copyToFresh(leavesOf(op.getInits()));
  Register time = compute(Opcode::Move, kZero);
  define(op.getBeforeArguments(), carried);

  size_t start = kernel.code.size();
  if (failed(translate(*op.getBeforeBody())))
    return failure();
  Register goesOn = scalar(op.getConditionOp().getCondition());
  bool hasCollectives = requireAgreement(op, goesOn);
  size_t exit = jump(Opcode::JumpUnless, goesOn);
  Registers passed = leavesOf(op.getConditionOp().getArgs());
  define(op.getAfterArguments(), passed);
  define(op.getResults(), passed);
  if (failed(translate(*op.getAfterBody())))
    return failure();

  Register same = constant(1);
  for (auto [argument, yielded] : zip_equal(op.getBeforeArguments(), op.getYieldOp().getOperands())) {
    if (!steers(op, argument))
      continue;
    for (auto [before, after] : zip_equal(leavesOf(argument), leavesOf(yielded)))
      if (before != after)
        same = compute(Opcode::And, same, compute(Opcode::Equal, before, after));
  }
  assign(carried, leavesOf(op.getYieldOp().getOperands()));
  emit({.opcode = Opcode::Retry,
        .result = time,
        .x = same,
        .y = time,
        .z = constant(hasCollectives),
        .place = placeOf(op),
        .number = start});
  land(exit);
  return success();
}

} // namespace kern::debug
