// The Importer's numbers and control flow.
#include "Importer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

Importer::Importer(SymbolTable &symbols, Location loc, Importer *host)
    : symbols(symbols), host(host), entryLoc(loc), builder(loc, loc.getContext()) {
  builder.setInsertionPointToEnd(body.get());
}

Value Importer::get(Value source) {
  if (Value known = values.lookup(source))
    return known;
  return values[source] = capture(source);
}

Value Importer::as(Type type, Value value) {
  return value.getType() == type ? value : builder.createOrFold<BitcastOp>(type, value);
}

Value Importer::getSigned(Value source, bool isUnsigned) {
  Value value = get(source);
  return as(withSign(value.getType(), isUnsigned), value);
}

Importer::Values Importer::getSigned(ValueRange sources) {
  return map_to_vector(sources, [&](Value source) { return getSigned(source); });
}

Value Importer::getSigned(OpFoldResult source) {
  auto number = dyn_cast<Attribute>(source);
  return number ? index(cast<IntegerAttr>(number).getInt()) : getSigned(cast<Value>(source));
}

LogicalResult Importer::give(Value source, Value made) {
  values[source] = isa<ViewType>(made.getType()) ? made : as(source.getType(), made);
  return success();
}

Value Importer::index(int64_t number) {
  return ConstantOp::create(builder, builder.getIntegerAttr(indexType(builder.getContext()), number));
}

Value Importer::compare(Predicate predicate, Value x, Value y) { return builder.createOrFold<CmpOp>(predicate, x, y); }

Value Importer::divideUp(Value x, Value y) {
  return builder.createOrFold<NegOp>(apply<FloorDivOp>(builder.createOrFold<NegOp>(x), y));
}

LogicalResult Importer::convertBlock(Block &block) {
  return success(
      all_of(block.without_terminator(), [&](Operation &op) { return succeeded(convert(&op)) && !hasFailed; }));
}

LogicalResult Importer::convertStructured(Operation *op) {
  auto passOn = [&](Operation *from) {
    return map_to_vector(from->getOperands(), [&](Value operand) { return loosen(get(operand)); });
  };
  Values operands = passOn(op);
  OperationState state(op->getLoc(), op->getName(), operands, TypeRange(), op->getAttrs());
  // The types that the latest op has handed on. Conditions and bounds come before them.
  SmallVector<Type> handed(ValueRange(operands).getTypes());
  for (Region &region : op->getRegions()) {
    Region *made = state.addRegion();
    if (region.empty())
      continue;
    OpBuilder::InsertionGuard guard(builder);
    SmallVector<Type> types(ArrayRef(handed).take_back(region.getNumArguments()));
    Block *block = builder.createBlock(made, {}, types, SmallVector<Location>(types.size(), op->getLoc()));
    for (auto [source, argument] : zip_equal(region.getArguments(), block->getArguments()))
      values[source] = argument;
    if (failed(convertBlock(region.front())))
      return failure();
    Operation *end = region.front().getTerminator();
    Values given = passOn(end);
    builder.create(OperationState(end->getLoc(), end->getName(), given, TypeRange()));
    handed = to_vector(ValueRange(given).getTypes());
    if (region.getRegionNumber() == 0)
      state.addTypes(ArrayRef(handed).take_back(op->getNumResults()));
  }
  for (auto [source, result] : zip_equal(op->getResults(), builder.create(state)->getResults()))
    values[source] = result;
  return success();
}

FailureOr<Importer::Values> Importer::convertLoop(scf::ParallelOp loop, unsigned axis, const Values &carried) {
  if (axis == loop.getNumLoops()) {
    if (failed(convertBlock(*loop.getBody())))
      return failure();
    auto end = cast<scf::ReduceOp>(loop.getBody()->getTerminator());
    Values next;
    for (auto [sum, term, region] : zip_equal(carried, end.getOperands(), end.getReductions())) {
      Value value = get(term);
      values[region.getArgument(0)] = sum;
      values[region.getArgument(1)] = value;
      if (failed(convertBlock(region.front())))
        return failure();
      next.push_back(get(region.front().getTerminator()->getOperand(0)));
    }
    return next;
  }
  Values bounds = {get(loop.getLowerBound()[axis]), get(loop.getUpperBound()[axis]), get(loop.getStep()[axis])};
  auto made = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], carried, [](auto &&...) {});
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(made.getBody());
  values[loop.getInductionVars()[axis]] = made.getInductionVar();
  FailureOr<Values> next = convertLoop(loop, axis + 1, to_vector_of<Value>(made.getRegionIterArgs()));
  if (failed(next))
    return failure();
  scf::YieldOp::create(builder, *next);
  return Values(made.getResults());
}

/// Plans and the proofs of bounds know only kern's own arithmetic. Null for an op that has no exact twin there.
Value Importer::raiseInteger(Operation *op) {
  if (op->getNumOperands() == 0 ||
      !all_of(op->getOperandTypes(), [](Type type) { return isForeignInteger(type) || isBool(type); }))
    return {};
  auto binary = [&]<typename Op>() { return apply<Op>(getSigned(op->getOperand(0)), getSigned(op->getOperand(1))); };
  if (Value made = TypeSwitch<Operation *, Value>(op)
                       .Case([&](arith::AndIOp) { return binary.operator()<AndOp>(); })
                       .Case([&](arith::OrIOp) { return binary.operator()<OrOp>(); })
                       .Case([&](arith::XOrIOp) { return binary.operator()<XorOp>(); })
                       .Default(Value());
      made || isBool(op->getOperand(0).getType()) || isBool(op->getResult(0).getType()) != isa<arith::CmpIOp>(op))
    return made;
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::AddIOp) { return binary.operator()<AddOp>(); })
      .Case([&](arith::SubIOp) { return binary.operator()<SubOp>(); })
      .Case([&](arith::MulIOp) { return binary.operator()<MulOp>(); })
      .Case([&](arith::MinSIOp) { return binary.operator()<MinOp>(); })
      .Case([&](arith::MaxSIOp) { return binary.operator()<MaxOp>(); })
      .Case([&](arith::ShLIOp) { return binary.operator()<ShlOp>(); })
      .Case([&](arith::ShRSIOp) { return binary.operator()<ShrOp>(); })
      .Case([&](arith::FloorDivSIOp) { return binary.operator()<FloorDivOp>(); })
      .Case([&](math::IPowIOp) { return binary.operator()<PowOp>(); })
      .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
          [&](auto cast) { return builder.createOrFold<CastOp>(withSign(cast.getType()), getSigned(cast.getIn())); })
      .Case([&](arith::CmpIOp test) {
        using enum Predicate;
        static constexpr std::array kPredicates = {Eq, Ne, Lt, Le, Gt, Ge};
        auto position = static_cast<size_t>(test.getPredicate());
        return position < kPredicates.size()
                   ? compare(kPredicates[position], getSigned(test.getLhs()), getSigned(test.getRhs()))
                   : Value();
      })
      .Default([&](Operation *) { return isProgram ? raiseHostDivision(op) : Value(); });
}

/// A plan only rounds down, and has no unsigned order. So it takes an unsigned op only for operands that mean the same.
Value Importer::raiseHostDivision(Operation *op) {
  bool isUnsigned = isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp, arith::MinUIOp, arith::MaxUIOp>(op);
  if (!isUnsigned && !isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp>(op))
    return {};
  Value x = getSigned(op->getOperand(0));
  Value y = getSigned(op->getOperand(1));
  Value zero = ConstantOp::create(builder, builder.getZeroAttr(x.getType()));
  if (isUnsigned)
    AssertOp::create(builder, compare(Predicate::Ge, apply<MinOp>(x, y), zero),
                     "a program takes unsigned operands only without their top bit", ValueRange());
  if (isa<arith::MinUIOp, arith::MaxUIOp>(op))
    return isa<arith::MinUIOp>(op) ? apply<MinOp>(x, y) : apply<MaxOp>(x, y);
  if (isa<arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return divideUp(x, y);
  Value quotient = builder.createOrFold<WhereOp>(compare(Predicate::Lt, apply<XorOp>(x, y), zero), divideUp(x, y),
                                                 apply<FloorDivOp>(x, y));
  return isa<arith::RemSIOp, arith::RemUIOp>(op) ? apply<SubOp>(x, apply<MulOp>(quotient, y)) : quotient;
}

/// The functions of `math` that kern has under no name of its own. Null for any other op.
Value Importer::expandMath(Operation *op) {
  auto operand = [&](unsigned position) { return get(op->getOperand(position)); };
  if (isa<math::ClampFOp>(op))
    return apply<arith::MaximumFOp>(apply<arith::MinimumFOp>(operand(0), operand(2)), operand(1));
  if (isa<math::FPowIOp>(op)) {
    // The exponent may round to an even float, so the sign is taken from the integer.
    Type real = operand(0).getType();
    Value size = apply<math::PowFOp>(math::AbsFOp::create(builder, operand(0)),
                                     arith::SIToFPOp::create(builder, real, operand(1)));
    Value isOdd = arith::TruncIOp::create(builder, builder.getI1Type(), operand(1));
    return arith::SelectOp::create(builder, isOdd, apply<math::CopySignOp>(size, operand(0)), size);
  }
  if (!isa<math::RoundOp>(op))
    return {};
  APFloat belowHalf(cast<FloatType>(operand(0).getType()).getFloatSemantics(), "0.5");
  belowHalf.next(/*nextDown=*/true);
  Value step = arith::ConstantOp::create(builder, builder.getFloatAttr(operand(0).getType(), belowHalf));
  return math::TruncOp::create(builder, apply<arith::AddFOp>(operand(0), apply<math::CopySignOp>(step, operand(0))));
}

static LogicalResult checkTypes(Operation *op) {
  auto isKnown = [](Type type) {
    auto array = dyn_cast<MemRefType>(type);
    return isScalar(withSign(array ? array.getElementType() : type)) && (!array || array.isStrided());
  };
  for (Type type : llvm::concat<Type>(to_vector(op->getOperandTypes()), to_vector(op->getResultTypes())))
    if (!isKnown(type) && !isa<gpu::AsyncTokenType>(type))
      return op->emitOpError() << "uses the type " << type << ", which kern does not have";
  return success();
}

LogicalResult Importer::convert(Operation *op) {
  builder.setLoc(op->getLoc());
  if (failed(checkTypes(op)))
    return failure();
  if (std::optional<LogicalResult> done = isProgram ? convertOnHost(op) : std::nullopt)
    return *done;
  if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
    return convertStructured(op);
  if (auto loop = dyn_cast<scf::ParallelOp>(op)) {
    FailureOr<Values> sums =
        convertLoop(loop, 0, map_to_vector(loop.getInitVals(), [&](Value start) { return get(start); }));
    for (auto [result, sum] : zip(op->getResults(), sums.value_or(Values())))
      values[result] = sum;
    return sums;
  }
  if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    AssertOp::create(builder, get(assertion.getArg()), escapeMessage(assertion.getMsg()), ValueRange());
    return success();
  }
  if (isa<ub::PoisonOp>(op) && !isa<MemRefType>(op->getResult(0).getType()))
    return give(op->getResult(0), UndefinedOp::create(builder, op->getResult(0).getType()));
  if (isa_and_present<memref::MemRefDialect>(op->getDialect()))
    return convertMemRef(op);
  if (isa_and_present<gpu::GPUDialect>(op->getDialect()))
    return convertGpu(op);
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return op->emitOpError("is not supported; kern imports arith, math, affine, scf, cf, func, memref and gpu");

  if (auto both = dyn_cast<math::SincosOp>(op)) {
    Value angle = get(both.getOperand());
    values[both.getSin()] = math::SinOp::create(builder, angle);
    return give(both.getCos(), math::CosOp::create(builder, angle));
  }
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return give(choice, WhereOp::create(builder, get(choice.getCondition()), loosen(getSigned(choice.getTrueValue())),
                                        loosen(getSigned(choice.getFalseValue()))));
  if (Value made = raiseInteger(op))
    return give(op->getResult(0), made);
  if (Value made = expandMath(op))
    return give(op->getResult(0), made);
  IRMapping copies;
  for (Value operand : op->getOperands())
    copies.map(operand, get(operand));
  for (auto [source, result] : zip_equal(op->getResults(), builder.clone(*op, copies)->getResults()))
    values[source] = result;
  return success();
}

} // namespace kern
