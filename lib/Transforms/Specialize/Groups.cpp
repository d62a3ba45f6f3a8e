// The interpreter's ops on groups and warps.
#include "Interpreter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

Interpreter::Result Interpreter::locate(Operation &op, Abstracts operands) {
  std::optional<int64_t> named;
  if (auto attribute = op.getAttrOfType<IntegerAttr>("axis")) {
    named = attribute.getSInt();
  } else if (!operands.empty() && !operands[0].is(Kind::None)) {
    named = operands[0].integer();
    if (!named)
      return error() << "the axis must be an integer that is known at compile time, but it is "
                     << operands[0].describe();
  }
  KERN_TRY(axis, resolveAxis(named, mode.groupShape.size(), [&] { return error(); }));
  return TypeSwitch<Operation *, Abstract>(&op)
      .Case<ThreadIdOp, GroupIdOp, GroupCountOp, GlobalIdOp>([&](auto query) { return emit<decltype(query)>(axis); })
      .Default([&](Operation *) { return index(mode.groupShape[axis]); });
}

Interpreter::Result Interpreter::shared(const Abstract &shape, const Abstract &type) {
  KERN_TRY(element, toType(type));
  SmallVector<int64_t> extents;
  SmallVector<Value> open;
  for (const Abstract &given : spreadTuples(shape)) {
    KERN_TRY(extent, toIndex(given, "the extent of a shared array"));
    if (extent.integer().value_or(0) < 0)
      return error() << "the extent of a shared array cannot be negative, but it is " << given.describe();
    // One that no device has room for is left to the launch, which knows the device's limit.
    bool isFixed = extent.integer().value_or(INT64_MAX) <= (int64_t{1} << 20);
    extents.push_back(isFixed ? extent.integer().value_or(0) : ShapedType::kDynamic);
    if (!isFixed)
      open.push_back(materialize(extent));
  }
  auto result =
      ViewType::getChecked([&] { return error(); }, builder.getContext(), element, ArrayRef(extents),
                           ArrayRef<int64_t>(), Space::Shared, isStorable(element) ? alignmentOf(element) : 1);
  if (!result)
    return failure();
  return known(SharedOp::create(builder, loc, result, open));
}

/// The one type in which a value of `shape` passes between threads: its own, or a struct of its parts. Null if none.
static Type packedType(const Abstract &shape, MLIRContext *context) {
  SmallVector<Type> parts;
  appendHoleTypes(shape, parts);
  if (parts.empty() || !all_of(parts, isStorable))
    return {};
  if (parts.size() == 1)
    return parts.front();
  auto names =
      map_to_vector(llvm::seq(parts.size()), [&](size_t n) { return StringAttr::get(context, "_" + Twine(n)); });
  return StructType::get(context, "Parts", names, parts, {}, 0);
}

/// With a hole for every number, since other threads have other values.
static Abstract shapeOf(const Abstract &value) {
  Abstract shape = withHoles(value);
  if (value.is(Abstract::Kind::Number)) {
    shape = Abstract::ofType(value.type);
    shape.weak = value.weak && isFloat(value.type);
  } else if (!value.items().empty()) {
    auto items = map_range(value.items(), shapeOf);
    shape.children = std::make_shared<const std::vector<Abstract>>(items.begin(), items.end());
  }
  return shape;
}

FailureOr<Value> Interpreter::pack(const Abstract &shape, const Abstract &value) {
  Type type = packedType(shape, builder.getContext());
  if (!type)
    return error() << "only numbers, and structs and tuples of them, can pass between threads, but this is "
                   << value.describe();
  if (join(shape, shapeOf(value)).is(Kind::Conflict))
    return error() << "expected " << shape.describe() << ", but this is " << value.describe();
  SmallVector<Value> parts;
  if (failed(appendValues(shape, value, parts)))
    return failure();
  return parts.size() == 1 ? parts.front() : MakeOp::create(builder, loc, type, parts);
}

Abstract Interpreter::unpack(const Abstract &shape, Value packed) {
  SmallVector<Type> types;
  appendHoleTypes(shape, types);
  SmallVector<Value> parts;
  for (unsigned position = 0; position < types.size(); ++position)
    parts.push_back(types.size() == 1 ? packed : GetOp::create(builder, loc, packed, position));
  ValueRange range = parts;
  return fillHoles(shape, range);
}

/// Calls a function that will run any number of times, in a region of its own.
Interpreter::Result Interpreter::applyApart(const Abstract &callee, Abstracts arguments) {
  State before = state;
  std::vector<Abstract> copies = arguments;
  for (Abstract &copy : copies)
    copy.origin = {.isCopy = true};
  KERN_TRY(result, apply(callee, copies));
  if (!state.differences(before).empty())
    return error() << "this function runs any number of times, so it cannot change a variable of its caller";
  return result;
}

/// A reduce or a scan. The operator is typed in place, as the body of a loop is, and then becomes a function of what it
/// used from outside. `callee` is Dead if the op names its operator.
Interpreter::Result Interpreter::combine(Operation &op, const Abstract &value, const Abstract &callee,
                                         const Abstract &identity) {
  Location start = loc;
  auto combiner = op.getAttrOfType<CombinerAttr>("combiner");
  Abstract shape = shapeOf(value);
  KERN_TRY(packed, pack(shape, value));
  OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  auto holder = scf::ExecuteRegionOp::create(builder, start, TypeRange());
  Value combined;
  while (!combiner && !combined) {
    holder.getRegion().dropAllReferences();
    holder.getRegion().getBlocks().clear();
    Block *block = builder.createBlock(&holder.getRegion(), {}, {packed.getType(), packed.getType()}, {start, start});
    KERN_TRY(result, applyApart(callee, {unpack(shape, block->getArgument(0)), unpack(shape, block->getArgument(1))}));
    loc = start;
    Abstract joined = join(shape, shapeOf(result));
    if (joined.is(Kind::Conflict))
      return error() << "the operator takes " << shape.describe() << ", so it must give that too, but it gives "
                     << result.describe();
    // Adding booleans gives integers, so the values are widened until the operator gives what it takes.
    bool isStable = std::exchange(shape, joined) == joined;
    if (!isStable)
      builder.setInsertionPoint(holder);
    KERN_TRY(next, pack(shape, isStable ? result : value));
    (isStable ? combined : packed) = next;
  }

  SetVector<Value> captures;
  FlatSymbolRefAttr function;
  if (combined) {
    Block &body = holder.getRegion().front();
    if (std::optional<Combiner> named = engine.recognize(body, combined, body.getArgument(0), body.getArgument(1))) {
      combiner = CombinerAttr::get(builder.getContext(), *named);
    } else {
      ReturnOp::create(builder, start, combined);
      getUsedValuesDefinedAbove(holder.getRegion(), captures);
      for (auto [position, capture] : enumerate(captures))
        replaceAllUsesInRegionWith(capture, body.insertArgument(position, capture.getType(), start),
                                   holder.getRegion());
      function = FlatSymbolRefAttr::get(engine.makeFunction(holder.getRegion(), "operator", start));
    }
  }
  builder.restoreInsertionPoint(outside);
  holder.erase();

  bool exclusive = op.hasAttr("exclusive");
  Value first;
  if (exclusive && !identity.is(Kind::None)) {
    KERN_TRY(converted, pack(shape, identity));
    first = converted;
  }
  Type type = packed.getType();
  Value result =
      TypeSwitch<Operation *, Value>(&op)
          .Case<GroupReduceOp, WarpReduceOp>([&](auto reduce) {
            return decltype(reduce)::create(builder, loc, type, packed, combiner, function, captures.getArrayRef());
          })
          .Case<GroupScanOp, WarpScanOp>([&](auto scan) {
            return decltype(scan)::create(builder, loc, type, packed, combiner, function, captures.getArrayRef(), first,
                                          exclusive);
          });
  if (SymbolTableCollection none;
      combiner && failed(detail::verifyOperator(result.getDefiningOp(), combiner.getValue(), {}, {}, none)))
    return failure();
  return unpack(shape, result);
}

Interpreter::Result Interpreter::inGroup(Operation &op, Abstracts operands) {
  if (!mode.groupShape)
    return error() << op.getName() << " needs a kernel with explicit groups (in Python, @kern.group_kernel)";
  GroupLayout layout(mode.groupShape.asArrayRef(), engine.target);
  Abstract none = Abstract::ofKind(Kind::None);
  auto operandOr = [&](ValueRange given, const Abstract &otherwise) {
    return given.empty() || !given.front() ? otherwise : values.lookup(given.front());
  };
  auto vote = [&](auto kind, Type type) -> Result {
    KERN_TRY(holds, truth(operands[0]));
    return emit<decltype(kind)>(type, holds);
  };
  Type indices = indexType(builder.getContext());

  return TypeSwitch<Operation *, Result>(&op)
      .Case<ThreadIdOp, GroupIdOp, GroupSizeOp, GroupCountOp, GlobalIdOp>([&](auto) { return locate(op, operands); })
      .Case([&](WarpSizeOp) { return index(layout.warpSize); })
      .Case([&](WarpCountOp) { return index(layout.warps); })
      .Case<WarpIdOp, WarpLaneOp>([&](auto query) { return emit<decltype(query)>(); })
      .Case([&](SharedOp) { return shared(operands[0], operands[1]); })
      .Case<GroupBarrierOp, WarpBarrierOp, WaitCopiesOp>([&](auto wait) {
        decltype(wait)::create(builder, loc);
        return none;
      })
      .Case<GroupAllOp, GroupAnyOp, WarpAllOp, WarpAnyOp>([&](auto kind) { return vote(kind, builder.getI1Type()); })
      .Case([&](GroupTallyOp kind) { return vote(kind, indices); })
      .Case([&](WarpBallotOp kind) { return vote(kind, laneSetLike(indices)); })
      .Case<WarpShuffleOp, WarpShuffleUpOp, WarpShuffleDownOp, WarpShuffleXorOp, GroupBroadcastOp>(
          [&](auto exchange) -> Result {
            Abstract shape = shapeOf(operands[0]);
            KERN_TRY(packed, pack(shape, operands[0]));
            KERN_TRY(source, toIndex(operands[1], isa<GroupBroadcastOp>(op) ? "the thread" : "the lane"));
            return unpack(shape, emit<decltype(exchange)>(packed, source).value);
          })
      .Case([&](WarpMatchOp) -> Result {
        KERN_TRY(packed, pack(shapeOf(operands[0]), operands[0]));
        return emit<WarpMatchOp>(laneSetLike(indices), packed);
      })
      .Case<GroupReduceOp, WarpReduceOp>(
          [&](auto reduce) { return combine(op, operands[0], operandOr(reduce.getCaptures(), {}), none); })
      .Case<GroupScanOp, WarpScanOp>([&](auto scan) {
        return combine(op, operands[0], operandOr(scan.getCaptures(), {}), operandOr(Value(scan.getIdentity()), none));
      })
      .Default([&](Operation *) { return transfer(op, operands); });
}

} // namespace kern
