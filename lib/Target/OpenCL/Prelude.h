// What OpenCL C source declares before its functions. Each thing is declared only once it has been asked for.
#pragma once

#include "kern/Dialect/Ops.h"

#include "llvm/ADT/SetVector.h"

#include <set>

namespace kern::opencl {

/// "uint" or "int" for 32 bits.
std::string integerName(unsigned width, bool isSigned = false);

/// "__global"
llvm::StringRef spaceName(Space space);

class Prelude {
public:
  /// Integers are unsigned, so that they wrap, and a root points to bytes.
  std::string typeName(mlir::Type type);
  /// The number of `type` at `address`, as an lvalue that may alias one of any other type.
  std::string access(mlir::Type type, llvm::StringRef qualifiers, llvm::StringRef address, uint64_t alignment);
  /// The address of the first of these values in constant memory.
  std::string table(mlir::DenseElementsAttr values);
  /// A function for `a * b + c` that may round once or twice.
  std::string multiplyAdd(mlir::Type type);
  /// A statement that orders the thread's accesses for a scope.
  std::string fence(Scope scope);
  /// An expression that gives the old value. `pointer` is to a volatile integer of the op's width.
  std::string atomic(MemAtomicOp op, llvm::StringRef pointer, llvm::ArrayRef<std::string> values);

  void print(llvm::raw_ostream &out) const;

private:
  void printTables(llvm::raw_ostream &out) const;

  std::set<llvm::StringRef> extensions;
  std::set<std::string> types;
  std::set<std::string> helpers;
  llvm::SetVector<mlir::Attribute> tables;
};

} // namespace kern::opencl
