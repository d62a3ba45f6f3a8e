// The entries of the library that a pass has asked for, parsed on demand.
#pragma once

#include "kern/Dialect/Ops.h"

namespace kern {

class LibraryCache {
public:
  explicit LibraryCache(mlir::MLIRContext *context) : context(context) {}

  /// The ops of an entry: none if there is no such entry, or if it has an error, which is reported.
  mlir::Block &find(llvm::StringRef name);
  /// Null if there is none.
  FuncOp findFunction(llvm::StringRef name);

  bool broken = false;

private:
  mlir::MLIRContext *context;
  llvm::StringMap<std::unique_ptr<mlir::Block>> entries;
};

} // namespace kern
