// kern-c/tools.h.
#include "kern-c/tools.h"

#include "OutputFile.h"
#include "kern/Compiler/Compiler.h"
#include "kern/Compiler/Pipeline.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"

#include <unistd.h>

namespace cl = llvm::cl;
using llvm::StringRef;

static std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef tool, const std::string &path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (file)
    return std::move(*file);
  llvm::errs() << tool << ": error: cannot read " << path << ": " << file.getError().message() << '\n';
  return nullptr;
}

/// Runs `transform` on the bytes of one file. The output file is replaced only once all of it is there.
static int filter(StringRef tool, const std::string &input, const std::string &output,
                  llvm::function_ref<bool(StringRef source, StringRef name, llvm::raw_ostream &result)> transform) {
  std::unique_ptr<llvm::MemoryBuffer> source = readFile(tool, input);
  if (!source)
    return 1;
  std::string result;
  llvm::raw_string_ostream stream(result);
  bool succeeded = transform(source->getBuffer(), source->getBufferIdentifier(), stream);
  if (!succeeded && output != "-")
    return 1;

  kern::OutputFile file = output == "-" ? kern::OutputFile(STDOUT_FILENO) : kern::OutputFile(output);
  int error = file.prepare();
  error = error != 0 ? error : file.stage({result});
  error = error != 0 ? error : file.commit();
  if (error != 0)
    llvm::errs() << tool << ": error: cannot write " << output << ": " << std::generic_category().message(error)
                 << '\n';
  return succeeded && error == 0 ? 0 : 1;
}

int kern_opt_main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  kern::registerAllDialects(registry);
  kern::registerPasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  // Worker threads would have small stacks. Most of MLIR's dumps of an op beside an error are longer than the error.
  std::vector<char *> arguments(argv, argv + argc);
  std::string serial = "--mlir-disable-threading";
  std::string brief = "--mlir-print-op-on-diagnostic=false";
  arguments.insert(arguments.begin() + 1, {serial.data(), brief.data()});
  auto [input, output] = mlir::registerAndParseCLIOptions(static_cast<int>(arguments.size()), arguments.data(),
                                                          "Runs passes on kern IR\n", registry);
  return filter("kern-opt", input, output, [&](StringRef source, StringRef name, llvm::raw_ostream &result) {
    std::unique_ptr<llvm::MemoryBuffer> buffer = kern::prepareSource(source, name, llvm::errs());
    bool succeeded = false;
    // MLIR's reader of bytecode can fail without a word.
    uint64_t saidBefore = llvm::errs().tell();
    std::string written;
    llvm::raw_string_ostream stream(written);
    if (buffer)
      kern::runOnLargeStack([&] {
        succeeded =
            mlir::MlirOptMain(stream, std::move(buffer), registry, mlir::MlirOptMainConfig::createFromCLOptions())
                .succeeded();
      });
    if (!succeeded && llvm::errs().tell() == saidBefore)
      llvm::errs() << name << ": error: the bytecode is damaged\n";
    kern::sealBytecode(written);
    result << written;
    return succeeded;
  });
}

int kern_lsp_server_main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  kern::registerAllDialects(registry);
  bool succeeded = false;
  kern::runOnLargeStack([&] { succeeded = mlir::MlirLspServerMain(argc, argv, registry).succeeded(); });
  return succeeded ? 0 : 1;
}

int kern_translate_main(int argc, char **argv) {
  static constexpr std::array kForms = {"ptx",  "spirv",    "opencl-c", "glsl",    "msl",
                                        "llvm", "assembly", "artifact", "artifact"};
  cl::OptionCategory category("kern-translate options");
  cl::opt<std::string> input(cl::Positional, cl::desc("FILE"), cl::init("-"), cl::cat(category));
  cl::opt<std::string> output("o", cl::desc("The output file"), cl::value_desc("OUT"), cl::init("-"),
                              cl::cat(category));
  cl::opt<std::string> target("target", cl::desc("host, x86-64-v3, sm_90, opencl, vulkan-f64, ..."),
                              cl::value_desc("T"), cl::cat(category));
  cl::opt<bool> fastMath("fast-math", cl::desc("Allow fusing, reordering and approximations"), cl::cat(category));
  cl::opt<bool> noChecks("no-checks", cl::desc("Turn bounds checks off"), cl::cat(category));
  cl::opt<std::string> groupSize("group-size", cl::desc("The shape of groups, for kernels that do not give their own"),
                                 cl::value_desc("N[,N...]"), cl::cat(category));
  cl::list<std::string> libraries("library", cl::desc("More IR, which stands before that of FILE"),
                                  cl::value_desc("FILE"), cl::cat(category));
  cl::opt<std::string> prefix("name", cl::desc("What the names in a header start with"), cl::init("kernels"),
                              cl::cat(category));
  enum Form : uint8_t { Ptx, Spirv, OpenCLC, Glsl, Msl, Llvm, Assembly, Artifact, Header, Missing };
  cl::opt<Form> form(
      cl::desc("What to write:"), cl::init(Missing), cl::cat(category),
      cl::values(clEnumValN(Ptx, "to-ptx", "PTX, by default for sm_75"),
                 clEnumValN(Spirv, "to-spirv", "SPIR-V, by default for Vulkan"),
                 clEnumValN(OpenCLC, "to-opencl-c", "OpenCL C"), clEnumValN(Glsl, "to-glsl", "GLSL for Vulkan"),
                 clEnumValN(Msl, "to-msl", "Metal Shading Language"),
                 clEnumValN(Llvm, "to-llvm", "LLVM IR, by default for the host"),
                 clEnumValN(Assembly, "to-assembly", "Assembly, by default for the host"),
                 clEnumValN(Artifact, "to-artifact", "An artifact for kern-run and the runtime"),
                 clEnumValN(Header, "to-header", "A C header with an artifact and its launchers; FILE may be one")));
  cl::HideUnrelatedOptions(category);
  if (!cl::ParseCommandLineOptions(argc, argv, "Compiles kern IR\n", &llvm::errs()))
    return 1;
  if (form == Missing) {
    llvm::errs() << "kern-translate: error: give --to-ptx, --to-spirv, --to-opencl-c, --to-glsl, --to-msl, "
                    "--to-llvm, --to-assembly, --to-artifact or --to-header\n";
    return 1;
  }

  kern::CompileOptions options{.target = target, .emit = kForms[form]};
  if (fastMath)
    options.fastMath = true;
  if (noChecks)
    options.checks = false;
  if (!groupSize.empty() && !options.set("group-size", groupSize)) {
    llvm::errs() << "kern-translate: error: --group-size takes 1 to 3 positive numbers, with commas between them\n";
    return 1;
  }
  for (const std::string &path : libraries) {
    std::unique_ptr<llvm::MemoryBuffer> library = readFile("kern-translate", path);
    if (!library)
      return 1;
    options.libraries.emplace_back(path, library->getBuffer());
  }
  // These are copied, because lld resets every option when it runs.
  std::optional<std::string> headerName = form == Header ? std::optional<std::string>(prefix) : std::nullopt;
  return filter("kern-translate", input, std::string(output),
                [&](StringRef source, StringRef name, llvm::raw_ostream &result) {
                  bool isArtifact = source.substr(4, 4) == "KERN" && source.take_front(4).contains('\0');
                  std::optional<std::string> code =
                      headerName && isArtifact ? source.str() : kern::compile(source, name, options, llvm::errs());
                  std::string error;
                  if (code && headerName)
                    code = kern::writeHeader(*code, *headerName, error);
                  if (!error.empty())
                    llvm::errs() << name << ": error: " << error << '\n';
                  result << code.value_or("");
                  return code.has_value();
                });
}
