#include "kern/Transforms/Entry.h"

#include "Checks/Arithmetic.h"
#include "kern/ABI/Launch.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kern {

/// Gathers the ops that give `value`, each after those that it uses. False unless the host can do the same.
static bool findHostOps(Value value, KernelOp kernel, SetVector<Operation *> &ops) {
  Operation *op = value.getDefiningOp();
  if (!op || ops.contains(op))
    return op || value.getParentBlock() == &kernel.getBlock();
  bool isKnown = isa<ConstantOp, GroupCountOp, ExtentOp, GetOp, CastOp, CmpOp, WhereOp, AddOp, SubOp, MulOp, FloorDivOp,
                     ModOp, MinOp, MaxOp, AndOp, OrOp, XorOp, NotOp, NegOp, AbsOp, ShlOp, ShrOp>(op);
  if (!isKnown || isFloat(value.getType()) ||
      !all_of(op->getOperands(), [&](Value x) { return !isFloat(x.getType()) && findHostOps(x, kernel, ops); }))
    return false;
  ops.insert(op);
  return true;
}

/// Moves the shared arrays to the top of the kernel, and gives their bytes as a value of the program.
static FailureOr<Value> placeSharedArrays(KernelOp kernel, ProgramOp program) {
  SetVector<Operation *> ops;
  WalkResult walk = kernel.walk([&](SharedOp array) -> WalkResult {
    if (!all_of(array.getArguments(), [&](Value extent) { return findHostOps(extent, kernel, ops); }))
      return array.emitError("the shape of a shared array must be known at launch: it can follow by integer arithmetic "
                             "from constants, scalar arguments, the shapes of array arguments, and the launch's shape");
    ops.insert(array);
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  for (Operation *op : reverse(ops))
    op->moveBefore(&kernel.getBlock(), kernel.getBlock().begin());

  Arithmetic build(OpBuilder::atBlockEnd(&program.getBlock()), kernel.getLoc());
  ValueRange arguments = program.getBlock().getArguments();
  IRMapping copies;
  copies.map(kernel.getParameters(), arguments.drop_front(kernel.getRank()));
  Value most = build.number(kManySharedBytes);
  Value total = build.number(0);
  Value isNegative = build.boolean(false);
  for (Operation *op : ops) {
    auto array = dyn_cast<SharedOp>(op);
    if (auto count = dyn_cast<GroupCountOp>(op))
      copies.map(count.getResult(), arguments[count.getAxis().value_or(0)]);
    else if (!array)
      build.builder.clone(*op, copies);
    if (!array)
      continue;
    auto type = cast<ViewType>(array.getType());
    auto open = array.getArguments().begin();
    Value bytes = build.make<MinOp>(build.number(sizeOf(type.getElementType())), most);
    for (int64_t fixed : type.getShape()) {
      Value extent = ShapedType::isDynamic(fixed) ? copies.lookup(*open++) : build.number(fixed);
      isNegative = build.either(isNegative, build.less(extent, build.number(0)));
      bytes = build.make<MinOp>(build.make<MulOp>(bytes, build.make<MinOp>(extent, most)), most);
    }
    bytes = build.make<AddOp>(bytes, build.number(low::kSharedAlignment - 1));
    total = build.make<AddOp>(total, build.make<AndOp>(bytes, build.number(-low::kSharedAlignment)));
  }
  return build.make<WhereOp>(isNegative, build.number(-1), total);
}

FailureOr<ProgramOp> makeEntry(KernelOp kernel, SymbolTable &symbols) {
  OpBuilder builder(kernel);
  Location loc = kernel.getLoc();
  unsigned rank = kernel.getRank();
  Type index = indexType(kernel.getContext());
  SmallVector<Type> types(rank, index);
  append_range(types, ValueRange(kernel.getParameters()).getTypes());
  SmallVector<Attribute> names;
  for (unsigned axis = 0; axis < rank && kernel.hasGroups(); ++axis)
    names.push_back(builder.getStringAttr("groups" + Twine(axis)));
  append_range(names, kernel.getNames());

  std::string name = kernel.getSymName().str();
  symbols.remove(kernel);
  auto program = ProgramOp::create(builder, loc, name, builder.getArrayAttr(names), rank);
  symbols.insert(program);
  kernel.setVariant(Variant::General);
  kernel.setSymName(name + "$general");
  StringAttr general = symbols.insert(kernel);
  Block *body = builder.createBlock(&program.getBodyRegion(), {}, types, SmallVector<Location>(types.size(), loc));
  SmallVector<Value> arguments(body->getArguments().drop_front(rank));

  if (kernel.hasGroups()) {
    program->setAttr(low::kGroupShape, kernel.getGroupShapeAttr());
    FailureOr<Value> bytes = placeSharedArrays(kernel, program);
    if (failed(bytes))
      return failure();
    arguments.push_back(*bytes);
    kernel.getBlock().addArgument(index, loc);
    names.push_back(builder.getStringAttr("shared_bytes"));
    kernel.setNamesAttr(builder.getArrayAttr(ArrayRef(names).drop_front(rank)));
  }
  LaunchOp::create(builder, loc, general.getValue(), body->getArguments().take_front(rank), arguments);
  ReturnOp::create(builder, loc);
  return program;
}

void inlineEntry(ProgramOp entry, KernelOp kernel, ArrayRef<LaunchOp> launches, SymbolTable &symbols) {
  for (LaunchOp launch : launches) {
    OpBuilder builder(launch);
    IRMapping mapping;
    mapping.map(entry.getBlock().getArguments(), launch.getOperands());
    for (Operation &op : entry.getBlock().without_terminator())
      builder.clone(op, mapping);
    launch.erase();
  }
  if (kernel.getInternal())
    symbols.erase(entry);
}

} // namespace kern
