#include "ArtifactBuilder.h"

#include "Plan.h"
#include "kern/ABI/Launch.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace kern {

static format::Scalar scalarOf(Type type) {
  using enum format::Scalar;
  if (!isNumber(type))
    return isBool(type) ? Bool : Record;
  unsigned size = llvm::Log2_64(sizeOf(type));
  if (isFloat(type))
    return std::array{F16, F32, F64}[size - 1];
  return (type.isSignedInteger() ? std::array{I8, I16, I32, I64} : std::array{U8, U16, U32, U64})[size];
}

void ArtifactBuilder::addKernel(Operation *op) {
  auto kernel = cast<gpu::GPUFuncOp>(op);
  Signature &signature = signatures[kernel->getAttrOfType<StringAttr>(low::kSource)];
  signature.number = kernels.size();
  std::vector<uint32_t> roots;
  for (unsigned position = 0; position < kernel.getNumArguments(); ++position) {
    if (isa<RootType>(kernel.getArgumentTypes()[position]))
      roots.push_back(signature.words.size());
    if (auto word = kernel.getArgAttrOfType<IntegerAttr>(position, low::kWord))
      signature.words.push_back(word.getInt());
    if (kernel.getArgAttr(position, low::kWritten))
      signature.written.push_back(signature.words.back());
  }
  auto number = [&](StringRef name) {
    auto value = kernel->getAttrOfType<IntegerAttr>(name);
    return value ? value.getInt() : 0;
  };
  kernels.push_back(format::CreateKernelDirect(
      builder, kernel.getName().str().c_str(), number(low::kRank), signature.words.size(), number(low::kGroupSize),
      number(low::kWidth), number(low::kCost), is_contained(signature.words, kLogWord), /*deferred=*/false,
      kernel->hasAttr(low::kGroupShape), number(low::kFrameBytes), &roots, number(low::kWarpSize)));
}

/// A kernel that is launched, but is not in the module, has been deferred.
const ArtifactBuilder::Signature &ArtifactBuilder::signatureOf(StringAttr kernel, size_t rank) {
  auto [entry, isNew] = signatures.try_emplace(kernel);
  if (isNew) {
    entry->second.number = kernels.size();
    kernels.push_back(
        format::CreateKernelDirect(builder, kernel.str().c_str(), rank, 0, 1, 1, 0, false, /*deferred=*/true));
  }
  return entry->second;
}

/// Adds one parameter for each leaf of `type`, whose registers start at `word`.
void ArtifactBuilder::addParameters(Type type, const std::string &name, uint32_t &word,
                                    const DenseSet<uint32_t> &written, Tables<format::Parameter> &parameters) {
  if (isAggregate(type)) {
    auto record = dyn_cast<StructType>(type);
    for (auto [position, item] : enumerate(itemTypes(type)))
      addParameters(item, name + "." + (record ? record.getFieldNames()[position].str() : std::to_string(position)),
                    word, written, parameters);
    return;
  }
  std::string spelling = llvm::formatv("{0}", type);
  if (auto view = dyn_cast<ViewType>(type)) {
    int64_t size = sizeOf(view.getElementType());
    std::vector<int64_t> extents;
    std::vector<int64_t> strides;
    for (auto [extent, stride] : zip_equal(view.getShape(), view.getElementStrides())) {
      extents.push_back(ShapedType::isDynamic(extent) ? -1 : extent);
      strides.push_back(ShapedType::isDynamic(stride) ? INT64_MIN : stride * size);
    }
    parameters.push_back(format::CreateParameterDirect(
        builder, name.c_str(), spelling.c_str(), scalarOf(view.getElementType()),
        /*is_view=*/true, size, view.getAlignment(), &extents, &strides, view.isContiguous(), written.contains(word)));
  } else {
    parameters.push_back(format::CreateParameterDirect(builder, name.c_str(), spelling.c_str(), scalarOf(type)));
  }
  word += low::countWords(type);
}

LogicalResult ArtifactBuilder::addEntry(ProgramOp program) {
  Plan plan(sites.size());
  if (failed(plan.build(program)))
    return failure();
  for (AssertOp assertion : plan.assertions)
    addSite(assertion, program.getSymName());
  Tables<format::Launch> launches;
  DenseSet<uint32_t> written;
  for (const Plan::Launch &launch : plan.launches) {
    const Signature &signature = signatureOf(launch.kernel, launch.extents.size());
    std::vector<uint32_t> extents(launch.extents.begin(), launch.extents.end());
    std::vector<uint32_t> words;
    for (uint32_t position : signature.words)
      words.push_back(launch.words[position]);
    for (uint32_t position : signature.written)
      plan.findSources(launch.words[position], written);
    // With explicit groups, the last argument is the bytes of shared memory.
    uint32_t sharedBytes = launch.words[launch.words.size() - extents.size() - 1];
    launches.push_back(format::CreateLaunchDirect(builder, signature.number, &extents, &words, sharedBytes));
  }

  auto rank = static_cast<uint8_t>(program.getIndexCount());
  Tables<format::Parameter> parameters;
  uint32_t word = kStreamWordCount + rank;
  for (auto [type, name] : drop_begin(zip_equal(program.getBlock().getArgumentTypes(), program.getNames()), rank))
    addParameters(type, cast<StringAttr>(name).str(), word, written, parameters);
  auto shape = program->getAttrOfType<DenseI64ArrayAttr>(low::kGroupShape);
  std::vector<int64_t> groupShape = shape ? shape.asArrayRef().vec() : std::vector<int64_t>();
  entries.push_back(format::CreateEntryDirect(builder, program.getSymName().str().c_str(), rank, &parameters,
                                              plan.registerCount, &plan.steps, &launches,
                                              shape ? &groupShape : nullptr));
  return success();
}

void ArtifactBuilder::addSite(DictionaryAttr site) {
  Tables<format::Location> trace;
  auto addPlace = [&](auto &self, Location loc) -> void {
    if (auto call = dyn_cast<CallSiteLoc>(loc)) {
      self(self, call.getCallee());
      self(self, call.getCaller());
    } else if (auto place = loc->findInstanceOf<FileLineColLoc>()) {
      auto file = builder.CreateSharedString(place.getFilename().str());
      trace.push_back(format::CreateLocation(builder, file, place.getLine(), place.getColumn()));
    }
  };
  addPlace(addPlace, site.getAs<LocationAttr>("location"));
  Tables<flatbuffers::String> pieces;
  for (const std::string &piece : splitMessage(site.getAs<StringAttr>("message")).value_or(SmallVector<std::string>()))
    pieces.push_back(builder.CreateSharedString(piece));
  std::vector<format::Scalar> values;
  for (Type type : site.getAs<ArrayAttr>("types").getAsValueRange<TypeAttr>())
    values.push_back(scalarOf(type));
  sites.push_back(
      format::CreateSiteDirect(builder, site.getAs<StringAttr>("kernel").str().c_str(), &trace, &pieces, &values));
}

void ArtifactBuilder::addSite(Operation *op, StringRef routine) {
  Builder attributes(op);
  ValueRange values = op->getOperands().drop_front(isa<AssertOp>(op) ? 1 : 0);
  addSite(attributes.getDictionaryAttr({{"kernel", attributes.getStringAttr(sourceName(routine))},
                                        {"location", LocationAttr(op->getLoc())},
                                        {"message", op->getAttr("message")},
                                        {"types", attributes.getTypeArrayAttr(values.getTypes())}}));
}

LogicalResult ArtifactBuilder::describe(ModuleOp module) {
  module.walk([&](gpu::GPUFuncOp kernel) { addKernel(kernel); });
  for (Attribute site : module->getAttrOfType<ArrayAttr>(low::kSites))
    addSite(cast<DictionaryAttr>(site));
  return success(all_of(module.getOps<ProgramOp>(), [&](ProgramOp program) { return succeeded(addEntry(program)); }));
}

std::string ArtifactBuilder::finish(const TargetDescription &target, StringRef code, const ArtifactExtras &extras) {
  Tables<flatbuffers::String> alternatives;
  for (const std::string &other : extras.alternatives)
    alternatives.push_back(builder.CreateString(other));
  std::vector<uint8_t> bytes(code.begin(), code.end());
  builder.Finish(format::CreateModuleDirect(builder, target.kind.c_str(), target.architecture.c_str(), releaseVersion(),
                                            &bytes, &kernels, &entries, &sites, extras.note.c_str(), &alternatives));
  return sealArtifact({builder.GetBufferPointer(), builder.GetSize()});
}

} // namespace kern
