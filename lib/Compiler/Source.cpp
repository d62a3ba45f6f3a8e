// What stands between a user's bytes and MLIR's parser.
#include "kern/Compiler/Compiler.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

static constexpr int kMaxNesting = 1000;

/// Where brackets first nest too deep, or null. The parser recurses on them without a limit of its own.
static const char *findDeepNesting(StringRef text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.drop_front(at);
    if (rest.starts_with("//")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (rest.starts_with("->")) {
      ++at;
    } else if (rest.front() == '"') {
      for (++at; at < text.size() && text[at] != '"';)
        at += text[at] == '\\' ? 2 : 1;
    } else if (StringRef(")]}>").contains(rest.front())) {
      depth = std::max(depth - 1, 0);
    } else if (StringRef("([{<").contains(rest.front()) && ++depth > kMaxNesting) {
      return rest.data();
    }
  }
  return nullptr;
}

/// Bytecode starts with four bytes of magic, one of version, and the name of its producer. In place of MLIR's name and
/// release, kern writes "kern" and six letters that spell the CRC-32 of the rest. MLIR's own tools ignore them.
static constexpr size_t kProducerStart = 5;
static constexpr size_t kProducerSize = 10;

static std::string producerOf(StringRef bytecode) {
  std::array<char, 4> sum{};
  llvm::support::endian::write32le(sum.data(),
                                   llvm::crc32(arrayRefFromStringRef(bytecode.substr(kProducerStart + kProducerSize))));
  return ("kern" + llvm::encodeBase64(sum)).substr(0, kProducerSize);
}

static bool hasProducer(StringRef bytes, StringRef name) {
  return isBytecode(llvm::MemoryBufferRef(bytes, "")) && bytes.substr(kProducerStart).starts_with(name);
}

void kern::sealBytecode(std::string &output) {
  if (hasProducer(output, "MLIR"))
    output.replace(kProducerStart, kProducerSize, producerOf(output));
}

std::unique_ptr<llvm::MemoryBuffer> kern::prepareSource(StringRef source, StringRef name, raw_ostream &diagnostics) {
  if (llvm::hasUTF16ByteOrderMark(ArrayRef(source.data(), source.size()))) {
    diagnostics << name << ": error: the file is UTF-16; save it as UTF-8\n";
    return nullptr;
  }
  // MLIR's reader trusts the counts in a file, and may take all memory, or never end.
  if (hasProducer(source, "kern") && !hasProducer(source, producerOf(source))) {
    diagnostics << name << ": error: the bytecode is damaged: its checksum does not match\n";
    return nullptr;
  }
  source.consume_front("\xEF\xBB\xBF");
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(source, name);
  const char *deep = isBytecode(*buffer) ? nullptr : findDeepNesting(buffer->getBuffer());
  if (!deep)
    return buffer;
  StringRef before(buffer->getBufferStart(), deep - buffer->getBufferStart());
  diagnostics << name << ':' << before.count('\n') + 1 << ": error: brackets are nested more than " << kMaxNesting
              << " deep\n";
  return nullptr;
}
