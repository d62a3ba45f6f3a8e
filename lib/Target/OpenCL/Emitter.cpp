// Functions, control flow and memory in OpenCL C. Each op is one statement, and each value one variable.
#include "Emitter.h"

#include "../Portable/Portable.h"
#include "Expressions.h"
#include "kern/ABI/Launch.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace kern::opencl {

/// C promises 127 levels of blocks, and counts two for each branch or loop. Deeper ones are written with labels.
constexpr unsigned kMostNestedBlocks = 60;

std::string nameInSource(StringRef symbol, bool isKernel) {
  std::string name = isKernel ? "k" : "f";
  for (char c : symbol)
    name += c == '$' ? "_S" : std::string(1, c);
  return name;
}

namespace {

class FunctionWriter {
public:
  FunctionWriter(FunctionOpInterface function, Prelude &prelude, bool isVolatile, raw_ostream &out)
      : function(function), prelude(prelude), isVolatile(isVolatile), out(out) {}

  /// All that comes before the body of a func.func. Results after the first go through pointers.
  std::string signature();
  LogicalResult run();

private:
  using Strings = SmallVector<std::string>;

  void line(const std::string &text) { out.indent(2 * depth) << text << "\n"; }
  std::string fresh(StringRef prefix = "v") { return prefix.str() + std::to_string(count++); }
  std::string declaration(Type type, StringRef name) {
    return prelude.typeName(type) + (isa<RootType>(type) ? "" : " ") + name.str();
  }
  Strings namesOf(ValueRange values) {
    return map_to_vector<1>(values, [&](Value value) { return names.at(value); });
  }
  void define(Value value, const std::string &expression) {
    std::string start = expression.empty() ? "" : " = " + expression; // It may lie in `names`, which grows.
    line(declaration(value.getType(), names[value] = fresh()) + start + ";");
  }
  void alias(ValueRange values, ValueRange variables);
  void assign(ValueRange variables, ValueRange values);
  void nest(const std::string &opening, function_ref<void()> body);

  void openKernel();
  void write(Block &block);
  void write(Operation *op);
  void writeIf(scf::IfOp op);
  void writeFor(scf::ForOp op);
  void writeWhile(scf::WhileOp op);
  void writeCall(func::CallOp op);
  void writeReturn(ValueRange values);
  void writeLocal(MemLocalOp op);
  void writeAtomic(MemAtomicOp op);
  void writeArithmetic(Operation *op);
  std::string address(Value root, Value offset);
  std::string access(Value root, Value offset, Type type, uint64_t alignment);

  FunctionOpInterface function;
  Prelude &prelude;
  bool isVolatile; ///< Plain accesses of global memory are.
  raw_ostream &out;
  Names names;
  unsigned count = 0;
  unsigned depth = 1;
  bool isRefused = false;
};

} // namespace

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void FunctionWriter::alias(ValueRange values, ValueRange variables) {
  for (auto [value, name] : zip_equal(values, namesOf(variables)))
    names[value] = name;
}

/// All at once, as a loop may swap what it carries.
void FunctionWriter::assign(ValueRange variables, ValueRange values) {
  Strings targets = namesOf(variables);
  Strings sources = namesOf(values);
  for (auto [position, value] : enumerate(values)) {
    if (!isa<BlockArgument>(value) || !is_contained(variables.take_front(position), value))
      continue;
    sources[position] = fresh();
    line(declaration(value.getType(), sources[position]) + " = " + names.at(value) + ";");
  }
  for (auto [target, source] : zip_equal(targets, sources))
    if (target != source)
      line(formatv("{0} = {1};", target, source));
}

void FunctionWriter::nest(const std::string &opening, function_ref<void()> body) {
  line(opening + " {");
  ++depth;
  body();
  --depth;
}

void FunctionWriter::writeIf(scf::IfOp op) {
  for (Value result : op.getResults())
    define(result, "");
  auto side = [&](Region &region) {
    for (Block &block : region) {
      write(block);
      assign(op.getResults(), block.back().getOperands());
    }
  };
  std::string condition = names.at(op.getCondition());
  if (depth < kMostNestedBlocks) {
    nest("if (" + condition + ")", [&] { side(op.getThenRegion()); });
    if (!op.getElseRegion().empty())
      nest("} else", [&] { side(op.getElseRegion()); });
    return line("}");
  }
  std::string label = fresh("branch");
  line(formatv("if (!{0}) goto {1}_else;", condition, label));
  side(op.getThenRegion());
  line(formatv("goto {0}_end; {0}_else:;", label));
  side(op.getElseRegion());
  line(label + "_end:;");
}

void FunctionWriter::writeFor(scf::ForOp op) {
  for (auto [carried, first] : zip_equal(op.getRegionIterArgs(), op.getInitArgs()))
    define(carried, names.at(first));
  alias(op.getResults(), op.getRegionIterArgs());
  Value counter = op.getInductionVar();
  names[counter] = fresh("i");
  auto bound = [&](Value value) { return op.getUnsignedCmp() ? names.at(value) : spellSigned(names, value); };
  std::string start = declaration(counter.getType(), names.at(counter)) + " = " + names.at(op.getLowerBound());
  std::string test = bound(counter) + " < " + bound(op.getUpperBound());
  std::string step = names.at(counter) + " += " + names.at(op.getStep());
  auto body = [&] {
    write(*op.getBody());
    assign(op.getRegionIterArgs(), op.getYieldedValues());
  };
  if (depth < kMostNestedBlocks) {
    nest(formatv("for ({0}; {1}; {2})", start, test, step), body);
    return line("}");
  }
  std::string label = fresh("loop");
  line(formatv("{0}; {1}: if (!({2})) goto {1}_end;", start, label, test));
  body();
  line(formatv("{0}; goto {1}; {1}_end:;", step, label));
}

void FunctionWriter::writeWhile(scf::WhileOp op) {
  for (auto [carried, first] : zip_equal(op.getBeforeArguments(), op.getInits()))
    define(carried, names.at(first));
  for (Value result : op.getResults())
    define(result, "");
  alias(op.getAfterArguments(), op.getResults());
  auto body = [&](const std::string &leave) {
    write(*op.getBeforeBody());
    assign(op.getResults(), op.getConditionOp().getArgs());
    line(formatv("if (!{0}) {1};", names.at(op.getConditionOp().getCondition()), leave));
    write(*op.getAfterBody());
    assign(op.getBeforeArguments(), op.getYieldOp().getOperands());
  };
  if (depth < kMostNestedBlocks) {
    nest("for (;;)", [&] { body("break"); });
    return line("}");
  }
  std::string label = fresh("loop");
  line(label + ":;");
  body("goto " + label + "_end");
  line(formatv("goto {0}; {0}_end:;", label));
}

void FunctionWriter::writeCall(func::CallOp op) {
  Strings arguments = namesOf(op.getOperands());
  for (OpResult result : op.getResults()) {
    if (result.getResultNumber() == 0)
      continue;
    define(result, "");
    arguments.push_back("&" + names.at(result));
  }
  std::string call = nameInSource(op.getCallee(), /*isKernel=*/false) + "(" + llvm::join(arguments, ", ") + ")";
  op.getNumResults() == 0 ? line(call + ";") : define(op.getResult(0), call);
}

void FunctionWriter::writeReturn(ValueRange values) {
  for (size_t position = 1; position < values.size(); ++position)
    line(formatv("*result{0} = {1};", position, names.at(values[position])));
  if (!values.empty())
    line("return " + names.at(values.front()) + ";");
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

std::string FunctionWriter::address(Value root, Value offset) {
  return names.at(root) + (matchPattern(offset, m_Zero()) ? "" : " + " + spellSigned(names, offset));
}

std::string FunctionWriter::access(Value root, Value offset, Type type, uint64_t alignment) {
  Space space = cast<RootType>(root.getType()).getSpace();
  std::string qualifiers = (isVolatile && space == Space::Global ? "volatile " : "") + spaceName(space).str();
  return prelude.access(type, qualifiers, address(root, offset), alignment);
}

void FunctionWriter::writeLocal(MemLocalOp op) {
  line(formatv("uchar {0}[{1}] __attribute__((aligned({2})));", names[op] = fresh("array"),
               std::max<uint64_t>(op.getSize(), 1), op.getAlignment()));
}

/// The atomics of OpenCL C 1.2 are relaxed, and have the device's scope.
void FunctionWriter::writeAtomic(MemAtomicOp op) {
  bool isSigned = !op.getIsUnsigned() && is_contained({AtomicAction::Min, AtomicAction::Max}, op.getAction());
  std::string pointer =
      formatv("(volatile {0} {1} *)({2})", spaceName(op.getRoot().getType().getSpace()),
              integerName(op.getType().getIntOrFloatBitWidth(), isSigned), address(op.getRoot(), op.getOffset()));
  Strings values = isSigned ? Strings{spellSigned(names, op.getValues().front())} : namesOf(op.getValues());
  if (releases(op.getOrder()))
    line(prelude.fence(op.getScope()));
  std::string call = prelude.atomic(op, pointer, values);
  op->use_empty() ? line("(void)" + call + ";") : define(op, call);
  if (acquires(op.getOrder()))
    line(prelude.fence(op.getScope()));
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

void FunctionWriter::writeArithmetic(Operation *op) {
  if (isPartOfSums(op))
    return;
  bool isKnown = op->getNumResults() > 0;
  for (OpResult result : op->getResults()) {
    std::string expression = spellExpression(prelude, names, result);
    isKnown &= !expression.empty();
    define(result, expression);
  }
  if (!isKnown && !std::exchange(isRefused, true))
    op->emitOpError("cannot be written in OpenCL C in this form");
}

void FunctionWriter::write(Block &block) {
  for (Operation &op : block.without_terminator())
    write(&op);
}

void FunctionWriter::write(Operation *op) {
  auto gives = [&](const std::string &expression) { define(op->getResult(0), expression); };
  auto query = [&](StringRef builtin, gpu::Dimension dimension) {
    names[op->getResult(0)] = formatv("{0}({1})", builtin, static_cast<unsigned>(dimension));
  };
  TypeSwitch<Operation *>(op)
      .Case([&](scf::IfOp choice) { writeIf(choice); })
      .Case([&](scf::ForOp loop) { writeFor(loop); })
      .Case([&](scf::WhileOp loop) { writeWhile(loop); })
      .Case([&](func::CallOp call) { writeCall(call); })
      .Case([&](MemTrapOp) { line("return;"); })
      .Case([&](arith::ConstantOp constant) { names[constant] = spellLiteral(prelude, constant.getValue()); })
      .Case([&](UndefinedOp) { gives("0"); })
      .Case([&](gpu::ThreadIdOp id) { query("get_local_id", id.getDimension()); })
      .Case([&](gpu::BlockIdOp id) { query("get_group_id", id.getDimension()); })
      .Case([&](gpu::BlockDimOp size) { query("get_local_size", size.getDimension()); })
      .Case(
          [&](MemLoadOp load) { gives(access(load.getRoot(), load.getOffset(), load.getType(), load.getAlignment())); })
      .Case([&](MemStoreOp store) {
        Value value = store.getValue();
        line(access(store.getRoot(), store.getOffset(), value.getType(), store.getAlignment()) + " = " +
             names.at(value) + ";");
      })
      .Case([&](MemAtomicOp atomic) { writeAtomic(atomic); })
      .Case([&](MemLocalOp local) { writeLocal(local); })
      .Case([&](MemTableOp table) {
        gives("(__constant uchar *)" + prelude.table(cast<DenseElementsAttr>(table.getValues())));
      })
      .Case([&](MemSharedOp) {
        gives(op->hasAttr(portable::kVotes) ? "(__local uchar *)votes" : "(__local uchar *)shared");
      })
      .Case([&](MemAddressOp root) { gives("(uintptr_t)" + names.at(root.getRoot())); })
      .Case([&](FenceOp fence) { line(prelude.fence(fence.getScope())); })
      .Case([&](GroupBarrierOp) { line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"); })
      .Default([&](Operation *) { writeArithmetic(op); });
}

std::string FunctionWriter::signature() {
  Strings parameters;
  for (BlockArgument argument : function.getArguments())
    parameters.push_back(declaration(argument.getType(), names[argument] = formatv("a{0}", argument.getArgNumber())));
  ArrayRef<Type> results = function.getResultTypes();
  for (size_t position = 1; position < results.size(); ++position)
    parameters.push_back(declaration(results[position], formatv("__private *result{0}", position).str()));
  std::string name = nameInSource(function.getName(), /*isKernel=*/false);
  return formatv("static {0}({1})", results.empty() ? "void " + name : declaration(results.front(), name),
                 parameters.empty() ? "void" : llvm::join(parameters, ", "));
}

/// Launch.h gives the parameters.
void FunctionWriter::openKernel() {
  bool hasGroups = function->hasAttr(low::kGroupShape);
  Strings parameters;
  for (BlockArgument argument : function.getArguments())
    if (isa<RootType>(argument.getType()))
      parameters.push_back(formatv("__global uchar *buffer{0}", argument.getArgNumber()));
  bool isPacked = parameters.size() + function.getNumArguments() + (hasGroups ? 1 : 0) > kMaxOpenCLParameters;
  for (BlockArgument argument : function.getArguments()) {
    names[argument] = formatv(isPacked ? "words[{0}]" : "word{0}", argument.getArgNumber());
    if (!isPacked)
      parameters.push_back("ulong " + names.at(argument));
  }
  if (isPacked)
    parameters.emplace_back("__global const ulong *restrict words");
  if (hasGroups) {
    parameters.emplace_back("__local uint4 *shared"); // The type aligns it.
    out << "__attribute__((reqd_work_group_size(" << function->getAttrOfType<IntegerAttr>(low::kGroupSize).getInt()
        << ", 1, 1)))\n";
  }
  out << "__kernel void " << nameInSource(function.getName(), /*isKernel=*/true) << "(\n    "
      << llvm::join(parameters, ",\n    ") << ") {\n";

  function.walk([&](MemSharedOp op) {
    if (op->hasAttr(portable::kVotes))
      line(formatv("__local uint votes[{0}];", portable::kVoteBytes / 4));
  });
  for (BlockArgument argument : function.getArguments())
    if (isa<RootType>(argument.getType()))
      define(argument, formatv("buffer{0} + {1}", argument.getArgNumber(), names.at(argument)));
}

LogicalResult FunctionWriter::run() {
  if (isa<gpu::GPUFuncOp>(function))
    openKernel();
  else
    out << signature() << " {\n";
  write(function.front());
  writeReturn(function.front().back().getOperands());
  out << "}\n";
  return failure(isRefused);
}

LogicalResult checkNamesInSource(gpu::GPUModuleOp kernels) {
  llvm::StringMap<Operation *> owners;
  for (auto function : kernels.getOps<FunctionOpInterface>()) {
    StringRef symbol = function.getName();
    // No word of the language, and no name of the emitter's own, holds what a dollar sign becomes.
    if (!symbol.contains('$') || !all_of(symbol, [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; }))
      return function.emitError("a name in the low-level form must have a '$', and else only letters, digits and '_'");
    auto [owner, isNew] = owners.try_emplace(nameInSource(symbol, isa<gpu::GPUFuncOp>(function)), function);
    if (!isNew) {
      InFlightDiagnostic error = function.emitError()
                                 << "two functions would be called '" << owner->first() << "' on OpenCL; rename one";
      error.attachNote(owner->second->getLoc()) << "this is the other";
      return error;
    }
  }
  return success();
}

/// Whether it orders accesses for other groups. Within a group, barriers and fences need no help from `volatile`.
static bool ordersForDevice(Operation *function) {
  auto visit = [](Operation *op) {
    auto fence = dyn_cast<FenceOp>(op);
    auto atomic = dyn_cast<MemAtomicOp>(op);
    bool orders = (fence && fence.getScope() == Scope::Device) ||
                  (atomic && atomic.getScope() == Scope::Device && atomic.getOrder() != Order::Relaxed);
    return orders ? WalkResult::interrupt() : WalkResult::advance();
  };
  return function->walk(visit).wasInterrupted();
}

FailureOr<std::string> emitSource(gpu::GPUModuleOp kernels) {
  auto outlined = kernels.getOps<func::FuncOp>();
  bool mayCallOrder = any_of(outlined, ordersForDevice);
  auto needsVolatile = [&](gpu::GPUFuncOp kernel) { return mayCallOrder || ordersForDevice(kernel); };
  bool mayCallerNeedVolatile = any_of(kernels.getOps<gpu::GPUFuncOp>(), needsVolatile);

  Prelude prelude;
  std::string functions = outlined.empty() ? "" : "\n";
  llvm::raw_string_ostream out(functions);
  for (func::FuncOp function : outlined)
    out << FunctionWriter(function, prelude, /*isVolatile=*/false, out).signature() << ";\n";
  for (auto function : kernels.getOps<FunctionOpInterface>()) {
    auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
    out << "\n";
    if (failed(FunctionWriter(function, prelude, kernel ? needsVolatile(kernel) : mayCallerNeedVolatile, out).run()))
      return failure();
  }
  std::string source;
  llvm::raw_string_ostream whole(source);
  prelude.print(whole);
  return source + functions;
}

} // namespace kern::opencl
