// The compiler's diagnostics as plain data, which outlives the compilation.
#pragma once

#include "mlir/IR/Diagnostics.h"

#include <string>
#include <vector>

namespace kern {

/// kern-c/compiler.h describes the fields.
struct Finding {
  struct Place {
    std::string file;
    unsigned line = 0;
    unsigned column = 0;
  };
  struct Frame {
    std::string function;
    Place place;
    std::vector<std::string> parameterNames;
    std::vector<std::string> parameterTypes;
    size_t omitted = 0;
  };

  mlir::DiagnosticSeverity severity = mlir::DiagnosticSeverity::Error;
  std::string message;
  Place place;
  std::vector<Frame> frames;
};

/// Appends the diagnostic, and those of its notes that are not its call chain.
void appendFindings(mlir::Diagnostic &diagnostic, std::vector<Finding> &findings);

} // namespace kern
