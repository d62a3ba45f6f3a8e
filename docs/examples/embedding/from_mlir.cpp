// Usage: from_mlir [DEVICE]
//
// Builds a kernel with MLIR's OpBuilder, runs kern's passes on a copy in a PassManager of its own, and then compiles
// and launches it.
#include "kern/Compiler/Compiler.h"
#include "kern/Compiler/Pipeline.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Parser/Parser.h"

#include <kern-c/runtime.hpp>

using namespace mlir;
namespace api = kern::api;

/// `out[i] = i` becomes `out[i] = i * i`.
static OwningOpRef<ModuleOp> buildSquares(MLIRContext &context) {
  auto module = parseSourceString<ModuleOp>(R"(
    kern.kernel @squares[%i: si64](%out: !kern.view<?xsi64>) {
      kern.store %i, %out[%i] : !kern.view<?xsi64>
      kern.return
    })",
                                            &context);
  module->walk([](kern::StoreOp store) {
    OpBuilder builder(store);
    Value index = store.getValue();
    store.getValueMutable().assign(kern::MulOp::create(builder, store.getLoc(), index.getType(), index, index));
  });
  return module;
}

int main(int argc, char **argv) try {
  api::Device device(argc > 1 ? argv[1] : "");
  DialectRegistry registry;
  kern::registerAllDialects(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = buildSquares(context);

  OwningOpRef<ModuleOp> lowered = module->clone();
  PassManager passes(&context);
  kern::addPipeline(passes, "sm_90");
  if (failed(passes.run(*lowered)))
    return 1;
  lowered->print(llvm::outs());

  kern::CompileOptions options;
  options.target = device.target();
  std::optional<std::string> artifact = kern::compile(*module, options);
  if (!artifact)
    return 1;

  api::Stream stream(device);
  api::Array<int64_t> out(device, {5});
  api::Module(device, api::Artifact(*artifact)).launch(stream, "squares", {5}, {out});
  std::array<int64_t, 5> squares = {};
  out.copyTo(stream, squares.data());
  llvm::interleaveComma(squares, llvm::outs() << "\n");
  llvm::outs() << "\n";
  return 0;
} catch (const std::exception &error) {
  llvm::errs() << "from_mlir: " << error.what() << "\n";
  return 1;
}
