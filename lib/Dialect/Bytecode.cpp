// The version of the dialect's bytecode. Types and attributes are stored as their text, which never changes meaning.
// An op may gain an optional attribute freely. Any other change raises kBytecodeVersion, and reads the older form here.
#include "kern/Dialect/Ops.h"

#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;
using namespace kern;

namespace {

struct Version : DialectVersion {
  explicit Version(uint64_t number) : number(number) {}
  uint64_t number;
};

struct BytecodeInterface : BytecodeDialectInterface {
  explicit BytecodeInterface(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override { writer.writeVarInt(kBytecodeVersion); }

  std::unique_ptr<DialectVersion> readVersion(DialectBytecodeReader &reader) const override {
    uint64_t number = 0;
    if (failed(reader.readVarInt(number)))
      return nullptr;
    if (number == 0 || number > kBytecodeVersion) {
      reader.emitError() << "the bytecode has version " << number << " of the kern dialect, but this kern reads 1 to "
                         << kBytecodeVersion << "; upgrade kern";
      return nullptr;
    }
    return std::make_unique<Version>(number);
  }
};

} // namespace

void KernDialect::registerBytecodeInterface() { addInterfaces<BytecodeInterface>(); }

LogicalResult
kern::detail::readNamedAttributes(DialectBytecodeReader &reader,
                                  function_ref<LogicalResult(Attribute, function_ref<InFlightDiagnostic()>)> set) {
  DictionaryAttr attributes;
  return failed(reader.readAttribute(attributes)) ? failure() : set(attributes, [&] { return reader.emitError(); });
}

void kern::detail::writeNamedAttributes(DialectBytecodeWriter &writer, Operation *op) {
  Attribute attributes = op->getPropertiesAsAttribute();
  writer.writeAttribute(attributes ? attributes : DictionaryAttr::get(op->getContext()));
}
