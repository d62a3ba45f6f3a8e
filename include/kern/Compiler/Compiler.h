// Source and options in; code and diagnostics out.
#pragma once

#include "kern/Compiler/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace kern {

/// kern-c/compiler.h describes each of these.
struct CompileOptions {
  std::string target;
  std::string emit = "artifact";
  std::string stage = "generic";
  std::string kernel;
  std::string program;
  unsigned rank = 0; ///< If it is not given.
  std::vector<std::string> arguments;
  std::optional<bool> fastMath;
  std::optional<bool> checks;
  std::vector<int64_t> groupShape;
  bool deferGeneral = false;
  std::string note;
  /// The name and the text of each.
  std::vector<std::pair<std::string, std::string>> libraries;

  /// Sets the option of the C API that is called `name`. False if there is none, or if it cannot have this value.
  bool set(llvm::StringRef name, llvm::StringRef value);
};

/// Gives nothing on an error. Errors and warnings go to `diagnostics` as text, and to `findings` if it is given.
std::optional<std::string> compile(llvm::StringRef source, llvm::StringRef name, const CompileOptions &options,
                                   llvm::raw_ostream &diagnostics, std::vector<Finding> *findings = nullptr);

/// The same for a module of the caller's, which is used up. Diagnostics go to its context.
std::optional<std::string> compile(mlir::ModuleOp module, const CompileOptions &options);

/// C source that holds the artifact, and has a typed function to launch each entry. Their names start with `prefix`.
std::optional<std::string> writeHeader(llvm::StringRef artifact, llvm::StringRef prefix, std::string &error);

/// The source as MLIR's parser needs it. Null, with an error in `diagnostics`, if the parser must not be given it.
std::unique_ptr<llvm::MemoryBuffer> prepareSource(llvm::StringRef source, llvm::StringRef name,
                                                  llvm::raw_ostream &diagnostics);

/// If `output` is bytecode, gives it the checksum that prepareSource tests.
void sealBytecode(std::string &output);

/// Runs `work` on a stack that holds the deepest recursion that the compiler's limits allow. fork waits for it. False
/// if the system refuses a thread for it.
bool runOnLargeStack(llvm::function_ref<void()> work);
inline constexpr llvm::StringLiteral kNoThread = "the system cannot start the thread that the compiler needs";

} // namespace kern
