#pragma once

#include "kern/Dialect/Types.h"

namespace kern {

/// Visits each number of a storable type, with its offset in bytes.
inline void forEachLeaf(mlir::Type type, int64_t offset, llvm::function_ref<void(mlir::Type, int64_t)> visit) {
  if (isScalar(type))
    return visit(type, offset);
  auto record = llvm::dyn_cast<StructType>(type);
  for (auto [position, item] : llvm::enumerate(itemTypes(type)))
    forEachLeaf(item, offset + (record ? record.getOffset(position) : static_cast<int64_t>(position) * sizeOf(item)),
                visit);
}

} // namespace kern
