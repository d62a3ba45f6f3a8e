// The interpreter's structs that stand for small arrays, such as vectors: their types, and ops on each of their items.
#include "Interpreter.h"

using namespace mlir;

namespace kern {

/// The struct with the names of `like`, whose one field has the type `field`.
static StructType withField(StructType like, Type field) {
  return StructType::get(like.getContext(), like.getName(), like.getFieldNames(), field, {}, 0);
}

Interpreter::Result Interpreter::retype(Abstracts operands) {
  KERN_TRY(like, toType(operands[0]));
  KERN_TRY(type, toType(operands[2]));
  auto structure = dyn_cast<StructType>(like);
  if (!structure || structure.getFieldNames().size() != 1)
    return error() << "expected a struct of one field, but this is " << spell(like);
  for (const Abstract &given : to_vector(reverse(spreadTuples(operands[1])))) {
    std::optional<int64_t> extent = given.decayed().integer();
    if (!extent)
      return error() << "an extent must be an integer that is known at compile time, but it is " << given.describe();
    type = ArrayType::getChecked([&] { return error(); }, builder.getContext(), *extent, type);
    if (!type)
      return failure();
  }
  return Abstract::ofKind(Kind::Type, TypeAttr::get(withField(structure, type)));
}

bool Interpreter::isElementwise(Type type) {
  ClassOp owner = engine.classOf(type);
  SmallVector<Type> fields = owner ? itemTypes(type) : SmallVector<Type>();
  return owner && owner.getElementwise() && fields.size() == 1 && isa<ArrayType>(fields.front());
}

/// Operands that are no arrays go to every item.
Interpreter::Result Interpreter::onItems(NumericOpInterface op, Abstracts operands) {
  auto isArray = [](const Abstract &operand) { return isa_and_present<ArrayType>(operand.type); };
  const Abstract *first = find_if(operands, isArray);
  if (first == operands.end()) {
    KERN_TRY(result, numeric(op, SmallVector<Abstract>(operands)));
    if (!result.is(Kind::Number))
      return error() << operatorSign(op->getName().stripDialect()) << " gives " << result.describe()
                     << " for each component, so it must be applied to them one by one";
    return convert(result, result.type);
  }
  SmallVector<Value> items;
  for (unsigned position = 0; position < cast<ArrayType>(first->type).getSize(); ++position) {
    auto parts = map_to_vector(operands, [&](const Abstract &x) { return isArray(x) ? emit<GetOp>(x, position) : x; });
    KERN_TRY(item, onItems(op, parts));
    items.push_back(materialize(item));
  }
  return emit<MakeOp>(ArrayType::get(builder.getContext(), std::ssize(items), items.front().getType()), items);
}

static SmallVector<int64_t> extentsOf(Type type) {
  SmallVector<int64_t> extents;
  for (; auto array = dyn_cast<ArrayType>(type); type = array.getElementType())
    extents.push_back(array.getSize());
  return extents;
}

/// The arguments give the numbers row by row, in any nesting. One number is given to all.
Interpreter::Result Interpreter::fromComponents(StructType type, Abstracts arguments) {
  std::vector<Abstract> items;
  for (SmallVector<Abstract> pending(reverse(arguments)); !pending.empty();) {
    Abstract next = pending.pop_back_val();
    if (next.is(Kind::Tuple) || isElementwise(next.type) || isa_and_present<ArrayType>(next.type))
      append_range(pending, to_vector(reverse(partsOf(next))));
    else
      items.push_back(next);
  }
  SmallVector<int64_t> extents = extentsOf(type.getFieldTypes()[0]);
  int64_t count = ShapedType::getNumElements(extents);
  if (items.size() != 1 && std::ssize(items) != count)
    return error() << spell(type) << " takes " << count << " numbers, or one for all, but is given " << items.size();
  items.resize(count, Abstract(items.front()));
  for (int64_t extent : reverse(extents)) {
    std::vector<Abstract> rows;
    for (auto row = items.begin(); row != items.end(); row += extent)
      rows.push_back(Abstract::ofItems(Kind::Tuple, {row, row + extent}));
    items = std::move(rows);
  }
  return convert(Abstract::ofItems(Kind::Tuple, std::move(items)), type);
}

Interpreter::Result Interpreter::elementwise(NumericOpInterface op, Abstracts operands) {
  StructType like;
  SmallVector<Abstract> arrays;
  for (const Abstract &operand : operands) {
    if (!isElementwise(operand.type)) {
      if (!operand.decayed().is(Kind::Number))
        return Abstract();
      arrays.push_back(operand);
      continue;
    }
    auto own = cast<StructType>(operand.type);
    like = like ? like : own;
    if (own.getName() != like.getName() || extentsOf(own.getFieldTypes()[0]) != extentsOf(like.getFieldTypes()[0]))
      return error() << operatorSign(op->getName().stripDialect()) << " works by component, so it needs one shape, but "
                     << "has " << spell(like) << " and " << spell(own);
    arrays.push_back(emit<GetOp>(operand, 0U));
  }
  if (!like)
    return Abstract();
  KERN_TRY(result, onItems(op, arrays));
  return emit<MakeOp>(withField(like, result.type), ValueRange(result.value));
}

} // namespace kern
