// Brings upstream functions to the few forms that the Importer knows.
#pragma once

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace kern {

/// Leaves one block without calls, `affine` or branches, whose only loops are scf.for, scf.while and scf.parallel. A
/// copy becomes a parallel loop. What it calls or launches is normalized too, and noted in `done`.
mlir::LogicalResult normalizeFunction(mlir::FunctionOpInterface function,
                                      llvm::DenseMap<mlir::Operation *, bool> &done);

} // namespace kern
