// The interpreter's atomics and fences, and its ops on windows.
#include "Interpreter.h"

#include "kern/Dialect/ViewTypes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

/// The order or scope that the string `name` spells, if that is given.
template <typename Choice>
FailureOr<Choice> Interpreter::choice(Value name, Choice otherwise, StringRef expected) {
  if (!name)
    return otherwise;
  Abstract given = values.lookup(name);
  std::optional<Choice> chosen =
      given.is(Kind::String) ? symbolizeEnum<Choice>(cast<StringAttr>(given.constant)) : std::nullopt;
  if (!chosen)
    return error() << expected << ", but it is " << given.describe();
  return *chosen;
}

static constexpr StringLiteral kScopes = R"(the scope must be "device" or "group")";

/// Tries until no other thread has changed the element meanwhile.
Interpreter::Result Interpreter::atomicUpdate(AtomicOp load, const Abstract &callee, Order order) {
  Location start = loc;
  Type type = load.getType();
  auto loop = scf::WhileOp::create(builder, start, type, load.getResult());
  OpBuilder::InsertionGuard guard(builder);
  Value old = builder.createBlock(&loop.getBefore(), {}, type, start)->getArgument(0);
  KERN_TRY(result, applyApart(callee, known(old)));
  loc = start;
  KERN_TRY(next, valueAs(result, type));
  Value seen = AtomicOp::create(builder, loc, type, AtomicAction::CompareExchange, load.getView(), load.getIndices(),
                                ValueRange{old, next}, ValueRange(), order, load.getScope(), /*unchecked=*/true);
  Type bits = builder.getIntegerType(type.getIntOrFloatBitWidth(), /*isSigned=*/false);
  Abstract changed = emit<CmpOp>(Predicate::Ne, emit<BitcastOp>(bits, seen), emit<BitcastOp>(bits, old));
  scf::ConditionOp::create(builder, loc, changed.value, seen);
  scf::YieldOp::create(builder, loc, builder.createBlock(&loop.getAfter(), {}, type, start)->getArguments());
  return known(loop.getResult(0));
}

/// `view` holds the items of the array `value`. Gives what it held.
Interpreter::Result Interpreter::atomicOnItems(AtomicOp op, const Abstract &view, const Abstract &value) {
  if (view.viewType().getRank() == 0)
    return atomicAt(op, view, {}, value);
  SmallVector<Value> olds;
  for (auto [position, item] : enumerate(partsOf(value))) {
    KERN_TRY(part, subview(view, index(static_cast<int64_t>(position)), 0));
    KERN_TRY(old, atomicOnItems(op, part, item));
    olds.push_back(old.value);
  }
  return emit<MakeOp>(value.type, olds);
}

Interpreter::Result Interpreter::atomic(AtomicOp op) {
  Abstract view = values.lookup(op.getView());
  KERN_TRY(type, toView(view));
  SmallVector<Abstract> keys = spreadTuples(operandsOf(op.getIndices()));
  Type element = type.getElementType();
  if (!isElementwise(element) || !is_contained({AtomicAction::Add, AtomicAction::Sub}, op.getAction()))
    return atomicAt(op, view, keys, operandsOf(op.getValues()));

  KERN_TRY(indices, positions(view, keys));
  for (Value position : indices)
    view = *subview(view, known(position), 0);
  KERN_TRY(value, convert(values.lookup(op.getValues()[0]), element));
  KERN_TRY(items, field(view, cast<StructType>(element).getFieldNames().front()));
  KERN_TRY(old, atomicOnItems(op, items, emit<GetOp>(value, 0U)));
  return emit<MakeOp>(element, ValueRange(old.value));
}

Interpreter::Result Interpreter::atomicAt(AtomicOp op, const Abstract &view, Abstracts keys, Abstracts given) {
  ViewType type = view.viewType();
  if (std::string reason = whyNotAtomic(op.getAction(), type); !reason.empty())
    return error() << reason << ": this is " << view.describe();
  bool hasOptions = !op.getOptions().empty();
  KERN_TRY(order, choice(hasOptions ? op.getOptions()[0] : Value(), op.getOrder(),
                         R"(the order must be "relaxed", "acquire", "release" or "acq_rel")"));
  KERN_TRY(scope, choice(hasOptions ? op.getOptions()[1] : Value(), op.getScope(), kScopes));
  KERN_TRY(indices, positions(view, keys));
  auto create = [&](AtomicAction action, ValueRange operands) {
    return AtomicOp::create(builder, loc, type.getElementType(), action, view.value, indices, operands, ValueRange(),
                            order, scope, engine.isLibrary);
  };
  if (op.getAction() == AtomicAction::Update)
    return atomicUpdate(create(AtomicAction::Load, {}), given[0], order);
  SmallVector<Value> operands;
  for (const Abstract &value : given) {
    KERN_TRY(converted, valueAs(value, type.getElementType()));
    operands.push_back(converted);
  }
  return known(create(op.getAction(), operands));
}

Interpreter::Result Interpreter::transfer(Operation &op, Abstracts operands) {
  Abstract none = Abstract::ofKind(Kind::None);
  auto toWindow = [&](const Abstract &view) -> FailureOr<ViewType> {
    if (!view.viewType() || !isWindow(view.type))
      return error() << "expected a view of one axis with a fixed extent of 1 to " << kMaxWindow << ", but this is "
                     << view.describe();
    return view.viewType();
  };

  return TypeSwitch<Operation *, Result>(&op)
      .Case([&](FenceOp fence) -> Result {
        KERN_TRY(scope, choice(fence.getScopeValue(), fence.getScope(), kScopes));
        FenceOp::create(builder, loc, scope, Value());
        return none;
      })
      .Case([&](WindowOp window) -> Result {
        KERN_TRY(type, toView(operands[0]));
        int64_t count = operands.back().integer().value_or(0);
        if (count < 1 || count > kMaxWindow)
          return error() << "the count must be 1 to " << kMaxWindow << ", and known at compile time, but it is "
                         << operands.back().describe();
        if (type.getRank() == 0)
          return error() << "a view without axes has no neighbouring elements";
        KERN_TRY(indices, positions(operands[0], spreadTuples(operandsOf(window.getIndices()))));
        return emit<WindowOp>(windowType(type, count), operands[0], indices, Value(), engine.isLibrary);
      })
      .Case([&](LoadVectorOp) -> Result {
        KERN_TRY(type, toWindow(operands[0]));
        return emit<LoadVectorOp>(elementsLike(type), operands[0]);
      })
      .Case([&](StoreVectorOp) -> Result {
        KERN_TRY(type, toWindow(operands[1]));
        if (type.getSpace() == Space::Constant)
          return error() << "cannot write to constant memory";
        KERN_TRY(items, itemsOf(operands[0]));
        KERN_TRY(tuple, valueAs(Abstract::ofItems(Kind::Tuple, items), elementsLike(type)));
        StoreVectorOp::create(builder, loc, tuple, operands[1].value);
        return none;
      })
      .Case([&](CopyAsyncOp) -> Result {
        KERN_TRY(source, toWindow(operands[0]));
        KERN_TRY(target, toWindow(operands[1]));
        if (source.getSpace() != Space::Global || target.getSpace() != Space::Shared ||
            elementsLike(source) != elementsLike(target))
          return error() << "an asynchronous copy goes from global to shared memory of the same element type, but this "
                         << "one goes from " << operands[0].describe() << " to " << operands[1].describe();
        CopyAsyncOp::create(builder, loc, operands[0].value, operands[1].value);
        return none;
      })
      .Case([&](PrefetchOp) -> Result {
        if (failed(toView(operands[0])))
          return failure();
        KERN_TRY(indices, positions(operands[0], spreadTuples(operands.drop_front())));
        PrefetchOp::create(builder, loc, operands[0].value, indices);
        return none;
      });
}

} // namespace kern
