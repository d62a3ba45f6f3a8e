// The artifact of the debug device, whose code is concrete kern.
#pragma once

#include "ArtifactBuilder.h"

#include "mlir/IR/BuiltinOps.h"

namespace kern {

/// Runs the stages that the debug device needs. Gives the artifact, or with `asText` only its code, as text.
mlir::FailureOr<std::string> compileForDebug(mlir::ModuleOp module, bool asText, const ArtifactExtras &extras);

} // namespace kern
