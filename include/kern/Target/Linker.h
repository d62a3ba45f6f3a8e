// Linking CPU code within the process.
#pragma once

#include "mlir/IR/Location.h"

namespace kern {

mlir::FailureOr<std::string> linkSharedObject(mlir::Location loc, llvm::StringRef object);

} // namespace kern
