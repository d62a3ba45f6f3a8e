// The calls that lead to a fault, as data that travels with its diagnostic.
#pragma once

#include "mlir/IR/Diagnostics.h"

#include <string>
#include <vector>

namespace kern {

struct CallFrame {
  /// Empty if it is not known.
  std::string function;
  /// Within the function: the next call, or the fault.
  mlir::Location place;
  std::vector<std::string> parameterNames;
  std::vector<std::string> parameterTypes;
  /// The calls that are left out between this one and the next.
  size_t omitted = 0;
};

/// Outermost first.
using CallChain = std::vector<CallFrame>;

void attachCallChain(mlir::Diagnostic &diagnostic, const CallChain &chain);

/// The chain that was attached, whose frames the diagnostic's notes repeat. Empty if there is none.
CallChain attachedCallChain(mlir::Diagnostic &diagnostic);

} // namespace kern
