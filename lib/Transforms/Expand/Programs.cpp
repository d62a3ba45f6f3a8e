#include "Programs.h"

#include "../Checks/Arithmetic.h"
#include "../Specialize/Interpreter.h"
#include "Operators.h"
#include "kern/Dialect/ViewTypes.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {
namespace {

class Expander {
public:
  Expander(AlgorithmOpInterface op, Specializer &engine)
      : op(op), engine(engine), build(OpBuilder(op), op->getLoc()),
        interpreter(engine, {.onHost = true}, build.builder, op->getLoc()), input(op.getInputs().front()),
        output(op.getOutputs().front()) {}

  LogicalResult run() {
    return TypeSwitch<Operation *, LogicalResult>(op).Case<ReduceOp, ScanOp, SortOp, ArgsortOp, HistogramOp, SelectOp>(
        [&](auto own) { return expand(own); });
  }

private:
  LogicalResult expand(ReduceOp reduce) {
    Value x = line(input);
    Value out = cell(output, "output");
    std::optional<Combiner> named = combinerOf(reduce);
    Abstract identity = identityFor(reduce, named);
    if (identity.is(Abstract::Kind::None))
      require(build.less(build.number(0), sizeOf(x)), "there is nothing to reduce, and the operator has no identity");
    return call("reduce.run",
                {known(x), known(out), mapOf(reduce), operatorOf(reduce, named), neutral(named), identity});
  }

  LogicalResult expand(ScanOp scan) {
    requireLength(output, "output");
    std::optional<Combiner> named = combinerOf(scan);
    Abstract identity = scan.getPrefix() == Prefix::Exclusive ? identityFor(scan, named) : none();
    return call("scan.run",
                {known(input), known(output), mapOf(scan), operatorOf(scan, named), neutral(named), identity});
  }

  LogicalResult expand(SortOp sort) {
    Value inPlace = build.boolean(false);
    for (Value values : sort.getInputs().drop_front())
      requireLength(values, "array of values");
    for (auto [from, to] : zip_equal(sort.getInputs(), sort.getOutputs())) {
      requireLength(to, "output");
      inPlace = build.either(inPlace, build.equal(build.make<AddressOp>(from), build.make<AddressOp>(to)));
    }
    return call("sort.run",
                {tuple(sort.getInputs()), tuple(sort.getOutputs()), flag(sort.getDescending()), known(inPlace)});
  }

  LogicalResult expand(ArgsortOp sort) {
    requireLength(output, "output");
    return call("sort.order", {known(input), known(output), flag(sort.getDescending())});
  }

  LogicalResult expand(HistogramOp histogram) {
    return call("histogram.run", {known(line(input)), known(output), outline(histogram.getBin(), "bin")});
  }

  LogicalResult expand(SelectOp select) {
    for (Value part : select.getOutputs().drop_back()) {
      Value isShort = build.less(sizeOf(part), sizeOf(input));
      require(build.make<NotOp>(isShort), "an output has room for {} elements, but the input has {}",
              {sizeOf(part), sizeOf(input)});
    }
    Value count = cell(select.getOutputs().back(), "count");
    if (!select.getIndexed())
      select.getKeep().addArgument(indexType(op->getContext()), op->getLoc());
    return call("select.run", {known(input), tuple(select.getOutputs().drop_back()), known(count),
                               outline(select.getKeep(), "keep")});
  }

  static Abstract none() { return Abstract::ofKind(Abstract::Kind::None); }
  Abstract known(Value value) { return interpreter.known(value); }
  Abstract flag(bool truth) { return Abstract::ofLiteral(build.builder.getBoolAttr(truth)); }
  Abstract tuple(ValueRange values) {
    auto items = llvm::map_range(values, [&](Value value) { return known(value); });
    return Abstract::ofItems(Abstract::Kind::Tuple, {items.begin(), items.end()});
  }

  Value sizeOf(Value view) {
    Value size = build.number(1);
    for (unsigned axis = 0; axis < cast<ViewType>(view.getType()).getRank(); ++axis)
      size = build.make<MulOp>(size, build.extent(view, axis));
    return size;
  }

  /// With one axis, if its type says that it is dense.
  Value line(Value view) {
    auto type = cast<ViewType>(view.getType());
    if (type.getRank() == 1 || !type.isContiguous())
      return view;
    return ReshapeOp::create(build.builder, build.loc, reshapeType(type, 1), view, sizeOf(view), /*unchecked=*/true);
  }

  Value cell(Value view, const Twine &role) {
    require(build.equal(sizeOf(view), build.number(1)), "the " + role + " must have 1 element, but has {}",
            sizeOf(view));
    return line(view);
  }

  void require(Value condition, const Twine &message, ValueRange values = {}) {
    AssertOp::create(build.builder, build.loc, condition, (op->getName().stripDialect() + ": " + message).str(),
                     values);
  }

  void requireLength(Value view, const Twine &role) {
    require(build.equal(sizeOf(view), sizeOf(input)), "the " + role + " has {} elements, but the input has {}",
            {sizeOf(view), sizeOf(input)});
  }

  /// A function of the region's arguments, with what it uses of the program bound before them.
  Abstract outline(Region &region, StringRef name) {
    if (region.empty())
      return none();
    Block &body = region.front();
    OpBuilder inside = OpBuilder::atBlockBegin(&body);
    SetVector<Value> used;
    getUsedValuesDefinedAbove(region, used);
    std::vector<Abstract> captures;
    for (Value value : used) {
      // Constants and tables are made again, since the host cannot pass a table.
      if (Operation *source = value.getDefiningOp();
          source && source->getNumOperands() == 0 && source->getNumRegions() == 0 && !source->hasTrait<OnHost>()) {
        replaceAllUsesInRegionWith(value, inside.clone(*source)->getResult(0), region);
        continue;
      }
      Value parameter = body.insertArgument(captures.size(), value.getType(), build.loc);
      replaceAllUsesInRegionWith(value, parameter, region);
      if (isForeignInteger(value.getType()))
        value = BitcastOp::create(build.builder, build.loc, withSign(value.getType()), value);
      captures.push_back(known(value));
    }
    Value result = body.back().getOperand(0);
    body.back().erase();
    OpBuilder end = OpBuilder::atBlockEnd(&body);
    ReturnOp::create(end, build.loc, result);
    return Abstract::ofItems(Abstract::Kind::Function, std::move(captures),
                             engine.makeFunction(region, name, build.loc).getSymNameAttr());
  }

  template <typename Op>
  Abstract mapOf(Op fold) {
    Type from = elementLike(input.getType());
    Type to = elementLike(output.getType());
    if (fold.getMap().empty() && from != to) {
      OpBuilder inside(op->getContext());
      Value element = inside.createBlock(&fold.getMap(), {}, from, build.loc)->getArgument(0);
      YieldOp::create(inside, build.loc, CastOp::create(inside, build.loc, to, element));
    }
    return outline(fold.getMap(), "map");
  }

  template <typename Op>
  std::optional<Combiner> combinerOf(Op fold) {
    if (fold.getCombiner())
      return fold.getCombiner();
    Block &body = fold.getCombine().front();
    return engine.recognize(body, body.back().getOperand(0), body.getArgument(0), body.getArgument(1));
  }

  template <typename Op>
  Abstract operatorOf(Op fold, std::optional<Combiner> named) {
    return named ? functionOf(*named, op->getContext()) : outline(fold.getCombine(), "combine");
  }

  template <typename Op>
  Abstract identityFor(Op fold, std::optional<Combiner> named) {
    if (fold.getIdentity())
      return known(fold.getIdentity());
    return named ? Abstract::ofConstant(identityOf(*named, elementLike(output.getType()))) : none();
  }

  /// An operator that has one commutes too.
  Abstract neutral(std::optional<Combiner> named) {
    return named ? Abstract::ofConstant(neutralOf(*named, elementLike(output.getType()))) : none();
  }

  /// The first argument is what `tuning.py` calls a target.
  LogicalResult call(StringRef name, SmallVector<Abstract> arguments) {
    const TargetDescription &target = engine.target;
    std::vector<Abstract> limits = {
        libraryFunction(op->getContext(), target.tuning + ".table"), known(build.number(target.maxGroupSize)),
        known(build.number(static_cast<int64_t>(target.sharedBytes))), known(build.number(target.warpSize))};
    arguments.insert(arguments.begin(), Abstract::ofItems(Abstract::Kind::Tuple, std::move(limits)));
    if (failed(interpreter.apply(libraryFunction(op->getContext(), name), arguments)))
      return failure();
    op->erase();
    return success();
  }

  AlgorithmOpInterface op;
  Specializer &engine;
  Arithmetic build;
  Interpreter interpreter;
  Value input;
  Value output;
};

} // namespace

LogicalResult expandInProgram(AlgorithmOpInterface op, Specializer &engine) {
  auto refuse = [&](Operation *inner) -> WalkResult {
    if (inner != op && (inner->hasTrait<NeedsGroups>() || inner->hasTrait<OnHost>()))
      return inner->emitOpError("cannot run within an algorithm");
    return WalkResult::advance();
  };
  if (op->walk(refuse).wasInterrupted())
    return failure();
  engine.startEntry(op->getParentOfType<ProgramOp>().getSymName());
  return Expander(op, engine).run();
}

} // namespace kern
