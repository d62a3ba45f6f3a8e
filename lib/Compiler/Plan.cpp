#include "Plan.h"

#include "kern/ABI/Launch.h"
#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace kern {

using format::Opcode;

Plan::Registers Plan::fresh(unsigned count) {
  registerCount += count;
  return to_vector<4>(llvm::seq(registerCount - count, registerCount));
}

Plan::Register Plan::emit(Opcode opcode, Register a, Register b, Register c) {
  steps.emplace_back(opcode, registerCount, a, b, c);
  return registerCount++;
}

Plan::Register Plan::constant(uint64_t bits) { return emit(Opcode::Constant, llvm::Lo_32(bits), llvm::Hi_32(bits)); }

void Plan::copy(ArrayRef<Register> to, ArrayRef<Register> from) {
  for (auto [target, source] : zip_equal(to, from))
    steps.emplace_back(Opcode::Copy, target, source, 0, 0);
}

Plan::Registers Plan::wordsOf(ValueRange values) {
  Registers words;
  for (Value value : values)
    words.append(registers.lookup(value));
  return words;
}

Plan::Registers Plan::defineFresh(ValueRange values) {
  for (Value value : values)
    registers[value] = fresh(low::countWords(value.getType()));
  return wordsOf(values);
}

void Plan::findSources(Register target, DenseSet<Register> &found) const {
  if (!found.insert(target).second)
    return;
  for (const format::Step &step : steps) {
    if (step.result() == target && step.opcode() == Opcode::Copy)
      findSources(step.a(), found);
    if (step.result() == target && step.opcode() == Opcode::Select) {
      findSources(step.b(), found);
      findSources(step.c(), found);
    }
  }
}

/// The word of the integer of `type` that has the low bits of `x`.
Plan::Register Plan::wrap(Register x, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (width == 1 || width == 64)
    return x;
  if (type.isUnsignedInteger())
    return emit(Opcode::And, x, constant(llvm::maxUIntN(width)));
  Register rest = constant(64 - width);
  return emit(Opcode::Shr, emit(Opcode::Shl, x, rest), rest);
}

std::optional<Plan::Register> Plan::evaluateArithmetic(Operation *op, Register x, Register y) {
  Type type = op->getOperand(0).getType();
  // The registers are signed, so they cannot order or divide every ui64.
  if ((!isInteger(type) && !isBool(type)) ||
      (type.isUnsignedInteger(64) && !isa<AddOp, SubOp, MulOp, AndOp, OrOp, XorOp, ShlOp, CastOp>(op)))
    return std::nullopt;
  auto binary = [&](Opcode opcode) { return [=, this](auto) { return wrap(emit(opcode, x, y), type); }; };
  return TypeSwitch<Operation *, std::optional<Register>>(op)
      .Case<AddOp>(binary(Opcode::Add))
      .Case<SubOp>(binary(Opcode::Sub))
      .Case<MulOp>(binary(Opcode::Mul))
      .Case<FloorDivOp>(binary(Opcode::FloorDiv))
      .Case<ModOp>(binary(Opcode::Mod))
      .Case<MinOp>(binary(Opcode::Min))
      .Case<MaxOp>(binary(Opcode::Max))
      .Case<AndOp>(binary(Opcode::And))
      .Case<OrOp>(binary(Opcode::Or))
      .Case<XorOp>(binary(Opcode::Xor))
      .Case<ShlOp>(binary(Opcode::Shl))
      .Case<ShrOp>(binary(Opcode::Shr))
      .Case([&](NegOp) { return wrap(emit(Opcode::Sub, constant(0), x), type); })
      .Case([&](AbsOp) { return wrap(emit(Opcode::Max, x, emit(Opcode::Sub, constant(0), x)), type); })
      .Case([&](NotOp) { return wrap(emit(Opcode::Xor, x, constant(isBool(type) ? 1 : ~uint64_t{0})), type); })
      .Case([&](CastOp cast) -> std::optional<Register> {
        if (isFloat(cast.getType()))
          return std::nullopt;
        return isBool(cast.getType()) ? negation(emit(Opcode::Equal, x, constant(0))) : wrap(x, cast.getType());
      })
      .Case([&](CmpOp compare) {
        using enum Predicate;
        Predicate predicate = compare.getPredicate();
        bool swapped = predicate == Gt || predicate == Le;
        Register truth =
            emit(predicate == Eq || predicate == Ne ? Opcode::Equal : Opcode::Less, swapped ? y : x, swapped ? x : y);
        return predicate == Eq || predicate == Lt || predicate == Gt ? truth : negation(truth);
      })
      .Default(std::nullopt);
}

/// The registers that hold the result of `op`. None if a plan cannot compute it.
std::optional<Plan::Registers> Plan::evaluate(Operation *op) {
  Type type = op->getResult(0).getType();
  if (Attribute value; matchPattern(op, m_Constant(&value))) {
    auto real = dyn_cast<FloatAttr>(value);
    APInt bits = real ? real.getValue().bitcastToAPInt() : cast<IntegerAttr>(value).getValue();
    return Registers{
        constant(type.isSignedInteger() || isForeignInteger(type) ? bits.getSExtValue() : bits.getZExtValue())};
  }
  if (isa<UndefinedOp>(op))
    return Registers(low::countWords(type), constant(0));
  Registers words = wordsOf(op->getOperands());
  Type from = op->getNumOperands() > 0 ? op->getOperand(0).getType() : Type();
  auto isWord = [](Type side) { return side.isInteger(64) || side.isIndex(); };
  bool keepsWord =
      isa<BitcastOp>(op) && ((isWord(from) && isWord(type)) || (isForeignInteger(from) && type.isSignedInteger()));
  if (isa<MakeOp>(op) || keepsWord ||
      (isa<CastOp>(op) && (!isScalar(type) || (!isFloat(type) && holdsEveryValue(type, from)))))
    return words;

  return TypeSwitch<Operation *, std::optional<Registers>>(op)
      .Case([&](AddressOp) { return Registers{words[0]}; })
      .Case([&](ComputeUnitsOp) { return Registers{emit(Opcode::Units, 0)}; })
      .Case([&](ScratchOp array) {
        auto size = static_cast<uint32_t>(sizeOf(elementLike(type)));
        return Registers{emit(Opcode::Scratch, words[0], size, array.getZeroed()), words[0], constant(size)};
      })
      .Case([&](ReshapeOp reshape) -> std::optional<Registers> {
        if (!reshape.getUnchecked() || !cast<ViewType>(from).isContiguous() || reshape.getExtents().size() != 1)
          return std::nullopt;
        return Registers{words[0], words.back(), constant(sizeOf(elementLike(type)))};
      })
      .Case([&](ReinterpretOp) {
        return sizeOf(elementLike(type)) == sizeOf(elementLike(from)) ? std::optional(words) : std::nullopt;
      })
      .Case([&](ExtentOp query) { return Registers{words[1 + query.getAxis()]}; })
      .Case([&](StrideOp query) { return Registers{words[1 + words.size() / 2 + query.getAxis()]}; })
      .Case([&](GetOp get) {
        SmallVector<Type> items = itemTypes(from);
        unsigned first = 0;
        for (Type item : ArrayRef(items).take_front(get.getPosition()))
          first += low::countWords(item);
        return Registers(ArrayRef(words).slice(first, low::countWords(type)));
      })
      .Case<WhereOp, arith::SelectOp>([&](auto) {
        Registers chosen;
        for (auto [x, y] : zip_equal(wordsOf(op->getOperand(1)), wordsOf(op->getOperand(2))))
          chosen.push_back(emit(Opcode::Select, words[0], x, y));
        return chosen;
      })
      .Default([&](Operation *) -> std::optional<Registers> {
        std::optional<Register> result =
            from ? evaluateArithmetic(op, words.empty() ? 0 : words.front(), words.empty() ? 0 : words.back())
                 : std::nullopt;
        return result ? std::optional(Registers{*result}) : std::nullopt;
      });
}

LogicalResult Plan::addBranch(scf::IfOp op) {
  Registers results = defineFresh(op.getResults());
  size_t start = steps.size();
  steps.emplace_back();
  std::array<uint32_t, 2> lengths{};
  for (auto [region, length] : zip_equal(op->getRegions(), lengths)) {
    size_t before = steps.size();
    for (Block &block : region) {
      if (failed(add(block)))
        return failure();
      copy(results, wordsOf(block.getTerminator()->getOperands()));
    }
    length = steps.size() - before;
  }
  steps[start] = {Opcode::If, 0, wordsOf(op.getCondition())[0], lengths[0], lengths[1]};
  return success();
}

LogicalResult Plan::addLoop(scf::ForOp op) {
  Registers bounds = wordsOf(op->getOperands().take_front(3));
  Registers carried = defineFresh(op.getRegionIterArgs());
  for (auto [result, argument] : zip_equal(op.getResults(), op.getRegionIterArgs()))
    registers[result] = wordsOf(argument);
  copy(carried, wordsOf(op.getInitArgs()));
  // Rounding the negated span down rounds the span up.
  Register trips =
      emit(Opcode::Sub, constant(0), emit(Opcode::FloorDiv, emit(Opcode::Sub, bounds[0], bounds[1]), bounds[2]));
  trips = emit(Opcode::Max, trips, constant(0));
  Register counter = fresh(1)[0];
  size_t start = steps.size();
  steps.emplace_back();
  registers[op.getInductionVar()] = {emit(Opcode::Add, bounds[0], emit(Opcode::Mul, counter, bounds[2]))};
  if (failed(add(*op.getBody())))
    return failure();
  // Two steps, since the loop may swap its values.
  Registers next = fresh(carried.size());
  copy(next, wordsOf(op.getYieldedValues()));
  copy(carried, next);
  steps[start] = {Opcode::For, counter, trips, static_cast<uint32_t>(steps.size() - start - 1), 0};
  return success();
}

void Plan::addAssertion(AssertOp op) {
  Register first = registerCount;
  copy(fresh(op.getValues().size()), wordsOf(op.getValues()));
  steps.emplace_back(Opcode::Require, 0, wordsOf(op.getCondition())[0], firstSite + assertions.size(), first);
  assertions.push_back(op);
}

LogicalResult Plan::add(Operation &op) {
  if (auto launch = dyn_cast<LaunchOp>(op)) {
    Registers words = to_vector<4>(llvm::seq<Register>(kStreamWordCount));
    words.append(wordsOf(launch.getArguments()));
    words.append(wordsOf(launch.getExtents()));
    steps.emplace_back(Opcode::Launch, 0, launches.size(), 0, 0);
    launches.push_back({launch.getKernelAttr().getAttr(), wordsOf(launch.getExtents()), words});
  } else if (auto assertion = dyn_cast<AssertOp>(op)) {
    addAssertion(assertion);
  } else if (auto loop = dyn_cast<scf::ForOp>(op); isa<scf::IfOp>(op) || (loop && !loop.getUnsignedCmp())) {
    return loop ? addLoop(loop) : addBranch(cast<scf::IfOp>(op));
  } else if (std::optional<Registers> words = op.getNumResults() == 1 ? evaluate(&op) : std::nullopt) {
    registers[op.getResult(0)] = *words;
  } else if (!isa<ReturnOp>(op)) {
    return op.emitOpError("cannot run on the host; a program computes with kern's ops on integers and i1, and launches "
                          "kernels for the rest");
  }
  return success();
}

/// The last op of its block that uses the array, under any name.
static FailureOr<Operation *> findLastUse(ScratchOp array) {
  Block *block = array->getBlock();
  Operation *last = array;
  SetVector<Value> names;
  names.insert(array);
  for (size_t next = 0; next < names.size(); ++next) {
    for (OpOperand &use : names[next].getUses()) {
      Operation *user = block->findAncestorOpInBlock(*use.getOwner());
      if (user == block->getTerminator())
        return array.emitError("scratch cannot leave the branch or loop in which it is made");
      last = last->isBeforeInBlock(user) ? user : last;
      names.insert_range(outgoingValues(use));
      if (use.getOwner()->getNumRegions() == 0)
        names.insert_range(
            make_filter_range(use.getOwner()->getResults(), [](Value v) { return !isScalar(v.getType()); }));
    }
  }
  return last;
}

LogicalResult Plan::add(Block &block) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxPlanDepth)
    return block.getParentOp()->emitError()
           << "the branches and loops of a program nest " << kMaxPlanDepth << " deep at most";
  // The scratch of this block that has not been given back, each with its last use.
  SmallVector<std::pair<Register, Operation *>> held;
  for (Operation &op : block.without_terminator()) {
    if (failed(add(op)))
      return failure();
    if (auto array = dyn_cast<ScratchOp>(op)) {
      FailureOr<Operation *> last = findLastUse(array);
      if (failed(last))
        return failure();
      held.emplace_back(wordsOf(array.getResult())[0], *last);
    }
    while (!held.empty() && !op.isBeforeInBlock(held.back().second))
      steps.emplace_back(Opcode::Release, 0, held.pop_back_val().first, 0, 0);
  }
  return success();
}

LogicalResult Plan::build(ProgramOp program) {
  registerCount = kStreamWordCount;
  defineFresh(program.getBlock().getArguments());
  return add(program.getBlock());
}

} // namespace kern
