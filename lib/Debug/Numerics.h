// The numeric ops of NumericOps.td, as functions on registers.
#pragma once

#include "Bytecode.h"

namespace kern::debug {

Width widthOf(mlir::Type scalar);

/// The op of this mnemonic on integers. The function takes their width in bits as z, and the caller wraps its result.
/// There are also `div` and `ceildiv`, which round toward zero and up. Null for another name.
Function findIntegerFunction(llvm::StringRef name, bool isSigned);

/// The op of this mnemonic on floats, or the comparison `eq`, `lt` or `le`. `frexp` and `modf` give their first item,
/// and `frexp.1` and `modf.1` their second. Null for another name.
Function findFloatFunction(llvm::StringRef name, mlir::Type type);

/// The kern.cast from a float, or from an integer that is extended to 64 bits, to a float.
Function findCastToFloat(mlir::Type from, bool isSigned, mlir::Type to);

/// The kern.cast from a float to an integer, whose width in bits the function takes as y.
Function findCastToInteger(mlir::Type from, bool isSigned);

} // namespace kern::debug
