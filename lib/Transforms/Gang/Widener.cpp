#include "Widener.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Transforms/Choice.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern {

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

/// Roots that vary are held as addresses, and conditions as masks.
VectorType Widener::vectorOf(Type type) {
  if (isBool(type))
    type = builder.getIntegerType(shape.maskBits);
  return VectorType::get(shape.width, isa<RootType>(type) ? builder.getI64Type() : type);
}

Type Widener::typeFor(Value original) {
  return analysis.isVarying(original) ? vectorOf(original.getType()) : original.getType();
}

Value Widener::integer(int64_t number, Type type) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr value = builder.getIntegerAttr(element, APInt(element.getIntOrFloatBitWidth(), number, true, true));
  return make<arith::ConstantOp>(
      type == element ? value : cast<TypedAttr>(DenseElementsAttr::get(cast<VectorType>(type), value)));
}

/// 0, stride, 2 * stride, ...
Value Widener::steps(int64_t stride, Type element) {
  SmallVector<APInt> values;
  for (uint64_t number = 0; number < shape.width; ++number)
    values.emplace_back(element.getIntOrFloatBitWidth(), number * stride, /*isSigned=*/false, /*implicitTrunc=*/true);
  return make<arith::ConstantOp>(cast<TypedAttr>(DenseElementsAttr::get(vectorOf(element), values)));
}

void Widener::define(ValueRange originals, ValueRange values) {
  for (auto [original, value] : zip_equal(originals, values))
    mapping[original] = value;
}

/// A scalar as a lane of its vector holds it.
Value Widener::toLane(Value value) {
  Type type = vectorOf(value.getType()).getElementType();
  if (type == value.getType())
    return value;
  return isBool(value.getType()) ? builder.createOrFold<arith::ExtSIOp>(loc, type, value) : make<MemAddressOp>(value);
}

Value Widener::vector(Value original) {
  Value value = scalar(original);
  std::optional<int64_t> stride = analysis.strideOf(original);
  if (!stride)
    return value;
  VectorType type = vectorOf(value.getType());
  if (*stride != 0)
    return make<arith::AddIOp>(make<vector::BroadcastOp>(type, value), steps(*stride, value.getType()));

  Value &cached = broadcasts[value];
  if (!cached) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfterValue(value);
    cached = isUndefined(value) ? make<UndefinedOp>(type)
                                : builder.createOrFold<vector::BroadcastOp>(loc, type, toLane(value));
  }
  return cached;
}

/// What one lane has for `original`.
Value Widener::lane(Value original, Value number, unsigned depth) {
  Type type = original.getType();
  if (analysis.isUniform(original))
    return scalar(original);
  // Extending and scaling afterwards spares the wide vector, which the lanes would often be the only users of.
  if (Operation *op = original.getDefiningOp();
      isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op) ||
      (isa_and_present<arith::AddIOp, arith::MulIOp>(op) && type.isInteger(64) && depth < 4 &&
       any_of(op->getOperands(), [&](Value operand) { return analysis.isUniform(operand); }))) {
    Values operands = map_to_vector(op->getOperands(), [&](Value operand) { return lane(operand, number, depth + 1); });
    return builder.create(loc, op->getName().getIdentifier(), operands, type)->getResult(0);
  }
  if (std::optional<int64_t> stride = analysis.strideOf(original)) {
    Value distance =
        make<arith::MulIOp>(make<arith::ExtUIOp>(builder.getI64Type(), number), integer(*stride, builder.getI64Type()));
    return make<arith::AddIOp>(scalar(original), type.isInteger(64) ? distance : make<arith::TruncIOp>(type, distance));
  }
  Value position = make<arith::IndexCastUIOp>(builder.getIndexType(), number);
  Value value = make<vector::ExtractOp>(scalar(original), OpFoldResult(position));
  if (value.getType() == type)
    return value;
  return isBool(type) ? toBits(value) : make<MemRootOp>(type, value);
}

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

// Without mask registers, LLVM packs a vector of i1 into bytes at the end of each block, and unpacks it at each use.
// Lanes as wide as the data avoid both.
Value Widener::toMask(Value bits) {
  return shape.maskBits == 1 ? bits : make<arith::ExtSIOp>(vectorOf(builder.getIntegerType(shape.maskBits)), bits);
}

Value Widener::toBits(Value wide) {
  return shape.maskBits == 1 ? wide : make<arith::CmpIOp>(IntegerTest::slt, wide, integer(0, wide.getType()));
}

/// The running lanes among `lanes`.
Value Widener::restrict(Value lanes) { return mask ? make<arith::AndIOp>(mask, lanes) : lanes; }

/// A wide mask is two registers. Combining them first spares packing them into one.
template <typename Combine>
Value Widener::reduce(Value lanes, vector::CombiningKind kind) {
  if (shape.maskBits > 1 && shape.width > 1) {
    auto half = [&](int64_t first) {
      return make<vector::ShuffleOp>(lanes, lanes, to_vector(llvm::seq<int64_t>(first, first + shape.width / 2)));
    };
    lanes = make<Combine>(half(0), half(shape.width / 2));
  }
  return make<vector::ReductionOp>(kind, toBits(lanes));
}

Value Widener::any(Value lanes) { return reduce<arith::OrIOp>(lanes, vector::CombiningKind::OR); }
Value Widener::all(Value lanes) { return reduce<arith::AndIOp>(lanes, vector::CombiningKind::AND); }

/// A mask, which is null for all lanes, as an i32 with a bit for each.
Value Widener::wordOf(Value lanes) {
  Type word = builder.getI32Type();
  if (!lanes)
    return integer(static_cast<int64_t>(llvm::maxUIntN(shape.width)), word);
  Value packed = make<vector::BitCastOp>(VectorType::get(1, builder.getIntegerType(shape.width)), toBits(lanes));
  packed = make<vector::ExtractOp>(packed, int64_t{0});
  return packed.getType() == word ? packed : make<arith::ExtUIOp>(word, packed);
}

Value Widener::firstRunningLane() { return builder.createOrFold<math::CountTrailingZerosOp>(loc, wordOf(mask)); }

Widener::Values Widener::choose(Value condition, function_ref<Values()> ifTrue, function_ref<Values()> ifFalse) {
  return emitChoice<Values>(builder, loc, condition, ifTrue, ifFalse);
}

Widener::Values Widener::forEachLane(TypeRange types, function_ref<Values(Value)> body, bool unrolled) {
  Type word = builder.getI32Type();
  auto step = [&](Value number, ValueRange results) {
    Values updated;
    Value position = make<arith::IndexCastUIOp>(builder.getIndexType(), number);
    for (auto [part, result] : zip_equal(body(number), results))
      updated.push_back(make<vector::InsertOp>(toLane(part), result, OpFoldResult(position)));
    return updated;
  };
  Values results = map_to_vector(types, [&](Type type) { return make<UndefinedOp>(vectorOf(type)); });
  if (unrolled) {
    for (int64_t number = 0; number < shape.width; ++number) {
      auto run = [&] { return step(integer(number, word), results); };
      results = mask ? choose(make<vector::ExtractOp>(toBits(mask), number), run, [&] { return results; }) : run();
    }
    return results;
  }

  // The loop takes the lowest bit that is left of the mask.
  results.push_back(wordOf(mask));
  SmallVector<Type> carried(ValueRange(results).getTypes());
  SmallVector<Location> places(carried.size(), loc);
  auto loop = scf::WhileOp::create(builder, loc, carried, results);
  OpBuilder::InsertionGuard guard(builder);
  ValueRange before = builder.createBlock(&loop.getBefore(), {}, carried, places)->getArguments();
  Value left = before.back();
  Values next = step(make<math::CountTrailingZerosOp>(left), before.drop_back());
  next.push_back(make<arith::AndIOp>(left, make<arith::SubIOp>(left, integer(1, word))));
  scf::ConditionOp::create(builder, loc, make<arith::CmpIOp>(IntegerTest::ne, next.back(), integer(0, word)), next);
  ValueRange after = builder.createBlock(&loop.getAfter(), {}, carried, places)->getArguments();
  scf::YieldOp::create(builder, loc, after);
  return loop.getResults().drop_back();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

void Widener::emitByLane(Operation *op, bool unrolled) {
  Values results = forEachLane(
      op->getResultTypes(),
      [&](Value number) -> Values {
        Operation *copy = op->clone();
        for (OpOperand &operand : copy->getOpOperands())
          operand.set(lane(operand.get(), number));
        return builder.insert(copy)->getResults();
      },
      unrolled);
  define(op->getResults(), results);
}

/// The first lane that fails reports for the gang, and all of it ends.
void Widener::emitTrap(MemTrapOp op) {
  Value first = firstRunningLane();
  Values words = map_to_vector(op.getWords(), [&](Value word) { return lane(word, first); });
  MemTrapOp::create(builder, loc, scalar(op.getStatus()), scalar(op.getRecord()), words);
}

void Widener::emitOnVectors(Operation *op) {
  // Logic and selects work on masks as they are. Other ops take and give vectors of i1.
  bool isSelect = isa<arith::SelectOp>(op);
  bool keepsMasks = isSelect || isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op);
  Values operands;
  for (Value operand : op->getOperands()) {
    bool isCondition = isSelect && operands.empty();
    if (isCondition && analysis.isUniform(operand))
      operands.push_back(scalar(operand));
    else
      operands.push_back(isBool(operand.getType()) && (isCondition || !keepsMasks) ? toBits(vector(operand))
                                                                                   : vector(operand));
  }
  if (mask && isa<arith::DivSIOp, arith::DivUIOp, arith::RemUIOp>(op) && !analysis.isUniform(op->getOperand(1)))
    operands[1] = make<arith::SelectOp>(toBits(mask), operands[1], integer(1, operands[1].getType()));
  Operation *copy = builder.insert(op->clone());
  copy->setOperands(operands);
  for (auto [original, result] : zip_equal(op->getResults(), copy->getResults())) {
    bool givesBits = isBool(original.getType()) && !keepsMasks;
    result.setType(givesBits ? boolLike(typeFor(original)) : typeFor(original));
    mapping[original] = givesBits ? toMask(result) : result;
  }
}

void Widener::emit(Operation *op) {
  loc = op->getLoc();
  auto isScalar = [&](Value value) { return !analysis.isVarying(value); };
  if (std::optional<size_t> dimension = dimensionOf(op)) {
    mapping[op->getResult(0)] = index[*dimension];
  } else if (isa<gpu::LaneIdOp>(op)) {
    mapping[op->getResult(0)] = integer(0, builder.getI64Type());
  } else if (auto vote = dyn_cast<SyncBallotOp>(op)) {
    mapping[vote] = ballot(vote);
  } else if (auto exchange = dyn_cast<SyncShuffleOp>(op)) {
    mapping[exchange] = shuffle(exchange);
  } else if (auto atomic = dyn_cast<MemAtomicOp>(op); atomic && analysis.isVarying(atomic)) {
    emitAtomic(atomic);
  } else if (isa<arith::IndexCastOp>(op)) {
    mapping[op->getResult(0)] = scalar(op->getOperand(0));
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    analysis.isUniform(branch.getCondition()) ? emitUniform(op) : emitBranch(branch);
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    analysis.isUniform(loop.getConditionOp().getCondition()) ? emitUniform(op) : emitLoop(loop);
  } else if (auto load = dyn_cast<MemLoadOp>(op); load && analysis.isVarying(load)) {
    emitLoad(load);
  } else if (auto store = dyn_cast<MemStoreOp>(op)) {
    emitAccess(op, store.getRoot(), store.getOffset(), store.getAlignment(), store.getValue());
  } else if (auto trap = dyn_cast<MemTrapOp>(op)) {
    emitTrap(trap);
  } else if (isa<MemLocalOp, WarpBarrierOp>(op)) {
    return;
  } else if (auto prefetch = dyn_cast<MemPrefetchOp>(op)) {
    emitPrefetch(prefetch.getRoot(), prefetch.getOffset(), prefetch->hasAttr(low::kSoon));
  } else if (all_of(op->getResults(), isScalar)) {
    Operation *copy = builder.insert(op->clone());
    for (OpOperand &operand : copy->getOpOperands())
      operand.set(scalar(operand.get()));
    define(op->getResults(), copy->getResults());
  } else if (isa<MemRootOp, MemAddressOp>(op)) {
    mapping[op->getResult(0)] = vector(op->getOperand(0));
  } else if (isa<func::CallOp, AsmOp, ExternOp>(op)) {
    emitByLane(op);
  } else {
    emitOnVectors(op);
  }
}

void Widener::emitBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    emit(&op);
}

void Widener::run(ArrayRef<Operation *> ops, ValueRange firstIndex, Value count, bool mostlyFull) {
  index = firstIndex;
  if (count) {
    Type word = builder.getI32Type();
    Value running = make<arith::TruncIOp>(word, make<arith::MinSIOp>(count, integer(shape.width, count.getType())));
    mask = toMask(
        make<arith::CmpIOp>(IntegerTest::slt, steps(1, word), make<vector::BroadcastOp>(vectorOf(word), running)));
    mayBeFull = mostlyFull;
  }
  for (Operation *op : ops)
    emit(op);
}

} // namespace kern
