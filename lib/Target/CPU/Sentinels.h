#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

/// A search often has a branch whose other side gives a constant for "none", and then tests the result. Where that
/// constant decides the test, this moves the test into the side that does the work, with the choices that it makes. A
/// gang in which no lane takes that side then skips them too. It may replace `branch`.
void sinkTestsOfSentinel(mlir::scf::IfOp branch);

} // namespace kern
