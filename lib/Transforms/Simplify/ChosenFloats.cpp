#include "ChosenFloats.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

using namespace mlir;
using namespace kern;

/// The operands that `value` is chosen from.
static SmallVector<OpOperand *, 2> choicesOf(Value value) {
  if (auto choice = value.getDefiningOp<WhereOp>())
    return {&choice.getXMutable(), &choice.getYMutable()};
  return incomingOperands(value);
}

/// The values that are copies of each other along with `start`, if each ends only in casts to `type`. Otherwise none.
static SetVector<Value> findCopies(Value start, Type type) {
  SetVector<Value> copies;
  copies.insert(start);
  for (size_t next = 0; next < copies.size(); ++next) {
    Value value = copies[next];
    for (OpOperand *source : choicesOf(value)) {
      copies.insert_range(outgoingValues(*source));
      if (!choicesOf(source->get()).empty())
        copies.insert(source->get());
    }
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      SmallVector<Value, 2> targets =
          isa<WhereOp>(user) ? SmallVector<Value, 2>{user->getResult(0)} : outgoingValues(use);
      if (targets.empty() && !(isa<CastOp>(user) && user->getResult(0).getType() == type))
        return {};
      copies.insert_range(targets);
    }
  }
  return copies;
}

static void narrowTable(CastOp cast) {
  auto load = cast.getX().getDefiningOp<LoadOp>();
  auto table = load && load.getUnchecked() ? load.getView().getDefiningOp<TableOp>() : nullptr;
  if (!table)
    return;
  auto entries = map_to_vector(table.getValues().getValues<FloatAttr>(),
                               [&](FloatAttr entry) -> Attribute { return castConstant(entry, cast.getType()); });
  OpBuilder builder(load);
  Value narrow =
      TableOp::create(builder, table.getLoc(),
                      DenseElementsAttr::get(table.getValues().getShapedType().clone(cast.getType()), entries));
  cast.getXMutable().assign(LoadOp::create(builder, load.getLoc(), narrow, load.getIndices(), /*unchecked=*/true));
}

void kern::narrowChosenFloats(Operation *function) {
  SmallVector<CastOp> casts;
  function->walk([&](CastOp cast) { casts.push_back(cast); });
  while (!casts.empty()) {
    CastOp cast = casts.pop_back_val();
    Type type = cast.getType();
    if (!cast.getX().getType().isF64() || !(type.isF32() || type.isF16()))
      continue;
    if (choicesOf(cast.getX()).empty()) {
      narrowTable(cast);
      continue;
    }
    SetVector<Value> copies = findCopies(cast.getX(), type);
    for (Value copy : copies)
      copy.setType(type);
    for (Value copy : copies) {
      for (OpOperand *source : choicesOf(copy)) {
        if (source->get().getType() == type)
          continue;
        OpBuilder builder(source->getOwner());
        if (isUndefined(source->get())) {
          source->set(UndefinedOp::create(builder, cast.getLoc(), type));
          continue;
        }
        casts.push_back(CastOp::create(builder, cast.getLoc(), type, source->get()));
        source->set(casts.back());
      }
    }
  }
}
