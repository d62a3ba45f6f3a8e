// Registers, places, and the dispatch on ops.
#include "Translator.h"

#include "Numerics.h"
#include "kern/Analysis/Arrays.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::debug {

Register Translator::constant(uint64_t bits) {
  auto [entry, isNew] = constants.try_emplace(bits, kernel.registers.size());
  if (isNew)
    kernel.registers.push_back(bits);
  return entry->second;
}

static void appendLines(Location loc, SmallVectorImpl<std::string> &lines) {
  if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    appendLines(call.getCallee(), lines);
    appendLines(call.getCaller(), lines);
  } else if (auto place = loc->findInstanceOf<FileLineColLoc>()) {
    std::string &line = lines.emplace_back(place.getFilename().str());
    if (place.getLine() != 0)
      line += ":" + std::to_string(place.getLine());
    if (place.getLine() != 0 && place.getColumn() != 0)
      line += ":" + std::to_string(place.getColumn());
  }
}

uint32_t Translator::placeOf(Operation *op) {
  auto [entry, isNew] = places.try_emplace(op->getLoc(), kernel.places.size());
  if (!isNew)
    return entry->second;
  SmallVector<std::string> lines;
  appendLines(op->getLoc(), lines);
  Place &place = kernel.places.emplace_back();
  for (auto [depth, line] : enumerate(lines))
    depth == 0 ? place.line = line : place.calls += "\n  called from " + line;
  return entry->second;
}

Instruction &Translator::emit(Instruction instruction) { return kernel.code.emplace_back(instruction); }

Instruction &Translator::emitPlaced(Instruction instruction) {
  instruction.place = placeOf(current);
  return emit(instruction);
}

Register Translator::compute(Opcode opcode, Register x, Register y, Register z, Width width) {
  return emit({.opcode = opcode, .width = width, .result = fresh(), .x = x, .y = y, .z = z}).result;
}

Register Translator::call(Function function, Register x, Register y, Register z, Width width) {
  Register result = compute(Opcode::Call, x, y, z, width);
  kernel.code.back().function = function;
  return result;
}

size_t Translator::countLeaves(Type type) {
  if (auto view = dyn_cast<ViewType>(type))
    return 2 + size_t{2} * view.getRank();
  if (!isAggregate(type))
    return 1;
  if (auto known = leafCounts.find(type); known != leafCounts.end())
    return known->second;
  size_t count = firstLeaf(type, itemTypes(type).size());
  return leafCounts[type] = count;
}

size_t Translator::firstLeaf(Type aggregate, unsigned position) {
  size_t count = 0;
  SmallVector<Type> items = itemTypes(aggregate);
  for (Type item : ArrayRef(items).take_front(position))
    count += countLeaves(item);
  return count;
}

Translator::Registers Translator::leavesOf(ValueRange values) {
  Registers flat;
  for (Value value : values)
    flat.append(leaves.find(value)->second);
  return flat;
}

void Translator::define(ValueRange values, ArrayRef<Register> flat) {
  for (Value value : values) {
    size_t count = countLeaves(value.getType());
    leaves[value].assign(flat.take_front(count));
    flat = flat.drop_front(count);
  }
}

void Translator::translateReport(Opcode opcode, ValueRange values) {
  for (Register value : leavesOf(values))
    emit({.opcode = Opcode::Quote, .x = value});
  emit({.opcode = opcode, .number = nextSite++});
}

LogicalResult Translator::translateGroupOp(Operation *op) {
  Registers operands = leavesOf(op->getOperands());
  auto collective = [&](Opcode opcode, Register x, Register y = kZero) {
    return emit({.opcode = opcode, .inWarp = op->hasTrait<WarpCollective>(), .result = fresh(), .x = x, .y = y}).result;
  };
  auto shuffle = [&](Register lane) {
    give(map_to_vector(ArrayRef(operands).drop_back(),
                       [&](Register x) { return collective(Opcode::Shuffle, x, lane); }));
  };
  auto position = [&](Register first) {
    return [=, this](auto query) {
      int64_t axis = query.getAxis().value_or(-1);
      if (axis >= 0 && axis < kernel.rank)
        give(static_cast<Register>(first + axis));
    };
  };
  TypeSwitch<Operation *>(op)
      .Case<ThreadIdOp>(position(kThreadId))
      .Case<GroupIdOp>(position(kGroupId))
      .Case<GroupCountOp>(position(kGroupCount))
      .Case([&](WarpIdOp) { give(kWarpId); })
      .Case([&](WarpLaneOp) { give(kLane); })
      .Case<GroupBarrierOp, WarpBarrierOp>([&](auto) { collective(Opcode::Barrier, kZero); })
      .Case([&](GroupTallyOp) { give(collective(Opcode::Count, operands[0])); })
      .Case([&](WarpBallotOp) { give(collective(Opcode::Ballot, operands[0])); })
      .Case([&](WarpShuffleOp) { shuffle(operands.back()); })
      .Case([&](WarpShuffleUpOp) { shuffle(compute(Opcode::Sub, kLane, operands.back())); })
      .Case([&](WarpShuffleDownOp) { shuffle(compute(Opcode::Add, kLane, operands.back())); })
      .Case([&](WarpShuffleXorOp) { shuffle(compute(Opcode::Xor, kLane, operands.back())); })
      .Case([&](WarpMatchOp) {
        Register lanes = collective(Opcode::Match, operands.empty() ? kZero : operands[0]);
        for (size_t leaf = 1; leaf < operands.size(); ++leaf)
          lanes = compute(Opcode::And, lanes, collective(Opcode::Match, operands[leaf]));
        give(lanes);
      })
      .Case([&](WarpReduceOp reduce) {
        if (!reduce.getCombiner() || !isInteger(reduce.getType()))
          return;
        give(collective(Opcode::Reduce, operands[0]));
        kernel.code.back().width = widthOf(reduce.getType());
        kernel.code.back().function =
            findIntegerFunction(stringifyCombiner(*reduce.getCombiner()), reduce.getType().isSignedInteger());
      })
      .Case([&](WaitCopiesOp) { emit({.opcode = Opcode::WaitCopies}); });
  return success(op->getNumResults() == 0 || leaves.contains(op->getResult(0)));
}

LogicalResult Translator::translate(Operation *op) {
  current = op;
  Type from = op->getNumOperands() > 0 ? op->getOperand(0).getType() : Type();
  Type type = op->getNumResults() > 0 ? op->getResult(0).getType() : Type();
  if (Attribute value; matchPattern(op, m_Constant(&value))) {
    auto real = dyn_cast<FloatAttr>(value);
    APInt bits = real ? real.getValue().bitcastToAPInt() : cast<IntegerAttr>(value).getValue();
    give(constant(widthOf(type).wrap(bits.getZExtValue())));
    return success();
  }
  if (translateViewOp(op))
    return success();
  if (op->hasTrait<NeedsGroups>())
    return translateGroupOp(op);
  if (isa<NumericOpInterface>(op))
    return translateNumeric(op->getName().stripDialect(), from.isSignedInteger(), leavesOf(op->getOperands()));

  LogicalResult result = success();
  TypeSwitch<Operation *>(op)
      .Case([&](scf::IfOp branch) { result = translateIf(branch); })
      .Case([&](scf::ForOp loop) { result = translateFor(loop); })
      .Case([&](scf::WhileOp loop) { result = translateWhile(loop); })
      .Case([&](UndefinedOp) { give(Registers(countLeaves(type), kZero)); })
      .Case([&](CmpOp cmp) {
        give(compare(cmp.getPredicate(), from, from.isSignedInteger(), scalar(cmp.getX()), scalar(cmp.getY())));
      })
      .Case<WhereOp, arith::SelectOp>([&](auto) {
        Registers chosen;
        for (auto [x, y] : zip_equal(leavesOf(op->getOperand(1)), leavesOf(op->getOperand(2))))
          chosen.push_back(x == y ? x : compute(Opcode::Select, scalar(op->getOperand(0)), x, y));
        give(chosen);
      })
      .Case([&](CastOp cast) {
        if (isScalar(type))
          give(convert(scalar(cast.getX()), from, from.isSignedInteger(), type, type.isSignedInteger()));
        else
          give(leavesOf(cast.getX()));
      })
      .Case<BitcastOp, arith::BitcastOp>([&](auto) {
        Register bits = scalar(op->getOperand(0));
        give(widthOf(type).spareBits == 0 ? bits : compute(Opcode::Move, bits, kZero, kZero, widthOf(type)));
      })
      .Case([&](MakeOp) { give(leavesOf(op->getOperands())); })
      .Case([&](GetOp get) {
        ArrayRef<Register> all = leaves.find(get.getAggregate())->second;
        give(Registers(all.slice(firstLeaf(from, get.getPosition()), countLeaves(type))));
      })
      .Case([&](SetOp set) {
        Registers flat = leavesOf(set.getAggregate());
        copy(leavesOf(set.getValue()), flat.begin() + firstLeaf(type, set.getPosition()));
        give(flat);
      })
      .Case([&](AssertOp assertion) {
        size_t holds = jump(Opcode::JumpIf, scalar(assertion.getCondition()));
        translateReport(Opcode::Fail, assertion.getValues());
        land(holds);
      })
      .Case([&](PrintOp print) { translateReport(Opcode::Print, print.getValues()); })
      .Case([&](FenceOp fence) {
        kernel.synchronizes = true;
        emit({.opcode = Opcode::Fence, .scope = fence.getScope()});
      })
      .Default([&](Operation *) { result = translateForeign(op); });
  return result;
}

LogicalResult Translator::translate(Block &block) {
  for (Operation &op : block.without_terminator())
    if (failed(translate(&op)))
      return op.getNumRegions() > 0 ? failure() : LogicalResult(op.emitOpError("cannot be interpreted"));
  return success();
}

FailureOr<Kernel> Translator::run() {
  TargetDescription target = targetOf(source);
  kernel.name = sourceName(source.getSymName());
  kernel.rank = source.getRank();
  kernel.sharedLimit = target.sharedBytes;
  kernel.hasForwardProgress = target.supports("forward_progress");
  if (source.hasGroups()) {
    if (failed(requireGroupFits(source.getLoc(), source.getGroupShapeAttr(), target)))
      return failure();
    GroupLayout layout(source.getGroupShapeAttr().asArrayRef(), target);
    kernel.groupShape = layout.shape;
    kernel.threads = layout.threads;
    kernel.warpSize = layout.warpSize;
  }
  kernel.arrays.emplace_back();
  kernel.places.emplace_back();
  kernel.wordCount = kStreamWordCount;
  kernel.registers.resize(kFirstWord + countLaunchWords(source));
  constants[0] = kZero;

  for (auto [axis, index] : enumerate(source.getIndices()))
    define(index, static_cast<Register>(kGroupId + axis));
  SmallVector<uint32_t> written = findWrittenViews(source);
  for (BlockArgument parameter : source.getParameters()) {
    Registers flat;
    takeParameter(parameter.getType(), cast<StringAttr>(source.getNames()[parameter.getArgNumber()]).str(), written,
                  flat);
    define(parameter, flat);
  }
  findCollectives();
  if (failed(translate(source.getBlock())))
    return failure();
  emit({.opcode = Opcode::End});
  allocateRegisters(kernel, temporaryCount);
  return std::move(kernel);
}

} // namespace kern::debug
