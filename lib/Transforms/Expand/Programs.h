// The part of --kern-expand-algorithms that works on programs.
#pragma once

#include "../Specialize/Specializer.h"

namespace kern {

/// Replaces an algorithm, whose calls are inlined, by a call of the library's code for the host. That takes scratch and
/// launches kernels, which call functions made from the op's regions.
mlir::LogicalResult expandInProgram(AlgorithmOpInterface op, Specializer &engine);

} // namespace kern
