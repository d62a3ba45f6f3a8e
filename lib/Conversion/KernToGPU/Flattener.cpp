// --convert-kern-to-gpu: values, control flow and the dispatch on ops.
#include "Flattener.h"

#include "kern/Analysis/Flow.h"
#include "kern/Conversion/Passes.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace kern {

std::string mangle(StringRef symbol) {
  std::string name;
  for (char c : symbol)
    name += llvm::isAlpha(c) || c == '_' || (!name.empty() && (llvm::isDigit(c) || c == '$'))
                ? std::string(1, c)
                : "_$" + llvm::toHex(StringRef(&c, 1));
  // PoCL names a file after each kernel, and aborts if that is too long.
  if (constexpr size_t kLongest = 100; name.size() > kLongest)
    return name.substr(0, kLongest) + "$" + llvm::utohexstr(llvm::xxh3_64bits(symbol));
  // The dollar sign keeps a name apart from those of libraries, and from an assembler's own words.
  return symbol.contains('$') ? name : name + "$";
}

Flattener::Flattener(gpu::GPUModuleOp gpuModule, SmallVectorImpl<Attribute> &sites)
    : ScalarBuilder(gpuModule.getContext()), gpuModule(gpuModule), sites(sites), target(targetOf(gpuModule)) {
  builder.setInsertionPointToEnd(gpuModule.getBody());
}

void Flattener::appendLeafTypes(Type type, SmallVectorImpl<Type> &types) {
  if (auto view = dyn_cast<ViewType>(type)) {
    types.push_back(RootType::get(type.getContext(), view.getSpace()));
    types.append(1 + 2 * view.getRank(), builder.getI64Type());
  } else if (!isAggregate(type)) {
    types.push_back(signless(type));
  }
  for (Type item : itemTypes(type))
    appendLeafTypes(item, types);
}

SmallVector<Type> Flattener::leafTypes(TypeRange types) {
  SmallVector<Type> flat;
  for (Type type : types)
    appendLeafTypes(type, flat);
  return flat;
}

Flattener::Values Flattener::leavesOf(ValueRange values) {
  Values flat;
  for (Value value : values)
    flat.append(leaves.find(value)->second);
  return flat;
}

void Flattener::define(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    size_t count = leafTypes(value.getType()).size();
    leaves[value] = flat.take_front(count);
    flat = flat.drop_front(count);
  }
}

/// Where an item's leaves start among those of its aggregate, and how many there are.
std::pair<size_t, size_t> Flattener::itemRange(Type aggregate, unsigned position) {
  SmallVector<Type> items = itemTypes(aggregate);
  return {leafTypes(ArrayRef(items).take_front(position)).size(), leafTypes(items[position]).size()};
}

LogicalResult Flattener::convertBlock(Block &block) {
  return success(all_of(block, [&](Operation &op) { return isa<ReturnOp>(op) || succeeded(convertOp(&op)); }));
}

LogicalResult Flattener::convertStructured(Operation *op) {
  OperationState state(loc, op->getName(), leavesOf(op->getOperands()), leafTypes(op->getResultTypes()),
                       op->getAttrs());
  for (size_t count = op->getNumRegions(); count > 0; --count)
    state.addRegion();
  Operation *flat = builder.create(state);
  OpBuilder::InsertionGuard guard(builder);
  for (auto [region, flatRegion] : zip_equal(op->getRegions(), flat->getRegions())) {
    if (region.empty())
      continue;
    SmallVector<Type> types = leafTypes(region.getArgumentTypes());
    Block *block = builder.createBlock(&flatRegion, {}, types, SmallVector<Location>(types.size(), loc));
    define(region.getArguments(), block->getArguments());
    if (failed(convertBlock(region.front())))
      return failure();
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op); loop && source)
    pollForFailure(loop, &flat->getRegion(1).front());
  define(op->getResults(), flat->getResults());
  return success();
}

/// An op of arith or math stays as it is, but an index becomes i64, and a division cannot trap.
void Flattener::convertForeign(Operation *op) {
  Values operands = leavesOf(op->getOperands());
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp, arith::IndexCastOp>(op);
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return define(op->getResults(), resize(operands[0], signless(op->getResult(0).getType()), isSigned));
  if (isSigned || isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
    return define(op->getResults(), divide(op, isSigned, operands[0], operands[1]));
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
      narrowing && narrowing.getType().isF16() && operands[0].getType().isF64() && !narrowing.getRoundingmode())
    return define(op->getResults(), cast(operands[0], operands[0].getType(), narrowing.getType()));
  OperationState state(loc, op->getName(), operands, leafTypes(op->getResultTypes()), op->getAttrs());
  // The lanes of a gang that are not running compute too, and must not make poison.
  state.attributes.erase("overflowFlags");
  state.attributes.erase("isExact");
  define(op->getResults(), builder.create(state)->getResults());
}

LogicalResult Flattener::convertOp(Operation *op) {
  loc = op->getLoc();
  if (isa<scf::SCFDialect>(op->getDialect()))
    return convertStructured(op);
  if (op->hasTrait<NeedsGroups>())
    return convertGroupOp(op);
  Values operands = leavesOf(op->getOperands());
  Type operandType = op->getNumOperands() > 0 ? op->getOperand(0).getType() : Type();
  Type type = op->getNumResults() > 0 ? op->getResult(0).getType() : Type();
  auto gives = [&](ValueRange flat) { define(op->getResults(), flat); };
  if (auto numericOp = dyn_cast<NumericOpInterface>(op)) {
    bool scales = isa<LdexpOp>(op) && !operandType.isF16() && target.supports("ldexp");
    Value result = scales ? ldexp(operands[0], operands[1]) : numeric(numericOp, operandType, operands);
    if (!result)
      return op->emitError() << "no definition of " << op->getName() << " for " << operandType
                             << " is in place; run --kern-remap-intrinsics first";
    gives(result);
    return success();
  }
  if (isa<AsmOp, ExternOp>(op) && !target.supports("inline_ptx"))
    return op->emitError() << op->getName() << " is for CUDA, but the target is " << target.architecture
                           << "; use it in a remap rule that holds for cuda alone";

  TypeSwitch<Operation *>(op)
      .Case<ConstantOp, arith::ConstantOp>([&](auto constant) {
        auto bits = dyn_cast<IntegerAttr>(constant.getValue());
        gives(bits ? integer(bits.getValue().getSExtValue(), signless(type))
                   : make<arith::ConstantOp>(constant.getValue()));
      })
      .Case([&](UndefinedOp) {
        gives(map_to_vector(leafTypes(type), [&](Type leaf) { return make<UndefinedOp>(leaf); }));
      })
      .Case([&](CmpOp cmp) { gives(compare(cmp.getPredicate(), operandType, operands[0], operands[1])); })
      .Case<WhereOp, arith::SelectOp>([&](auto) {
        Values chosen;
        for (auto [x, y] : zip_equal(leavesOf(op->getOperand(1)), leavesOf(op->getOperand(2))))
          chosen.push_back(select(operands[0], x, y));
        gives(chosen);
      })
      .Case([&](CastOp) { isScalar(type) ? gives(cast(operands[0], operandType, type)) : gives(operands); })
      .Case([&](BitcastOp) {
        gives(signless(type) == operands[0].getType() ? operands[0]
                                                      : make<arith::BitcastOp>(signless(type), operands[0]));
      })
      .Case([&](MakeOp) { gives(operands); })
      .Case([&](GetOp get) { gives(ValueRange(operands).drop_front(itemRange(operandType, get.getPosition()).first)); })
      .Case([&](SetOp set) {
        auto [first, count] = itemRange(type, set.getPosition());
        Values flat = leavesOf(set.getAggregate());
        std::copy_n(operands.begin(), count, flat.begin() + first);
        gives(flat);
      })
      .Case([&](ExtentOp query) { gives(viewOf(query.getView()).extents[query.getAxis()]); })
      .Case([&](StrideOp query) { gives(viewOf(query.getView()).strides[query.getAxis()]); })
      .Case<SubviewOp, SliceOp, TransposeOp, ReshapeOp, ReinterpretOp, FieldOp, WindowOp>(
          [&](auto) { define(op->getResult(0), deriveView(op)); })
      .Case([&](LoadOp read) { gives(load(read.getView(), offsetOf(viewOf(read.getView()), read.getIndices()))); })
      .Case([&](StoreOp write) {
        store(write.getView(), offsetOf(viewOf(write.getView()), write.getIndices()), leavesOf(write.getValue()),
              write.getStreaming());
      })
      .Case([&](AtomicOp atomic) { convertAtomic(atomic); })
      .Case([&](FenceOp) { builder.clone(*op); })
      .Case([&](LoadVectorOp read) { gives(loadWindow(read.getView())); })
      .Case([&](StoreVectorOp write) { storeWindow(write.getView(), leavesOf(write.getValues())); })
      .Case([&](PrefetchOp hint) { convertPrefetch(hint); })
      .Case([&](LocalOp local) { convertLocal(local); })
      .Case([&](TableOp table) { convertTable(table); })
      .Case([&](AssertOp assertion) { convertAssert(assertion); })
      .Case([&](PrintOp print) { convertPrint(print); })
      .Case([&](CallOp call) {
        gives(func::CallOp::create(builder, loc, mangle(call.getCallee()), leafTypes(op->getResultTypes()), operands)
                  .getResults());
      })
      .Default([&](Operation *) { convertForeign(op); });
  return success();
}

LogicalResult Flattener::convert(FuncOp function) {
  loc = function.getLoc();
  if (!function.getOutline() || holds<AssertOp, PrintOp, LocalOp>(function))
    return function.emitError("the low-level form has no such function; run --kern-inline first");
  Block &body = function.getBlock();
  auto flat = func::FuncOp::create(
      builder, loc, mangle(function.getSymName()),
      builder.getFunctionType(leafTypes(body.getArgumentTypes()), leafTypes(function.getResults())));
  flat.setPrivate();
  builder.setInsertionPointToEnd(flat.addEntryBlock());
  define(body.getArguments(), flat.getArguments());
  if (failed(convertBlock(body)))
    return failure();
  func::ReturnOp::create(builder, loc, leavesOf(body.back().getOperands()));
  return success();
}

LogicalResult convertKernToGpu(ModuleOp module) {
  module.getContext()->loadDialect<gpu::GPUDialect, func::FuncDialect, math::MathDialect, vector::VectorDialect>();
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  auto routines =
      filter_to_vector(make_pointer_range(*module.getBody()), [](Operation *op) { return !isa<ProgramOp>(op); });
  auto gpuModule = gpu::GPUModuleOp::create(builder, module.getLoc(), "$kernels");
  module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(), builder.getUnitAttr());
  SmallVector<Attribute> sites;
  for (Operation *op : routines) {
    auto kernel = dyn_cast<KernelOp>(op);
    auto function = dyn_cast<FuncOp>(op);
    if (kernel ? !kernel.getVariant() : !function || function.isGeneric())
      return op->emitError("--convert-kern-to-gpu takes checked, concrete kernels; run --kern-insert-checks first");
    Flattener flattener(gpuModule, sites);
    if (failed(kernel ? flattener.convert(kernel) : flattener.convert(function)))
      return failure();
    op->erase();
  }
  module->setAttr(low::kSites, builder.getArrayAttr(sites));
  return success();
}

} // namespace kern
