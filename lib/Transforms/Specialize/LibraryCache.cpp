#include "LibraryCache.h"

#include "kern/Library/Library.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace kern {

Block &LibraryCache::find(StringRef name) {
  std::unique_ptr<Block> &block = entries[name];
  if (block)
    return *block;
  block = std::make_unique<Block>();
  std::optional<std::string> text = library::find(name);
  context->loadDialect<math::MathDialect>();
  // Each op is verified alone, since the functions that it names are in other entries.
  if (text && (failed(parseSourceString(*text, block.get(), ParserConfig(context, /*verifyAfterParse=*/false), name)) ||
               any_of(*block, [](Operation &op) { return failed(verify(&op)); }))) {
    block->clear();
    broken = true;
  }
  return *block;
}

FuncOp LibraryCache::findFunction(StringRef name) {
  Block &entry = find(name);
  return entry.empty() ? FuncOp() : dyn_cast<FuncOp>(entry.front());
}

} // namespace kern
