// Functions, kernels and programs: their shared syntax, and the rules for what their bodies may hold.
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace kern;

bool kern::detail::isGenericRoutine(Operation *routine) {
  if (auto function = dyn_cast<FuncOp>(routine))
    return !function.getResultTypesAttr();
  auto kernel = dyn_cast<KernelOp>(routine);
  if (kernel && kernel.hasGroups())
    return !kernel.getGroupShapeAttr();
  return any_of(bodyOf(routine).getArgumentTypes(), isAuto);
}

LogicalResult kern::detail::verifyOptions(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (!attribute.getName().strref().contains('.'))
      return op->emitOpError() << "has no option " << attribute.getName();
  return success();
}

SmallVector<Type> FuncOp::getResults() {
  return getResultTypesAttr() ? to_vector(getResultTypesAttr().getAsValueRange<TypeAttr>()) : SmallVector<Type>();
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

static ParseResult parseParameters(OpAsmParser &parser, AsmParser::Delimiter delimiter,
                                   SmallVectorImpl<OpAsmParser::Argument> &parameters) {
  return parser.parseCommaSeparatedList(delimiter, [&]() -> ParseResult {
    OpAsmParser::Argument &parameter = parameters.emplace_back();
    parameter.type = AutoType::get(parser.getContext());
    return failure(parser.parseOperand(parameter.ssaName, /*allowResultNumber=*/false) ||
                   (succeeded(parser.parseOptionalColon()) && parser.parseType(parameter.type)) ||
                   parser.parseOptionalLocationSpecifier(parameter.sourceLoc));
  });
}

static ParseResult parseRoutine(OpAsmParser &parser, OperationState &state, bool hasIndices) {
  Builder &builder = parser.getBuilder();
  StringAttr name;
  SmallVector<OpAsmParser::Argument> parameters;
  if (parser.parseSymbolName(name, SymbolTable::getSymbolAttrName(), state.attributes))
    return failure();
  if (hasIndices) {
    if (parseParameters(parser, AsmParser::Delimiter::OptionalSquare, parameters))
      return failure();
    state.addAttribute("index_count", builder.getI64IntegerAttr(static_cast<int64_t>(parameters.size())));
  }
  if (parseParameters(parser, AsmParser::Delimiter::Paren, parameters))
    return failure();
  if (!hasIndices) {
    SmallVector<Type> results;
    const char *before = parser.getCurrentLocation().getPointer();
    if (parser.parseOptionalArrowTypeList(results))
      return failure();
    if (parser.getCurrentLocation().getPointer() != before ||
        any_of(parameters, [](auto &parameter) { return !isAuto(parameter.type); }))
      state.addAttribute("result_types", builder.getTypeArrayAttr(results));
  }

  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  if (!state.attributes.get("names")) {
    SmallVector<StringRef> names;
    for (auto &parameter : parameters)
      names.push_back(parameter.ssaName.name.drop_front());
    state.addAttribute("names", builder.getStrArrayAttr(names));
  }
  if (failed(state.name.verifyInherentAttrs(state.attributes, [&] { return parser.emitError(loc); })))
    return failure();
  Region *body = state.addRegion();
  if (parser.parseRegion(*body, parameters))
    return failure();
  if (body->empty())
    body->emplaceBlock();
  return success();
}

/// Whether the printer keeps all of these as the names of values.
static bool arePlainNames(ArrayAttr names) {
  DenseSet<StringRef> seen;
  return all_of(names.getAsValueRange<StringAttr>(), [&](StringRef name) {
    return !name.empty() && !llvm::isDigit(name.front()) && seen.insert(name).second &&
           all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
  });
}

static void printRoutine(OpAsmPrinter &printer, RoutineOpInterface routine, size_t indexCount) {
  auto printParameters = [&](ArrayRef<BlockArgument> parameters) {
    llvm::interleaveComma(parameters, printer, [&](BlockArgument parameter) {
      printer.printRegionArgument(parameter, {}, /*omitType=*/isAuto(parameter.getType()));
    });
  };
  ArrayRef<BlockArgument> parameters = routine.getBlock().getArguments();
  printer << ' ';
  printer.printSymbolName(routine.getName());
  if (indexCount > 0) {
    printer << '[';
    printParameters(parameters.take_front(indexCount));
    printer << ']';
  }
  printer << '(';
  printParameters(parameters.drop_front(indexCount));
  printer << ')';
  if (auto function = dyn_cast<FuncOp>(*routine); function && !routine.isGeneric())
    if (parameters.empty() || !function.getResults().empty())
      printer.printArrowTypeList(function.getResults());

  SmallVector<StringRef> elided = {SymbolTable::getSymbolAttrName(), "index_count", "result_types"};
  if (arePlainNames(routine.getNames()))
    elided.push_back("names");
  printer.printOptionalAttrDictWithKeyword(routine->getAttrs(), elided);
  printer << ' ';
  printer.printRegion(routine.getBodyRegion(), /*printEntryBlockArgs=*/false);
}

static void nameParameters(ArrayAttr names, Region &body, OpAsmSetValueNameFn setName) {
  if (arePlainNames(names))
    for (auto [parameter, name] : zip(body.getArguments(), names.getAsValueRange<StringAttr>()))
      setName(parameter, name);
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) { return parseRoutine(parser, state, false); }
ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) { return parseRoutine(parser, state, true); }
ParseResult ProgramOp::parse(OpAsmParser &parser, OperationState &state) { return parseRoutine(parser, state, true); }
void FuncOp::print(OpAsmPrinter &printer) { printRoutine(printer, *this, 0); }
void KernelOp::print(OpAsmPrinter &printer) { printRoutine(printer, *this, getIndexCount()); }
void ProgramOp::print(OpAsmPrinter &printer) { printRoutine(printer, *this, getIndexCount()); }

void FuncOp::getAsmBlockArgumentNames(Region &body, OpAsmSetValueNameFn setName) {
  nameParameters(getNames(), body, setName);
}
void KernelOp::getAsmBlockArgumentNames(Region &body, OpAsmSetValueNameFn setName) {
  nameParameters(getNames(), body, setName);
}
void ProgramOp::getAsmBlockArgumentNames(Region &body, OpAsmSetValueNameFn setName) {
  nameParameters(getNames(), body, setName);
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

static bool isConcreteType(Type type) { return isValueType(type) || isForeignInteger(type); }

static LogicalResult verifyGenericOp(Operation *op) {
  if (isa<LaunchOp>(op))
    return op->emitOpError("stands in a concrete program; a generic one has kern.dispatch");
  if (isa<ConstantOp>(op))
    return op->emitError("a generic function has no typed constants; cast a kern.literal instead");
  if (!isa<KernDialect>(op->getDialect()) || !all_of(op->getResultTypes(), isAuto) || isa<YieldOp>(op))
    return op->emitOpError("has types, but stands in a generic function, where every value is !kern.auto");
  return success();
}

static LogicalResult verifyConcreteOp(Operation *op) {
  if (op->hasTrait<GenericOnly>() || any_of(op->getResultTypes(), isAuto))
    return op->emitOpError("is generic, but stands in a concrete function; give it types, or take the function's away");
  StringRef dialect = op->getName().getDialectNamespace();
  if (isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op) ||
      (dialect != "kern" && dialect != "arith" && dialect != "math" &&
       !isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp>(op)))
    return op->emitOpError("is not supported; kern takes its own ops, arith, math, scf.if, scf.for and scf.while");
  if (auto rounding = dyn_cast<arith::ArithRoundingModeInterface>(op); rounding && rounding.getRoundingModeAttr())
    return op->emitOpError("has a rounding mode, but kern always rounds to nearest");
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    if (!region.empty())
      append_range(types, region.getArgumentTypes());
  for (Type type : types)
    if (!isConcreteType(type))
      return op->emitOpError() << "uses the type " << type << ", which kern does not have";
  return success();
}

static LogicalResult verifyRoutine(RoutineOpInterface routine, size_t indexCount, TypeRange results) {
  if (failed(kern::detail::verifyOptions(routine)))
    return failure();
  Block &body = routine.getBlock();
  bool generic = routine.isGeneric();
  if (routine.getNames().size() != body.getNumArguments() || indexCount > body.getNumArguments())
    return routine.emitOpError("needs a name for each parameter, and a parameter for each index");
  for (BlockArgument parameter : body.getArguments()) {
    Type type = parameter.getType();
    Attribute name = routine.getNames()[parameter.getArgNumber()];
    if (isAuto(type) != generic)
      return routine.emitOpError() << "must be wholly generic or wholly concrete, but the parameter " << name
                                   << (generic ? " has a type" : " has none");
    if (isAggregate(type) && !isValueType(type))
      return routine.emitOpError() << "cannot take " << name << ": a tuple holds at most " << kMaxLeaves
                                   << " numbers and views, and its integers are si8 to si64 or ui8 to ui64";
    bool allowed = isa<FuncOp>(routine) ? isConcreteType(type) : isValueType(type);
    if (!generic && !(parameter.getArgNumber() < indexCount ? isIndex(type) : allowed))
      return routine.emitOpError() << "cannot have " << type << " as the type of " << name
                                   << "; integers are si8 to si64 or ui8 to ui64, and an index is si64";
    bool foreignSpace = !isa<FuncOp>(routine) &&
                        type.walk([](ViewType view) {
                              return view.getSpace() == Space::Global ? WalkResult::advance() : WalkResult::interrupt();
                            })
                            .wasInterrupted();
    if (foreignSpace)
      return routine.emitOpError() << "takes views of global memory alone, but " << name << " is " << type;
  }

  WalkResult walk = body.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
    StringRef name = op->getName().getStringRef();
    if (isa<SymbolOpInterface, RemapOp>(op) || name.starts_with("kern.mem.") || name.starts_with("kern.sync."))
      return op->emitOpError("cannot stand inside a function");
    // What a program calls is inlined, and the specializer keeps kernels from calling it.
    bool mayBeOnHost = isa<ProgramOp>(routine) || (isa<FuncOp>(routine) && !isa<AddressOp>(op));
    if ((isa<LaunchOp, AddressOp>(op) || op->hasTrait<OnHost>()) &&
        (!mayBeOnHost || op->getParentOfType<AlgorithmOpInterface>()))
      return op->emitOpError("stands in a kern.program alone");
    if (isa<ReturnOp>(op) && op->getParentOfType<AlgorithmOpInterface>())
      return op->emitOpError("cannot end a region of an algorithm; use kern.yield");
    if (auto exit = dyn_cast<ReturnOp>(op)) {
      if (generic && !isa<FuncOp>(routine) && exit.getNumOperands() > 0)
        return op->emitError("a kernel returns no value; store it in a view instead");
      if (!generic && !equal(exit.getOperandTypes(), results))
        return op->emitOpError() << "gives (" << exit.getOperandTypes() << "), but (" << results << ") is declared";
    }
    return generic ? verifyGenericOp(op) : verifyConcreteOp(op);
  });
  if (walk.wasInterrupted())
    return failure();
  if (!generic && (body.empty() || !isa<ReturnOp>(body.back())))
    return routine.emitOpError("is concrete, so it must end with kern.return");
  return success();
}

LogicalResult FuncOp::verifyRegions() {
  if (DictionaryAttr defaults = getDefaultsAttr())
    for (NamedAttribute entry : defaults)
      if (!is_contained(getNames(), entry.getName()) || !isa<FlatSymbolRefAttr>(entry.getValue()))
        return emitOpError() << "has a default for " << entry.getName()
                             << ", which must be a parameter, and name a function";
  if (getVariadic() && (*getVariadic() >= getNames().size() || !isGeneric()))
    return emitOpError("has 'variadic', which must be the position of a generic parameter");
  if (getPositional() > getNames().size())
    return emitOpError("has fewer parameters than 'positional' says");
  return verifyRoutine(*this, 0, getResults());
}

LogicalResult KernelOp::verifyRegions() {
  if (hasGroups() ? getGroupSize().has_value() : getGroupShapeAttr() != nullptr)
    return emitOpError("takes group_size if it has indices in brackets, and group_shape if it has none");
  if (isGeneric() && !all_of(getBlock().getArgumentTypes(), isAuto) && hasGroups())
    return emitOpError("has types but no indices in brackets, so it needs a group_shape");
  return failure(failed(kern::detail::verifyGroupShape(*this, getGroupShapeAttr())) ||
                 failed(verifyRoutine(*this, getIndexCount(), {})));
}

LogicalResult ProgramOp::verifyRegions() {
  if (isGeneric() && getIndexCount() > 0)
    return emitOpError("is generic, so it has no indices in brackets");
  return verifyRoutine(*this, getIndexCount(), {});
}
