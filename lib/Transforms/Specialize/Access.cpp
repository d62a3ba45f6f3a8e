// The interpreter's subscripts and fields, for reading and for writing.
#include "Interpreter.h"

#include "kern/Dialect/ViewTypes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kern {

SmallVector<Abstract> spreadTuples(ArrayRef<Abstract> keys) {
  SmallVector<Abstract> spread;
  for (const Abstract &key : keys)
    append_range(spread, key.is(Abstract::Kind::Tuple) ? key.items() : ArrayRef(key));
  return spread;
}

FailureOr<std::vector<Abstract>> Interpreter::itemsOf(const Abstract &aggregate) {
  if (aggregate.is(Kind::Tuple))
    return aggregate.items().vec();
  auto array = dyn_cast_if_present<ArrayType>(aggregate.type);
  if (!array)
    return error() << "expected a tuple or an array, but this is " << aggregate.describe();
  std::vector<Abstract> items;
  items.reserve(array.getSize());
  for (unsigned position = 0; position < array.getSize(); ++position)
    items.push_back(emit<GetOp>(aggregate, position));
  return items;
}

Interpreter::Result Interpreter::length(const Abstract &abstract) {
  if (abstract.is(Kind::Range))
    return tripCount(abstract);
  if (abstract.is(Kind::Tuple))
    return index(std::ssize(abstract.items()));
  if (auto array = dyn_cast_if_present<ArrayType>(abstract.type))
    return index(array.getSize());
  if (!abstract.viewType() || abstract.viewType().getRank() == 0)
    return error() << abstract.describe() << " has no length";
  return extent(abstract, 0);
}

Interpreter::Result Interpreter::get(const Abstract &aggregate, Attribute key) {
  auto name = dyn_cast<StringAttr>(key);
  if (!name && aggregate.is(Kind::Tuple))
    return pick(aggregate.items(), index(cast<IntegerAttr>(key).getInt()));
  if (std::optional<unsigned> position = aggregate.type ? findItem(aggregate.type, key) : std::nullopt)
    return emit<GetOp>(aggregate, *position);

  if (ViewType view = aggregate.viewType(); view && name) {
    if (name == "ndim")
      return index(view.getRank());
    if (name == "size")
      return size(aggregate);
    if (name == "T")
      return transpose(aggregate, nullptr);
    if (name == "dtype")
      return Abstract::ofKind(Kind::Type, TypeAttr::get(view.getElementType()));
    if (name == "shape") {
      std::vector<Abstract> extents;
      extents.reserve(view.getRank());
      for (unsigned axis = 0; axis < view.getRank(); ++axis)
        extents.push_back(extent(aggregate, axis));
      return Abstract::ofItems(Kind::Tuple, std::move(extents));
    }
  }
  if (aggregate.is(Kind::Number) && name && name == "dtype")
    return Abstract::ofKind(Kind::Type, TypeAttr::get(aggregate.type));
  return error() << aggregate.describe() << " has no " << (name ? "field " : "item ") << key;
}

Interpreter::Result Interpreter::set(const Abstract &aggregate, Attribute key, const Abstract &value) {
  if (auto number = dyn_cast<IntegerAttr>(key);
      number && number.getValue().ult(aggregate.items().size()) && aggregate.is(Kind::Tuple)) {
    std::vector<Abstract> items = aggregate.items();
    items[number.getInt()] = value;
    return Abstract::ofItems(Kind::Tuple, std::move(items));
  }
  std::optional<unsigned> position = aggregate.type ? findItem(aggregate.type, key) : std::nullopt;
  if (!position)
    return error() << "cannot assign to " << key << " of " << aggregate.describe();
  KERN_TRY(converted, valueAs(value, itemTypes(aggregate.type)[*position]));
  return emit<SetOp>(converted, aggregate, key);
}

/// The key as an si64 that counts from the start.
Interpreter::Result Interpreter::position(const Abstract &key, const Abstract &extent) {
  KERN_TRY(converted, toIndex(key, "an index"));
  return key.fromEnd ? emit<AddOp>(extent, converted) : converted;
}

/// A position among `count` items, with its bounds check.
Interpreter::Result Interpreter::checkedPosition(const Abstract &key, size_t count) {
  Abstract extent = index(static_cast<int64_t>(count));
  KERN_TRY(at, position(key, extent));
  Type magnitude = builder.getIntegerType(64, /*isSigned=*/false);
  Abstract inside = emit<CmpOp>(Predicate::Lt, emit<CastOp>(magnitude, at), emit<CastOp>(magnitude, extent));
  // Under a run-time guard, a constant that is out of bounds may never be used.
  bool isGuarded = isa<scf::IfOp>(builder.getInsertionBlock()->getParentOp());
  if (count == 0 || (inside.integer() == 0 && !isGuarded))
    return error() << "index " << key.integer().value_or(0) << " is out of bounds for length " << count;
  require(inside, "index {} is out of bounds for length {}", {at, extent}, /*bounds=*/true);
  return inside.integer() == 0 ? index(0) : at;
}

Interpreter::Result Interpreter::pick(Abstracts items, const Abstract &key) {
  KERN_TRY(at, checkedPosition(key, items.size()));
  if (std::optional<int64_t> known = at.integer())
    return items[*known];

  // A few items are cheaper to choose from than to look up, most of all in the lanes of a vector.
  constexpr size_t kFewItems = 4;
  Abstract shape;
  for (const Abstract &item : items)
    shape = join(shape, item);
  if (items.size() > kFewItems && shape.isHole() &&
      all_of(items, [](const Abstract &item) { return item.is(Kind::Number) && item.constant; })) {
    SmallVector<Attribute> entries;
    for (const Abstract &item : items) {
      KERN_TRY(entry, convert(item, shape.type));
      entries.push_back(entry.constant);
    }
    auto table = DenseElementsAttr::get(RankedTensorType::get(std::ssize(entries), shape.type), entries);
    Abstract entry = emit<LoadOp>(TableOp::create(builder, loc, table).getResult(), ValueRange(at.value), true);
    entry.weak = shape.weak;
    return entry;
  }

  // Each item converts straight to the common type, so that none is rounded twice.
  if (shape.is(Kind::Conflict))
    return error() << "the index must be known at compile time, because the items do not have a common type";
  SmallVector<Value> chosen;
  for (auto [number, item] : enumerate(items)) {
    SmallVector<Value> own;
    if (failed(appendValues(shape, item, own)))
      return failure();
    Value here = emit<CmpOp>(Predicate::Eq, at, index(static_cast<int64_t>(number))).value;
    for (auto [value, earlier] : zip(own, chosen))
      value = WhereOp::create(builder, loc, here, value, earlier);
    chosen = own;
  }
  ValueRange range = chosen;
  return fillHoles(shape, range);
}

/// The indices of one element of `view`.
FailureOr<SmallVector<Value>> Interpreter::positions(const Abstract &view, Abstracts keys) {
  if (keys.size() != view.viewType().getRank())
    return error() << "the view has " << view.viewType().getRank() << " axes, but " << keys.size()
                   << " indices are given";
  SmallVector<Value> indices;
  for (auto [axis, key] : enumerate(keys)) {
    KERN_TRY(at, position(key, key.fromEnd ? extent(view, static_cast<int64_t>(axis)) : Abstract()));
    indices.push_back(materialize(at));
  }
  return indices;
}

Interpreter::Result Interpreter::subscript(const Abstract &base, Abstracts given) {
  SmallVector<Abstract> keys = spreadTuples(given);
  ViewType view = base.viewType();
  if (keys.size() == 1 && keys[0].is(Kind::String))
    return view ? field(base, cast<StringAttr>(keys[0].constant)) : get(base, keys[0].constant);
  if (view && keys.size() >= view.getRank()) {
    KERN_TRY(indices, positions(base, keys));
    return emit<LoadOp>(base, indices, engine.isLibrary);
  }
  if (!view && !base.is(Kind::Tuple) && !isa_and_present<ArrayType>(base.type))
    return error() << base.describe() << " cannot be indexed";
  if (base.is(Kind::Tuple) && keys.size() != 1)
    return error() << "a tuple takes one index, but " << keys.size() << " are given";
  if (keys.empty())
    return base;

  Result part = failure();
  if (view)
    part = subview(base, keys[0], 0);
  else if (auto items = itemsOf(base); succeeded(items))
    part = pick(*items, keys[0]);
  return failed(part) || keys.size() == 1 ? part : subscript(*part, Abstracts(keys).drop_front());
}

LogicalResult Interpreter::store(const Abstract &view, Abstracts keys, const Abstract &value) {
  KERN_TRY(type, toView(view));
  if (type.getSpace() == Space::Constant)
    return error() << "cannot write to constant memory";
  KERN_TRY(indices, positions(view, spreadTuples(keys)));
  KERN_TRY(element, valueAs(value, type.getElementType()));
  StoreOp::create(builder, loc, element, view.value, indices, engine.isLibrary);
  return success();
}

Interpreter::Result Interpreter::update(const Abstract &base, Abstracts path, const Abstract &value) {
  if (path.empty())
    return value;
  const Abstract &key = path.front();

  // In memory, the path narrows the view down to the one part that is stored.
  if (base.viewType()) {
    Abstract place = base;
    for (auto [step, part] : enumerate(path)) {
      if (step + 1 == path.size() && !part.is(Kind::String))
        return failed(store(place, part, value)) ? Result(failure()) : base;
      for (const Abstract &single : spreadTuples(part)) {
        auto name = dyn_cast_if_present<StringAttr>(single.is(Kind::String) ? single.constant : nullptr);
        if (name && name == "T" && !fieldType(place.viewType(), name)) {
          place = *transpose(place, nullptr);
          continue;
        }
        KERN_TRY(next, name ? field(place, name) : subview(place, single, 0));
        place = next;
      }
    }
    return failed(storeAll(place, value)) ? Result(failure()) : base;
  }

  if (key.is(Kind::String)) {
    KERN_TRY(old, get(base, key.constant));
    KERN_TRY(updated, update(old, path.drop_front(), value));
    return updated == old ? base : set(base, key.constant, updated);
  }
  if (key.is(Kind::Tuple)) {
    SmallVector<Abstract> spread(key.items());
    append_range(spread, path.drop_front());
    return update(base, spread, value);
  }
  KERN_TRY(items, itemsOf(base));
  if (base.is(Kind::Tuple) && path.size() == 1)
    return error() << "the items of a tuple cannot be assigned; use a local array";
  KERN_TRY(at, checkedPosition(key, items.size()));
  KERN_TRY(old, pick(items, at));
  KERN_TRY(updated, update(old, path.drop_front(), value));
  if (updated == old)
    return base;
  Abstract result = base;
  for (auto [number, item] : enumerate(items)) {
    Abstract here = emit<CmpOp>(Predicate::Eq, at, index(static_cast<int64_t>(number)));
    if (here.integer() == 0)
      continue;
    KERN_TRY(converted, base.is(Kind::Tuple) ? updated : convert(updated, item.type));
    KERN_TRY(chosen, choose(here, converted, item));
    KERN_TRY(next, set(result, builder.getI64IntegerAttr(static_cast<int64_t>(number)), chosen));
    result = next;
  }
  return result;
}

/// Stores a number or struct in a view of no axes, or the items of an array or tuple in the view of an array field.
LogicalResult Interpreter::storeAll(const Abstract &view, const Abstract &value) {
  if (view.viewType().getRank() == 0)
    return store(view, {}, value);
  KERN_TRY(items, itemsOf(value));
  if (extent(view, 0).integer() != std::ssize(items))
    return error() << "cannot assign " << value.describe() << " to " << view.describe();
  for (auto [number, item] : enumerate(items)) {
    KERN_TRY(part, subview(view, index(static_cast<int64_t>(number)), 0));
    if (failed(storeAll(part, item)))
      return failure();
  }
  return success();
}

} // namespace kern
