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

std::vector<Abstract> Interpreter::partsOf(const Abstract &aggregate) {
  std::vector<Abstract> parts = aggregate.items();
  for (unsigned position : llvm::seq<unsigned>(aggregate.type ? itemTypes(aggregate.type).size() : 0))
    parts.push_back(emit<GetOp>(aggregate, position));
  return parts;
}

FailureOr<std::vector<Abstract>> Interpreter::itemsOf(const Abstract &aggregate) {
  KERN_TRY(source, asItems(aggregate));
  if (source.is(Kind::Tuple) || isa_and_present<ArrayType>(source.type))
    return partsOf(source);
  if (!source.viewType() && !source.is(Kind::Range) && !findOperator(source, "len"))
    return error() << "cannot unpack " << source.describe() << ", which has no items";
  KERN_TRY(size, length(source));
  int64_t count = size.integer().value_or(INT64_MAX);
  if (count > kMaxLeaves)
    return error() << "the length of " << source.describe() << " must be known at compile time, and at most "
                   << kMaxLeaves << "; write out its items";
  std::vector<Abstract> items;
  for (int64_t position = 0; position < count; ++position) {
    KERN_TRY(item, subscript(source, index(position)));
    items.push_back(item);
  }
  return items;
}

LogicalResult Interpreter::unpack(UnpackOp op) {
  KERN_TRY(source, asItems(operand(op.getAggregate())));
  if (source.viewType() && source.viewType().getRank() > 0 && !extent(source, 0).constant) {
    require(emit<CmpOp>(Predicate::Eq, extent(source, 0), index(op.getNumResults())),
            "cannot unpack {} values into " + std::to_string(op.getNumResults()), extent(source, 0), /*bounds=*/true);
    for (OpResult result : op.getResults()) {
      KERN_TRY(item, subscript(source, index(result.getResultNumber())));
      define(result, item);
    }
    return success();
  }
  KERN_TRY(items, itemsOf(source));
  if (items.size() != op.getNumResults())
    return error() << "cannot unpack " << counted(items.size(), "value") << " into " << op.getNumResults();
  for (auto [result, item] : zip_equal(op.getResults(), items))
    define(result, item);
  return success();
}

Interpreter::Result Interpreter::length(const Abstract &given) {
  if (findOperator(given, "len")) {
    KERN_TRY(count, asNumber(given, {"len"}));
    return toIndex(count, "a length");
  }
  KERN_TRY(abstract, asItems(given));
  if (abstract.decayed().is(Kind::String))
    return index(llvm::count_if(abstract.decayed().show(), [](char byte) { return (byte & 0xC0) != 0x80; }));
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

static std::string describeKey(Attribute key) {
  auto name = dyn_cast<StringAttr>(key);
  return name ? "attribute " + quote(name) : "item " + std::to_string(cast<IntegerAttr>(key).getInt());
}

/// The end of a message about an attribute that is not there.
static std::string listFields(const Abstract &aggregate) {
  if (aggregate.viewType())
    return "; a view has shape, ndim, size, itemsize, dtype and T";
  auto structure = dyn_cast_if_present<StructType>(aggregate.type);
  if (!structure)
    return "";
  return "; its fields are " + llvm::join(map_range(structure.getFieldNames(), std::mem_fn(&StringAttr::strref)), ", ");
}

Interpreter::Result Interpreter::get(const Abstract &aggregate, Attribute key) {
  auto name = dyn_cast<StringAttr>(key);
  if (!name && aggregate.is(Kind::Tuple))
    return pick(aggregate.items(), index(cast<IntegerAttr>(key).getInt()));
  if (std::optional<unsigned> position = aggregate.type ? findItem(aggregate.type, key) : std::nullopt)
    return emit<GetOp>(aggregate, *position);
  if (std::optional<unsigned> position = aggregate.findField(key))
    return aggregate.items()[*position];
  KERN_TRY(attribute, name ? classAttribute(aggregate, name) : Abstract());
  if (!attribute.is(Kind::Dead))
    return attribute;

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
  if (name && name == "itemsize") {
    Type type = aggregate.is(Kind::Type) ? cast<TypeAttr>(aggregate.constant).getValue() : aggregate.type;
    type = aggregate.viewType() ? elementLike(type) : type;
    if (type && isStorable(type))
      return index(sizeOf(type));
  }
  if (aggregate.is(Kind::Number) && name && name == "dtype")
    return Abstract::ofKind(Kind::Type, TypeAttr::get(aggregate.type));
  if (aggregate.is(Kind::Unusable))
    return error() << cast<StringAttr>(aggregate.constant).getValue();
  return error() << aggregate.describe() << " has no " << describeKey(key) << listFields(aggregate);
}

Interpreter::Result Interpreter::set(const Abstract &aggregate, Attribute key, const Abstract &value) {
  auto number = dyn_cast<IntegerAttr>(key);
  std::optional<uint64_t> item = number ? number.getValue().getLimitedValue() : aggregate.findField(key);
  std::vector<Abstract> items = aggregate.items();
  if (item && *item < items.size() && (aggregate.is(Kind::Tuple) || (!number && !aggregate.isMember()))) {
    items[*item] = value;
    KERN_TRY(checked, bundle(aggregate.kind, items));
    return aggregate.withItems(checked.items());
  }
  if (!number && aggregate.is(Kind::Record) && !aggregate.isMember()) {
    SmallVector<Attribute> names(cast<ArrayAttr>(aggregate.constant).getValue());
    names.push_back(key);
    items.push_back(value);
    return makeRecord(aggregate.owner, builder.getArrayAttr(names), items);
  }
  std::optional<unsigned> position = aggregate.type ? findItem(aggregate.type, key) : std::nullopt;
  if (!position)
    return error() << "cannot assign to the " << describeKey(key) << " of " << aggregate.describe()
                   << listFields(aggregate);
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
    return error()
           << "the index must be known at compile time, because the items do not have a common type; unroll the loop";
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
    return error() << "the view has " << counted(view.viewType().getRank(), "axis", "axes") << ", but is given "
                   << counted(keys.size(), "index", "indices");
  SmallVector<Value> indices;
  for (auto [axis, key] : enumerate(keys)) {
    KERN_TRY(at, position(key, key.fromEnd ? extent(view, static_cast<int64_t>(axis)) : Abstract()));
    indices.push_back(materialize(at));
  }
  return indices;
}

Interpreter::Result Interpreter::subscript(const Abstract &base, Abstracts given) {
  if (StringAttr method = findOperator(base, "load"))
    return callMethod(method, {base, given.size() == 1 ? given[0] : Abstract::ofItems(Kind::Tuple, given)});
  SmallVector<Abstract> keys = spreadTuples(given);
  ViewType view = base.viewType();
  if (keys.size() == 1 && keys[0].decayed().is(Kind::String)) {
    auto name = cast<StringAttr>(keys[0].decayed().constant);
    return view ? field(base, name) : get(base, name);
  }
  if (findOperator(base, "items")) {
    KERN_TRY(items, asItems(base));
    if (!findOperator(items, "items"))
      return subscript(items, given);
  }
  if (base.is(Kind::Range) && keys.size() == 1) {
    Abstract count = tripCount(base);
    KERN_TRY(at, position(keys[0], count));
    require(emit<AndOp>(emit<CmpOp>(Predicate::Ge, at, index(0)), emit<CmpOp>(Predicate::Lt, at, count)),
            "index {} is out of bounds for length {}", {at, count}, /*bounds=*/true);
    return emit<AddOp>(base.items()[0], emit<MulOp>(at, base.items()[2]));
  }
  if (view && keys.size() >= view.getRank()) {
    KERN_TRY(indices, positions(base, keys));
    return emit<LoadOp>(base, indices, engine.isLibrary);
  }
  if (!view && !base.is(Kind::Tuple) && !isa_and_present<ArrayType>(base.type))
    return error() << base.describe() << " cannot be indexed";
  if (base.is(Kind::Tuple) && keys.size() != 1)
    return error() << "a tuple takes one index, but is given " << keys.size();
  if (keys.empty())
    return base;

  Result part = failure();
  if (view)
    part = subview(base, keys[0], 0);
  else
    part = pick(partsOf(base), keys[0]);
  return failed(part) || keys.size() == 1 ? part : subscript(*part, Abstracts(keys).drop_front());
}

LogicalResult Interpreter::store(const Abstract &view, Abstracts keys, const Abstract &value, bool streaming) {
  KERN_TRY(type, toView(view));
  if (type.getSpace() == Space::Constant)
    return error() << "cannot write to constant memory";
  KERN_TRY(indices, positions(view, spreadTuples(keys)));
  KERN_TRY(element, valueAs(value, type.getElementType()));
  StoreOp::create(builder, loc, element, view.value, indices, engine.isLibrary, streaming);
  return success();
}

/// The path narrows the view down to the one part that is stored.
LogicalResult Interpreter::updateMemory(Abstract view, Abstracts path, const Abstract &value) {
  for (auto [step, part] : enumerate(path)) {
    ViewType type = view.viewType();
    bool isWhole = part.is(Kind::Tuple) && part.items().empty();
    if (type.getRank() == 0 && !isWhole && handlesKey(Abstract::ofType(type.getElementType()), part))
      return updateThroughClass(Abstract::ofItems(Kind::Place, {view}), path.drop_front(step), value);
    if (step + 1 == path.size() && !part.is(Kind::String) && spreadTuples(part).size() >= type.getRank())
      return store(view, part, value);
    for (const Abstract &single : spreadTuples(part)) {
      auto name = dyn_cast_if_present<StringAttr>(single.is(Kind::String) ? single.constant : nullptr);
      if (name && name == "T" && !fieldType(view.viewType(), name)) {
        view = *transpose(view, nullptr);
        continue;
      }
      KERN_TRY(next, name ? field(view, name) : subview(view, single, 0));
      view = next;
    }
  }
  return storeAll(view, value);
}

Interpreter::Result Interpreter::updateField(const Abstract &base, Abstracts path, const Abstract &value) {
  Attribute name = path.front().constant;
  if (path.size() > 1) {
    KERN_TRY(old, get(base, name));
    KERN_TRY(updated, update(old, path.drop_front(), value));
    return updated == old ? base : set(base, name, updated);
  }
  if (ClassOp owner = classOf(base); owner && (owner.getFrozen() || owner.getTuple() || owner.getEnumeration()))
    return error() << "the fields of " << base.describe() << " cannot be assigned; make a new one instead";
  return set(base, name, base.is(Kind::Record) ? asStored(value) : value);
}

Interpreter::Result Interpreter::update(const Abstract &base, Abstracts path, const Abstract &value) {
  if (path.empty())
    return value;
  const Abstract &key = path.front();
  if (base.is(Kind::Unusable))
    return error() << cast<StringAttr>(base.constant).getValue();
  if (base.viewType())
    return failed(updateMemory(base, path, value)) ? Result(failure()) : base;
  if (handlesKey(base, key))
    return inScratch(base, [&](const Abstract &place) { return updateThroughClass(place, path, value); });
  if (key.is(Kind::String))
    return updateField(base, path, value);
  if (!base.is(Kind::Tuple) && !isa_and_present<ArrayType>(base.type))
    return error() << "cannot assign to an item of " << base.describe();
  if (key.is(Kind::Tuple)) {
    SmallVector<Abstract> spread(key.items());
    append_range(spread, path.drop_front());
    return update(base, spread, value);
  }
  std::vector<Abstract> items = partsOf(base);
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

/// Stores a number or struct in a view of no axes, or the items of an array or tuple in a view of that length.
LogicalResult Interpreter::storeAll(const Abstract &view, const Abstract &value) {
  if (view.viewType().getRank() == 0)
    return store(view, {}, value);
  bool hasItems = value.is(Kind::Tuple) || isa_and_present<ArrayType>(value.type);
  std::vector<Abstract> items = hasItems ? partsOf(value) : std::vector<Abstract>();
  Abstract fits = emit<CmpOp>(Predicate::Eq, extent(view, 0), index(std::ssize(items)));
  if (!hasItems || fits.integer() == 0)
    return error() << "cannot assign " << value.describe() << " to " << view.describe()
                   << "; give an index for each axis, or a tuple with an item for each element";
  require(fits, "cannot assign " + counted(items.size(), "value") + " to a length of {}", extent(view, 0),
          /*bounds=*/true);
  for (auto [number, item] : enumerate(items)) {
    KERN_TRY(part, subview(view, index(static_cast<int64_t>(number)), 0));
    if (failed(storeAll(part, item)))
      return failure();
  }
  return success();
}

} // namespace kern
