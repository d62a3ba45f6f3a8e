// Deletes what nothing with an effect depends on.
#pragma once

#include "mlir/IR/Operation.h"

namespace kern {

/// Unlike deleting unused ops one by one, this also finds values that only go round a loop.
void eraseDeadCode(mlir::Operation *function);

} // namespace kern
