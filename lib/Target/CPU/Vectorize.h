// --kern-vectorize: the loops of a CPU kernel over its box, with a gang of threads in each iteration.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kern {

mlir::LogicalResult vectorize(mlir::ModuleOp module);

} // namespace kern
