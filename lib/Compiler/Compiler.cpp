#include "kern/Compiler/Compiler.h"

#include "ArtifactBuilder.h"
#include "DebugArtifact.h"
#include "ShadingLanguages.h"
#include "kern/ABI/Launch.h"
#include "kern/Compiler/Pipeline.h"
#include "kern/Conversion/Passes.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Passes.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace kern {

static bool parseGroupShape(StringRef text, std::vector<int64_t> &shape) {
  shape.clear();
  int64_t threads = 1;
  for (StringRef size : llvm::split(text, ','))
    if (size.getAsInteger(10, shape.emplace_back()) || shape.back() < 1 ||
        llvm::MulOverflow(threads, shape.back(), threads))
      return false;
  return shape.size() <= kMaxIndexRank;
}

namespace {

/// A value of the option `emit`.
struct Output {
  StringRef name;
  std::array<StringRef, 2> kinds; ///< Of the targets that have it. Every target does if both are empty.
  StringRef defaultTarget = "host";
};

constexpr std::array<Output, 10> kOutputs = {{
    {"artifact"},
    {"code"},
    {"ir"},
    {"llvm", {"cpu", "cuda"}},
    {"assembly", {"cpu", "cuda"}},
    {"ptx", {"cuda"}, "sm_75"},
    {"spirv", {"vulkan", "opencl"}, "vulkan"},
    {"opencl-c", {"opencl"}, "opencl"},
    {"glsl", {"vulkan"}, "vulkan"},
    {"msl", {"vulkan"}, "vulkan"},
}};

} // namespace

bool CompileOptions::set(StringRef name, StringRef value) {
  bool isBoolean = value == "true" || value == "false";
  int64_t number = 0;
  bool isPositive = !value.getAsInteger(10, number) && number > 0;
  if (name == "target")
    target = value;
  else if (name == "emit" && std::ranges::count(kOutputs, value, &Output::name) != 0)
    emit = value;
  else if (name == "stage")
    stage = value;
  else if (name == "kernel" && !value.empty())
    kernel = value;
  else if (name == "program" && !value.empty())
    program = value;
  else if (name == "library")
    libraries.emplace_back("<library " + std::to_string(libraries.size() + 1) + ">", value);
  else if (name == "note")
    note = value;
  else if (name == "argument")
    arguments.emplace_back(value);
  else if (name == "rank" && isPositive && number <= kMaxIndexRank)
    rank = static_cast<unsigned>(number);
  else if (name == "group-size")
    return parseGroupShape(value, groupShape);
  else if (name == "fast-math" && isBoolean)
    fastMath = value == "true";
  else if (name == "checks" && isBoolean)
    checks = value == "true";
  else if (name == "defer-general" && isBoolean)
    deferGeneral = value == "true";
  else
    return false;
  return true;
}

static bool isEntry(Operation &op) {
  return isa<InstanceOp>(op) || (isa<KernelOp, ProgramOp>(op) && !cast<RoutineOpInterface>(op).isGeneric());
}

/// Keeps only the entry that the options name, and what it launches. A generic one gets an instance of its name.
static LogicalResult selectEntry(ModuleOp module, const CompileOptions &options) {
  bool wantsProgram = !options.program.empty();
  StringRef name = wantsProgram ? options.program : options.kernel;
  auto isWanted = [&](Operation &op) {
    if (auto instance = dyn_cast<InstanceOp>(op))
      return wantsProgram == (instance.getRank() == 0);
    auto kernel = dyn_cast<KernelOp>(op);
    return wantsProgram ? isa<ProgramOp>(op) : kernel && !kernel.getInternal();
  };
  SymbolTable symbols(module);
  Operation *entry = symbols.lookup(name);
  if (!entry || !isWanted(*entry)) {
    SmallVector<StringRef> names;
    for (Operation &op : make_filter_range(*module.getBody(), isWanted))
      names.push_back(SymbolTable::getSymbolName(&op));
    return emitError(module.getLoc()) << "there is no " << (wantsProgram ? "program" : "kernel") << " '" << name
                                      << "'; the file has " << (names.empty() ? "none" : llvm::join(names, ", "));
  }

  DenseSet<Operation *> kept = {entry};
  entry->walk([&](LaunchOp launch) { kept.insert(symbols.lookup(launch.getKernel())); });
  for (Operation &op : make_early_inc_range(*module.getBody()))
    if (isEntry(op) && !kept.contains(&op))
      symbols.erase(&op);
  if (isEntry(*entry))
    return success();

  SmallVector<Attribute> arguments;
  for (const std::string &text : options.arguments) {
    Type type = parseType(text, module.getContext());
    if (!type)
      return failure();
    arguments.push_back(TypeAttr::get(type));
  }
  symbols.remove(entry);
  SymbolTable::setSymbolName(entry, name.str() + "$generic");
  StringAttr generic = symbols.insert(entry);
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  InstanceOp::create(builder, entry->getLoc(), name, generic.getValue(), wantsProgram ? 0 : std::max(options.rank, 1U),
                     builder.getArrayAttr(arguments), false, false, nullptr,
                     !wantsProgram && cast<KernelOp>(entry).hasGroups() && !options.groupShape.empty()
                         ? builder.getDenseI64ArrayAttr(options.groupShape)
                         : nullptr,
                     nullptr);
  return verify(module);
}

static void overrideKernelOptions(ModuleOp module, const CompileOptions &options) {
  // A failed check is recorded with an atomic on a device address, which SPIRV-Cross cannot write as MSL.
  bool canCheck = options.emit != "msl";
  auto apply = [&](auto op, bool hasGroups) {
    op.setFastMath(options.fastMath.value_or(op.getFastMath()));
    op.setUnchecked(!options.checks.value_or(canCheck && !op.getUnchecked()));
    if (!options.groupShape.empty() && !hasGroups)
      op.setGroupSize(ShapedType::getNumElements(options.groupShape));
  };
  for (KernelOp kernel : module.getOps<KernelOp>())
    apply(kernel, kernel.hasGroups());
  for (InstanceOp instance : module.getOps<InstanceOp>())
    apply(instance, instance.getGroupShapeAttr() != nullptr);
}

static LogicalResult chooseTarget(ModuleOp module, const CompileOptions &options) {
  const Output &output = *std::ranges::find(kOutputs, StringRef(options.emit), &Output::name);
  if ((!options.target.empty() || !module->hasAttr(kTargetAttribute)) &&
      failed(setTarget(module, options.target.empty() ? output.defaultTarget : options.target)))
    return failure();
  TargetDescription target = targetOf(module);
  if (!output.kinds.front().empty() && !is_contained(output.kinds, target.kind))
    return emitError(UnknownLoc::get(module.getContext())) << "cannot emit " << output.name << " for the target "
                                                           << target.architecture << "; try " << output.defaultTarget;
  // The output may settle some features. SPIRV-Cross would write types that Metal lacks without a word.
  StringRef changes = llvm::StringSwitch<StringRef>(output.name)
                          .Case("spirv", target.kind == "opencl" ? "+spirv" : "")
                          .Case("opencl-c", "-spirv")
                          .Case("msl", "-f64-i64_atomics")
                          .Default("");
  return changes.empty() ? success() : setTarget(module, target.architecture + changes.str());
}

/// The stages that come before the IR that `name` asks for. The simplifier after a stage belongs to it.
static FailureOr<ArrayRef<Stage>> stagesUpTo(StringRef name, MLIRContext *context) {
  StringRef flag = llvm::StringSwitch<StringRef>(name)
                       .Case("concrete", "inline")
                       .Case("gpu", "convert-kern-to-gpu")
                       .Case("llvm", "lower-to-target")
                       .Default(name);
  flag.consume_front("kern-");
  if (flag == "generic")
    return ArrayRef<Stage>();
  SmallVector<StringRef> names = {"generic", "concrete", "gpu", "llvm"};
  for (auto [position, stage] : enumerate(pipeline())) {
    StringRef own = stage.name;
    own.consume_front("kern-");
    bool isSimplified = position + 1 < pipeline().size() && pipeline()[position + 1].run == simplify;
    if (own == flag)
      return pipeline().take_front(position + (isSimplified ? 2 : 1));
    if (stage.run != simplify)
      names.push_back(own);
  }
  return emitError(UnknownLoc::get(context))
         << "there is no stage '" << name << "'; the stages are " << llvm::join(names, ", ");
}

static FailureOr<std::string> printStage(ModuleOp module, StringRef name) {
  FailureOr<ArrayRef<Stage>> stages = stagesUpTo(name, module.getContext());
  if (failed(stages) ||
      any_of(*stages, [&](const Stage &stage) { return failed(stage.run(module)) || failed(verify(module)); }))
    return failure();
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream);
  return text;
}

static ImportOptions forImport(const CompileOptions &options) {
  ImportOptions known{options.kernel + options.program, options.rank, options.groupShape};
  for (StringRef type : options.arguments)
    known.unsignedParameters.push_back(type.contains("ui"));
  return known;
}

static FailureOr<std::string> compileForTarget(ModuleOp module, const CompileOptions &options,
                                               const ArtifactExtras &extras) {
  if (failed(chooseTarget(module, options)) || failed(importUpstream(module, forImport(options))) ||
      ((!options.kernel.empty() || !options.program.empty()) && failed(selectEntry(module, options))))
    return failure();
  if (none_of(*module.getBody(), isEntry))
    return emitError(module.getLoc()) << "there is nothing to compile: the file has no concrete kernel, and no "
                                      << "kern.instance of a generic one";
  overrideKernelOptions(module, options);
  if (targetOf(module).kind == "debug" && (options.emit != "ir" || options.stage == "concrete"))
    return compileForDebug(module, /*asText=*/options.emit != "artifact", extras);
  if (options.emit == "ir")
    return printStage(module, options.stage);

  ArtifactBuilder artifact;
  auto before = [&](const Stage &stage) {
    if (stage.run == convertKernToGpu && options.deferGeneral)
      for (KernelOp kernel : make_early_inc_range(module.getOps<KernelOp>()))
        if (kernel.getVariant() == Variant::General)
          kernel.erase();
    // The last stage leaves nothing of the kernels' descriptions.
    return &stage == &pipeline().back() ? artifact.describe(module) : success();
  };
  if (failed(runPipeline(module, before)))
    return failure();
  CodeForm form = llvm::StringSwitch<CodeForm>(options.emit)
                      .Case("llvm", CodeForm::LLVM)
                      .Case("assembly", CodeForm::Assembly)
                      .Case("code", targetOf(module).kind == "cpu" ? CodeForm::Assembly : CodeForm::Loadable)
                      .Default(CodeForm::Loadable);
  if (options.emit == "glsl")
    outlineExactOps(module);
  FailureOr<std::string> code = findBackend(module)->serialize(module, form);
  if (succeeded(code) && (options.emit == "glsl" || options.emit == "msl"))
    return translateSpirv(*code, options.emit == "glsl" ? ShadingLanguage::Glsl : ShadingLanguage::Metal, module);
  if (failed(code) || options.emit != "artifact")
    return code;
  return artifact.finish(targetOf(module), *code, extras);
}

/// The artifact for the first of several targets holds those for the others.
static FailureOr<std::string> compileModule(ModuleOp module, const CompileOptions &options) {
  SmallVector<StringRef> targets = to_vector(llvm::split(options.target, ','));
  if (targets.size() > 1 && (options.emit != "artifact" || is_contained(targets, "")))
    return emitError(UnknownLoc::get(module.getContext()))
           << "only an artifact can have several targets, and each needs a name";
  ArtifactExtras extras{options.note};
  CompileOptions each = options;
  for (StringRef target : drop_begin(targets)) {
    // They would repeat the warnings of the first.
    ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &said) {
      return success(said.getSeverity() == DiagnosticSeverity::Warning);
    });
    each.target = target;
    OwningOpRef<ModuleOp> copy = module.clone();
    FailureOr<std::string> other = compileForTarget(*copy, each, {});
    if (failed(other))
      return failure();
    extras.alternatives.push_back(std::move(*other));
  }
  each.target = targets.front();
  return compileForTarget(module, each, extras);
}

std::optional<std::string> compile(ModuleOp module, const CompileOptions &options) {
  DialectRegistry registry;
  registerInputDialects(registry);
  module.getContext()->appendDialectRegistry(registry);
  module.getContext()->loadDialect<KernDialect>();
  std::optional<std::string> output;
  if (!runOnLargeStack([&] {
        if (failed(verify(module)))
          return;
        if (FailureOr<std::string> result = compileModule(module, options); succeeded(result))
          output = std::move(*result);
      }))
    module.emitError(kNoThread);
  return output;
}

/// Each part may name the symbols of the others, so only the whole is verified.
static OwningOpRef<ModuleOp> parseWithLibraries(llvm::SourceMgr &sources, MLIRContext &context,
                                                const CompileOptions &options, raw_ostream &diagnostics) {
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, config);
  for (const auto &[name, text] : reverse(options.libraries)) {
    std::unique_ptr<llvm::MemoryBuffer> buffer = module ? prepareSource(text, name, diagnostics) : nullptr;
    if (!buffer)
      return nullptr;
    llvm::SourceMgr own;
    own.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*buffer), SMLoc());
    sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
    OwningOpRef<ModuleOp> library = parseSourceFile<ModuleOp>(own, config);
    if (!library)
      return nullptr;
    // They come first, so that a rule of the source's own wins a tie.
    module->getBody()->getOperations().splice(module->getBody()->begin(), library->getBody()->getOperations());
  }
  return module;
}

std::optional<std::string> compile(StringRef source, StringRef name, const CompileOptions &options,
                                   raw_ostream &diagnostics, std::vector<Finding> *findings) {
  std::unique_ptr<llvm::MemoryBuffer> buffer = prepareSource(source, name, diagnostics);
  if (!buffer)
    return std::nullopt;
  std::optional<std::string> output;
  // MLIR's reader of bytecode can fail without a word.
  uint64_t saidBefore = diagnostics.tell();
  bool hasRun = runOnLargeStack([&] {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
    DialectRegistry registry;
    registerInputDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    context.loadDialect<KernDialect>();
    context.printOpOnDiagnostic(false);
    SourceMgrDiagnosticHandler handler(sources, &context, diagnostics);
    // What concerns the whole file has no line to show.
    context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
      auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
      bool hasLine = place ? place.getLine() > 0 : !isa<UnknownLoc>(diagnostic.getLocation());
      if (hasLine || diagnostic.getSeverity() != DiagnosticSeverity::Error)
        return failure();
      diagnostics << name << ": error: " << diagnostic << '\n';
      return success();
    });
    context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
      if (findings)
        appendFindings(diagnostic, *findings);
      return failure();
    });
    if (OwningOpRef<ModuleOp> module = parseWithLibraries(sources, context, options, diagnostics))
      output = compile(*module, options);
  });
  if (!output && diagnostics.tell() == saidBefore)
    diagnostics << name << ": error: " << (hasRun ? "the bytecode is damaged" : kNoThread.data()) << '\n';
  return output;
}

} // namespace kern
