// Verifiers of classes and records.
#include "kern/Dialect/Ops.h"

using namespace mlir;
using namespace kern;

static LogicalResult verifyDistinct(Operation *op, ArrayAttr fields) {
  DenseSet<Attribute> seen;
  for (Attribute field : fields)
    if (!seen.insert(field).second)
      return op->emitOpError() << "has two fields named " << field;
  return success();
}

LogicalResult ClassOp::verify() {
  if (getTuple() && getEnumeration())
    return emitOpError("cannot be both a tuple and an enumeration");
  return failure((getFields() && failed(verifyDistinct(*this, getFieldsAttr()))) ||
                 failed(kern::detail::verifyOptions(*this)));
}

LogicalResult ClassOp::verifySymbolUses(SymbolTableCollection &symbols) {
  SmallVector<NamedAttribute> entries;
  for (auto table : {getMethods(), getGetters(), getSetters(), getMembers(), getDefaults()})
    if (table)
      append_range(entries, *table);
  if (getConstructor())
    entries.emplace_back(getConstructorAttrName(), getConstructorAttr());
  for (NamedAttribute entry : entries) {
    auto name = dyn_cast<FlatSymbolRefAttr>(entry.getValue());
    if (!name || !symbols.lookupNearestSymbolFrom<FuncOp>((*this)->getParentOp(), name))
      return emitOpError() << "has " << entry.getValue() << " for " << entry.getName() << ", which is no kern.func";
  }
  return success();
}

LogicalResult RecordOp::verify() {
  if (getFields().size() != getValues().size())
    return emitOpError() << "has " << getFields().size() << " fields, but " << getValues().size() << " values";
  return verifyDistinct(*this, getFields());
}

LogicalResult RecordOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom<ClassOp>(*this, getOwnerAttr()))
    return emitError() << "there is no kern.class " << getOwnerAttr();
  return success();
}
