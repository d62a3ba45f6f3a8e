// A weak float is held as f64 until it meets a type. One that was only chosen, and never computed with, can be chosen
// in that type instead, with the same result, so that the device needs no f64.
#pragma once

#include "mlir/IR/Operation.h"

namespace kern {

/// Moves each cast that narrows an f64 to where that value comes from, through selects, branches, loops and tables.
void narrowChosenFloats(mlir::Operation *function);

} // namespace kern
