// The short names of types, for messages that reach the user of a front end.
#include "kern/Dialect/Ops.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

std::string kern::spell(Type type) {
  if (isBool(type))
    return "bool";
  if (isInteger(type))
    return (type.isSignedInteger() ? "i" : "u") + std::to_string(type.getIntOrFloatBitWidth());
  if (isa<WeakType>(type))
    return "float";
  if (auto array = dyn_cast<ArrayType>(type))
    return llvm::formatv("Array[{0}, {1}]", spell(array.getElementType()), array.getSize());
  if (auto view = dyn_cast<ViewType>(type))
    return llvm::formatv("View[{0}, {1} {2}{3}]", spell(view.getElementType()), view.getRank(),
                         view.getRank() == 1 ? "axis" : "axes",
                         view.getSpace() == Space::Global ? "" : ", " + stringifySpace(view.getSpace()).str());
  auto record = dyn_cast<StructType>(type);
  if (record && !sourceName(record.getName()).empty())
    return sourceName(record.getName()).str();
  if (!isAggregate(type))
    return llvm::formatv("{0}", type);

  constexpr size_t kShown = 6;
  SmallVector<Type> items = itemTypes(type);
  SmallVector<std::string> shown;
  for (auto [position, item] : enumerate(ArrayRef(items).take_front(kShown)))
    shown.push_back((record ? record.getFieldNames()[position].str() + ": " : "") + spell(item));
  return (record ? "struct(" : "(") + llvm::join(shown, ", ") + (items.size() > kShown ? ", ...)" : ")");
}
