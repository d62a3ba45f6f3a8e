// The specializer's kernels and programs: those that instances ask for, and those that programs dispatch.
#include "Interpreter.h"

using namespace mlir;

namespace kern {

bool mentionsF64(Attribute attribute) {
  if (auto constant = dyn_cast<ConstAttr>(attribute))
    return mentionsF64(constant.getValue());
  return isa<TypeAttr>(attribute) &&
         attribute.walk([](Float64Type) { return WalkResult::interrupt(); }).wasInterrupted();
}

void Specializer::startEntry(StringRef name) {
  entryName = sourceName(name);
  unrolledCopies = interpretedOps = specializations = 0;
  ++kernelNumber;
  provided.clear();
  dispatched.clear();
}

FailureOr<RoutineOpInterface> Specializer::declare(InstanceOp instance, RoutineOpInterface generic, ArrayAttr names,
                                                   const Mode &mode) {
  OpBuilder builder(module.getContext());
  Location loc = generic.getLoc();
  if (mode.groupShape && failed(requireGroupFits(loc, mode.groupShape, target)))
    return failure();
  Operation *routine = nullptr;
  if (auto kernel = dyn_cast<KernelOp>(*generic)) {
    IntegerAttr occupancy = instance.getOccupancyAttr() ? instance.getOccupancyAttr() : kernel.getOccupancyAttr();
    IntegerAttr groupSize = instance.getGroupSizeAttr() ? instance.getGroupSizeAttr() : kernel.getGroupSizeAttr();
    routine = KernelOp::create(builder, loc, instance.getSymName(), names, mode.fast,
                               kernel.getUnchecked() || instance.getUnchecked(), mode.groupShape ? nullptr : groupSize,
                               mode.groupShape, occupancy, kernel.hasGroups() ? 0 : instance.getRank(), nullptr,
                               nullptr, kernel.getInternal());
  } else {
    routine = ProgramOp::create(builder, loc, instance.getSymName(), names, 0);
  }
  symbols.insert(routine);
  return cast<RoutineOpInterface>(routine);
}

LogicalResult Specializer::instantiate(InstanceOp instance, RoutineOpInterface generic) {
  OpBuilder builder(module.getContext());
  Location loc = generic.getLoc();
  auto kernel = dyn_cast<KernelOp>(*generic);
  size_t indexCount = kernel ? kernel.getIndexCount() : 0;
  size_t rank = indexCount == 0 ? 0 : instance.getRank();
  startEntry(instance.getSymName());
  namesF64 = any_of(instance.getArguments(), mentionsF64);

  SmallVector<Attribute> names;
  SmallVector<Type> types(rank, indexType(module.getContext()));
  for (unsigned axis = 0; axis < rank; ++axis)
    names.push_back(indexCount == rank
                        ? generic.getNames()[axis]
                        : builder.getStringAttr(cast<StringAttr>(generic.getNames()[0]).getValue() + Twine(axis)));
  std::vector<Abstract> shapes;
  for (auto [argument, name] :
       zip_equal(instance.getArguments(), generic.getNames().getValue().drop_front(indexCount))) {
    auto type = dyn_cast<TypeAttr>(argument);
    shapes.push_back(type ? Abstract::ofType(type.getValue()) : literal(cast<ConstAttr>(argument).getValue()));
    if (type) {
      types.push_back(shapes.back().runtimeType(module.getContext()));
      names.push_back(name);
    }
  }

  Mode mode{.fast = (kernel && kernel.getFastMath()) || instance.getFastMath(),
            .groupShape = instance.getGroupShapeAttr(),
            .onHost = !kernel};
  KERN_TRY(routine, declare(instance, generic, builder.getArrayAttr(names), mode));
  Block *body = builder.createBlock(&routine.getBodyRegion(), {}, types, SmallVector<Location>(types.size(), loc));
  Interpreter interpreter(*this, mode, builder, loc);

  std::vector<Abstract> arguments;
  for (Value index : body->getArguments().take_front(rank))
    arguments.push_back(interpreter.known(index));
  if (indexCount != rank)
    arguments = {Abstract::ofItems(Abstract::Kind::Tuple, arguments)};
  const BlockArgument *parameter = body->getArguments().begin() + rank;
  for (auto [argument, shape] : zip_equal(instance.getArguments(), shapes)) {
    arguments.push_back(isa<TypeAttr>(argument) ? interpreter.known(*parameter++) : shape);
    arguments.back().weak = shape.weak;
  }

  stack.push_back({generic, shapes, instance.getLoc()});
  if (failed(interpreter.run(generic, arguments)))
    return failure();
  stack.pop_back();
  if (std::optional<Raise> raise = interpreter.findings().certainRaise)
    return reportRaise(*raise, {generic, shapes, instance.getLoc()});
  ReturnOp::create(builder, loc);
  return success();
}

FailureOr<KernelOp> Specializer::makeKernel(const Dispatch &request, Location loc) {
  for (const auto &[earlier, kernel] : dispatched)
    if (earlier == request)
      return kernel;
  OpBuilder builder(module.getContext());
  Mode mode{.fast = request.fast,
            .groupShape = request.threads > 0 ? builder.getDenseI64ArrayAttr(request.threads) : nullptr};
  if (mode.groupShape && failed(requireGroupFits(loc, mode.groupShape, target)))
    return failure();
  const Abstract &callee = request.call.items().front();
  StringRef function = callee.is(Abstract::Kind::Function) ? cast<StringAttr>(callee.constant).getValue() : "call";
  unsigned indexCount = mode.groupShape ? 0 : 1;
  SmallVector<Attribute> names(indexCount, builder.getStringAttr("i"));
  nameHoles(builder.getStringAttr("x"), request.call, names);
  auto kernel = KernelOp::create(builder, loc, entryName + "$" + sourceName(function).str(),
                                 builder.getArrayAttr(names), mode.fast, /*unchecked=*/false, nullptr, mode.groupShape,
                                 request.occupancy > 0 ? builder.getI64IntegerAttr(request.occupancy) : nullptr,
                                 indexCount, nullptr, nullptr, /*internal=*/true);
  symbols.insert(kernel);
  Block *body = builder.createBlock(&kernel.getBodyRegion());
  Interpreter interpreter(*this, mode, builder, loc);
  std::vector<Abstract> arguments;
  if (indexCount > 0)
    arguments.push_back(interpreter.known(body->addArgument(indexType(module.getContext()), loc)));
  Abstract call = addParameters(*body, request.call, loc);
  append_range(arguments, call.items().drop_front());
  if (failed(interpreter.apply(call.items().front(), arguments)))
    return failure();
  ReturnOp::create(builder, loc);
  return dispatched.emplace_back(request, kernel).second;
}

} // namespace kern
