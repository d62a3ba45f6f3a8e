// What stands between a user's bytes and MLIR's parser.
#include "kern/Compiler/Compiler.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/ConvertUTF.h"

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

std::unique_ptr<llvm::MemoryBuffer> kern::prepareSource(StringRef source, StringRef name, raw_ostream &diagnostics) {
  if (llvm::hasUTF16ByteOrderMark(ArrayRef(source.data(), source.size()))) {
    diagnostics << name << ": error: the file is UTF-16; save it as UTF-8\n";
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
