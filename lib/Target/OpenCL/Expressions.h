// arith and math as expressions of OpenCL C.
#pragma once

#include "Prelude.h"

namespace kern::opencl {

/// The variable or literal that stands for each value. It has exactly the value's type, and needs no parentheses.
using Names = llvm::DenseMap<mlir::Value, std::string>;

/// An integer or a float, exactly.
std::string spellLiteral(Prelude &prelude, mlir::TypedAttr value);

/// The integer as a signed one, of 32 bits at least. True is -1.
std::string spellSigned(const Names &names, mlir::Value value);

/// Whether it is a product that is only ever written as part of a sum.
bool isPartOfSums(mlir::Operation *op);

/// An expression to assign to a variable of the result's type, or nothing if the op is not known. Earlier results of
/// the op have names.
std::string spellExpression(Prelude &prelude, const Names &names, mlir::OpResult result);

} // namespace kern::opencl
