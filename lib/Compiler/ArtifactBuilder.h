// Writes the artifact of ABI/Artifact.fbs.
#pragma once

#include "kern/ABI/Artifact.h"
#include "kern/Dialect/Ops.h"

namespace kern {

/// What an artifact holds besides its own code.
struct ArtifactExtras {
  std::string note;
  std::vector<std::string> alternatives;
};

class ArtifactBuilder {
public:
  /// Takes the kernels, entries and sites of a module in the low-level form, whose index space has been mapped.
  mlir::LogicalResult describe(mlir::ModuleOp module);

  /// The same for a module that the debug device interprets, whose kernels take all their words.
  mlir::LogicalResult describeConcrete(mlir::ModuleOp module);

  std::string finish(const TargetDescription &target, llvm::StringRef code, const ArtifactExtras &extras);

private:
  template <typename Table>
  using Tables = std::vector<flatbuffers::Offset<Table>>;

  /// What a launch needs to know of a kernel.
  struct Signature {
    uint32_t number = 0;
    /// The positions, among a launch's words, of those that it takes, and of the roots that it writes.
    llvm::SmallVector<uint32_t> words;
    llvm::SmallVector<uint32_t> written;
  };

  void addKernel(mlir::Operation *kernel);
  const Signature &signatureOf(mlir::StringAttr kernel, size_t rank);
  void addParameters(mlir::Type type, const std::string &name, uint32_t &word, const llvm::DenseSet<uint32_t> &written,
                     Tables<format::Parameter> &parameters);
  mlir::LogicalResult addEntry(ProgramOp program);
  void addSite(mlir::DictionaryAttr site);
  /// Of a kern.assert or a kern.print.
  void addSite(mlir::Operation *op, llvm::StringRef routine);

  flatbuffers::FlatBufferBuilder builder;
  llvm::DenseMap<mlir::StringAttr, Signature> signatures;
  Tables<format::Kernel> kernels;
  Tables<format::Entry> entries;
  Tables<format::Site> sites;
};

} // namespace kern
