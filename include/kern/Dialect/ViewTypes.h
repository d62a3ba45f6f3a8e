// The types of views that are made from views. Each function gives null if no such view can exist.
#pragma once

#include "kern/Dialect/Types.h"

namespace kern {

ViewType subviewType(ViewType view, int64_t axis);
ViewType sliceType(ViewType view, int64_t axis, bool stepped);
ViewType windowType(ViewType view, int64_t count);
ViewType transposeType(ViewType view, llvm::ArrayRef<int64_t> order);
ViewType reshapeType(ViewType view, size_t rank);
ViewType reinterpretType(ViewType view, mlir::Type element);
ViewType fieldType(ViewType view, llvm::StringRef field);
/// The type that promises what both `a` and `b` promise.
ViewType joinViewTypes(ViewType a, ViewType b);

} // namespace kern
