// The interpreter's ops that stand in programs: scratch, launches of functions, and the algorithms.
#include "Interpreter.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace kern {

Interpreter::Result Interpreter::scratch(ScratchOp op, Abstracts operands) {
  KERN_TRY(count, toIndex(operands[0], "the length of scratch"));
  KERN_TRY(element, toType(operands[1]));
  if (!isStorable(element) || isa<ArrayType>(element))
    return error() << "the elements of scratch are numbers or structs of numbers, but this is " << spell(element);
  return known(ScratchOp::create(builder, loc, ViewType::dense(element, ShapedType::kDynamic), materialize(count),
                                 op.getZeroed()));
}

LogicalResult Interpreter::dispatch(DispatchOp op) {
  KERN_TRY(extent, toIndex(values.lookup(op.getExtent()), "the extent of a launch"));
  SmallVector<Abstract> parts = operandsOf(op.getArguments());
  parts.insert(parts.begin(), values.lookup(op.getCallee()));
  KERN_TRY(call, bundle(Kind::Tuple, parts));
  if (call.holds(std::mem_fn(&Abstract::isVariable)))
    return error() << "a kernel cannot reach the variables of its program; pass their values as arguments";

  Specializer::Dispatch request{.call = withHoles(call), .fast = mode.fast};
  if (!op.getGroups().empty()) {
    request.threads = values.lookup(op.getGroups()[0]).integer().value_or(0);
    request.occupancy = values.lookup(op.getGroups()[1]).integer().value_or(-1);
    if (request.threads < 1 || request.occupancy < 0)
      return error() << "the threads of a group, 1 or more, and its occupancy must be known at compile time";
  }
  KERN_TRY(kernel, engine.makeKernel(request, loc));
  SmallVector<Value> arguments;
  if (failed(appendValues(request.call, call, arguments)))
    return failure();
  LaunchOp::create(builder, loc, kernel.getSymName(), materialize(extent), arguments);
  return success();
}

/// Fills a region of an algorithm with a call of `callee`. If that is none, the region only converts its parameter.
LogicalResult Interpreter::fillCallback(Region &region, const Abstract &callee, TypeRange parameters, Type result) {
  OpBuilder::InsertionGuard guard(builder);
  llvm::SaveAndRestore onDevice(mode.onHost, false);
  Location start = loc;
  Block *body = builder.createBlock(&region, {}, parameters, SmallVector<Location>(parameters.size(), loc));
  auto arguments = map_to_vector(body->getArguments(), [&](Value parameter) { return known(parameter); });
  KERN_TRY(given, callee.is(Kind::None) ? Result(arguments.front()) : applyApart(callee, arguments));
  // What does not convert is the fault of the function, so the error stands there.
  FuncOp source = callee.is(Kind::Function) ? engine.lookup(cast<StringAttr>(callee.constant)) : nullptr;
  loc = source && !isa<UnknownLoc>(source.getLoc()) ? source.getLoc() : start;
  if (given.is(Kind::None))
    return error() << "this function must give " << spell(result) << ", but it returns nothing";
  KERN_TRY(converted, isBool(result) ? truth(given) : convert(given, result));
  loc = start;
  YieldOp::create(builder, loc, materialize(converted));
  return success();
}

template <typename Op, typename... Options>
FailureOr<Operation *> Interpreter::fold(Op op, Value input, Value output, Options... options) {
  Type from = elementLike(input.getType());
  Type type = elementLike(output.getType());
  Value identity;
  if (Abstract given = orNone(op.getIdentity()); !given.is(Kind::None)) {
    KERN_TRY(converted, valueAs(given, type));
    identity = converted;
  }
  auto made = Op::create(builder, loc, input, output, options..., op.getCombinerAttr(), identity, Value(), Value());
  Abstract map = orNone(op.getMapValue());
  if ((!map.is(Kind::None) || from != type) && failed(fillCallback(made.getMap(), map, from, type)))
    return failure();
  Abstract combine = orNone(op.getCombineValue());
  if (combine.is(Kind::None))
    return made.getOperation();
  if (failed(fillCallback(made.getCombine(), combine, {type, type}, type)))
    return failure();
  Block &body = made.getCombine().front();
  made.setCombiner(engine.recognize(body, body.back().getOperand(0), body.getArgument(0), body.getArgument(1)));
  if (made.getCombiner()) {
    body.dropAllReferences();
    body.erase();
  }
  return made.getOperation();
}

LogicalResult Interpreter::algorithm(AlgorithmOpInterface op) {
  SmallVector<Value> views;
  for (Value operand : llvm::concat<Value>(op.getInputs(), op.getOutputs())) {
    if (failed(toView(values.lookup(operand))))
      return failure();
    views.push_back(values.lookup(operand).value);
  }
  ValueRange inputs = ValueRange(views).take_front(op.getInputs().size());
  ValueRange outputs = ValueRange(views).drop_front(inputs.size());
  Type element = elementLike(views.front().getType());
  Type position = indexType(builder.getContext());

  using Made = FailureOr<Operation *>;
  Made made =
      TypeSwitch<Operation *, Made>(op)
          .Case([&](ReduceOp reduce) { return fold(reduce, inputs[0], outputs[0]); })
          .Case([&](ScanOp scan) { return fold(scan, inputs[0], outputs[0], scan.getPrefixAttr()); })
          .Case<SortOp, ArgsortOp>([&](auto sort) -> Operation * {
            return decltype(sort)::create(builder, loc, inputs, outputs, sort.getDescending());
          })
          .Case([&](HistogramOp source) -> Made {
            auto counting = HistogramOp::create(builder, loc, inputs, outputs, Value());
            Abstract bin = orNone(source.getBinValue());
            if (!bin.is(Kind::None) && failed(fillCallback(counting.getBin(), bin, element, position)))
              return failure();
            return counting.getOperation();
          })
          .Case([&](SelectOp source) -> Made {
            auto select = SelectOp::create(builder, loc, inputs, outputs, source.getIndexed(), Value());
            SmallVector<Type> parameters = {element, position};
            parameters.resize(source.getIndexed() ? 2 : 1);
            if (failed(fillCallback(select.getKeep(), orNone(source.getKeepValue()), parameters, builder.getI1Type())))
              return failure();
            return select.getOperation();
          });
  return failed(made) ? failure() : verifyEmitted(*made);
}

Interpreter::Result Interpreter::onHost(Operation &op, Abstracts operands) {
  if (!mode.onHost)
    return error() << op.getName() << " runs on the host, so only a program can use it, and no kernel";
  if (auto array = dyn_cast<ScratchOp>(op))
    return scratch(array, operands);
  if (isa<ComputeUnitsOp>(op))
    return emit<ComputeUnitsOp>(indexType(builder.getContext()));
  auto launch = dyn_cast<DispatchOp>(op);
  if (failed(launch ? dispatch(launch) : algorithm(cast<AlgorithmOpInterface>(op))))
    return failure();
  return Abstract::ofKind(Kind::None);
}

} // namespace kern
