// The Importer's ops of `memref`.
#include "Importer.h"

#include "kern/ABI/Launch.h"
#include "kern/Dialect/ViewTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

static ViewType typeOf(Value view) { return cast<ViewType>(view.getType()); }

bool isWorkgroupMemory(Type type) {
  auto array = dyn_cast<MemRefType>(type);
  auto number = array ? dyn_cast_if_present<IntegerAttr>(array.getMemorySpace()) : nullptr;
  // NVVM and ROCDL both call it 3.
  return array && (gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(array) || (number && number.getValue() == 3));
}

Value Importer::extent(Value view, int64_t axis) {
  return builder.createOrFold<ExtentOp>(indexType(builder.getContext()), view, axis);
}

Value Importer::product(ValueRange factors) {
  return llvm::accumulate(factors, index(1), [&](Value x, Value y) { return apply<MulOp>(x, y); });
}

Value Importer::loosen(Value value) {
  auto view = dyn_cast<ViewType>(value.getType());
  if (!view)
    return value;
  SmallVector<int64_t> unknown(view.getRank(), ShapedType::kDynamic);
  return builder.createOrFold<CastOp>(
      ViewType::strided(view.getElementType(), unknown, unknown, view.getSpace(), view.getAlignment()), value);
}

Value Importer::reshape(Value view, ValueRange extents) {
  return ReshapeOp::create(builder, reshapeType(typeOf(view), extents.size()), view, extents, /*unchecked=*/false);
}

Importer::Values Importer::sizesOf(MemRefType type, ValueRange dynamicSizes) {
  return map_to_vector(getMixedValues(type.getShape(), dynamicSizes, builder),
                       [&](OpFoldResult size) { return getSigned(size); });
}

LogicalResult Importer::allocate(Value source, ValueRange dynamicSizes, bool isShared) {
  auto type = cast<MemRefType>(source.getType());
  Type element = withSign(type.getElementType());
  if (!isScalar(element) || !type.getLayout().isIdentity() || type.getRank() > kMaxViewRank ||
      (!isShared && !type.hasStaticShape()))
    return emitError(builder.getLoc()) << "a kernel allocates numbers without a layout, and for one thread only a "
                                       << "static shape, but this is " << type;
  auto view = ViewType::dense(element, type.getShape(), isShared ? Space::Shared : Space::Local);
  return give(source, isShared ? Value(SharedOp::create(builder, view, getSigned(dynamicSizes)))
                               : LocalOp::create(builder, view, ValueRange()));
}

LogicalResult Importer::convertSubview(memref::SubViewOp op) {
  Value view = get(op.getSource());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (int64_t axis = typeOf(view).getRank(); axis-- > 0;) {
    Value start = getSigned(op.getMixedOffsets()[axis]);
    if (dropped[axis]) {
      view = SubviewOp::create(builder, subviewType(typeOf(view), axis), view, start, axis);
      continue;
    }
    Value size = getSigned(op.getMixedSizes()[axis]);
    Value step = getSigned(op.getMixedStrides()[axis]);
    bool isStepped = !isOneInteger(op.getMixedStrides()[axis]);
    // A slice would count a negative bound from the end.
    AssertOp::create(builder, compare(Predicate::Ge, start, index(0)), "a subview starts at {}", start,
                     /*bounds=*/true);
    Value stop = apply<AddOp>(start, apply<MulOp>(size, step));
    if (isStepped)
      stop = WhereOp::create(builder, compare(Predicate::Lt, stop, index(0)), index(-INT64_MAX), stop);
    view = SliceOp::create(builder, sliceType(typeOf(view), axis, isStepped), view, start, stop,
                           isStepped ? step : Value(), axis);
  }
  return give(op, view);
}

LogicalResult Importer::convertGlobal(memref::GetGlobalOp op) {
  auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, op.getNameAttr());
  if (Value known = globals.lookup(global))
    return give(op, known);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(prologue.get());
  auto numbers = dyn_cast_if_present<DenseElementsAttr>(global.getConstantInitValue());
  if (numbers && !numbers.getElementType().isIndex()) {
    (void)give(op, TableOp::create(builder, numbers.bitcast(withSign(numbers.getElementType()))));
  } else if (!isWorkgroupMemory(op.getType()) || (global.getInitialValue() && !global.isUninitialized())) {
    return op.emitOpError("must name a constant of integers or floats, or uninitialized workgroup memory; pass any "
                          "other array as an argument");
  } else if (failed(allocate(op, {}, /*isShared=*/true))) {
    return failure();
  }
  globals[global] = values[op];
  return success();
}

static Value atomic(ImplicitLocOpBuilder &builder, AtomicAction action, Value view, ValueRange indices,
                    ValueRange operands) {
  // Upstream lowers its atomics with this order too.
  return AtomicOp::create(builder, typeOf(view).getElementType(), action, view, indices, operands, ValueRange(),
                          Order::AcqRel, Scope::Device);
}

LogicalResult Importer::updateInLoop(Value result, Value view, const Values &indices,
                                     function_ref<FailureOr<Value>(Value)> next) {
  Type element = typeOf(view).getElementType();
  Type bits = builder.getIntegerType(element.getIntOrFloatBitWidth(), /*isSigned=*/true);
  auto loop =
      scf::WhileOp::create(builder, element, atomic(builder, AtomicAction::Load, view, indices, {}), nullptr, nullptr);
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(loop.getBeforeBody());
    Value expected = loop.getBeforeArguments().front();
    FailureOr<Value> wanted = next(as(result.getType(), expected));
    if (failed(wanted))
      return failure();
    Value found = atomic(builder, AtomicAction::CompareExchange, view, indices, {expected, as(element, *wanted)});
    scf::ConditionOp::create(builder, compare(Predicate::Ne, as(bits, found), as(bits, expected)), found);
    builder.setInsertionPointToEnd(loop.getAfterBody());
    scf::YieldOp::create(builder, loop.getAfterArguments().front());
  }
  return give(result, loop.getResult(0));
}

LogicalResult Importer::convertAtomic(memref::AtomicRMWOp op) {
  using enum arith::AtomicRMWKind;
  static constexpr std::array<std::pair<arith::AtomicRMWKind, AtomicAction>, 12> kActions = {
      {{addf, AtomicAction::Add},
       {addi, AtomicAction::Add},
       {andi, AtomicAction::And},
       {ori, AtomicAction::Or},
       {xori, AtomicAction::Xor},
       {assign, AtomicAction::Exchange},
       {maximumf, AtomicAction::Max},
       {maxs, AtomicAction::Max},
       {maxu, AtomicAction::Max},
       {minimumf, AtomicAction::Min},
       {mins, AtomicAction::Min},
       {minu, AtomicAction::Min}}};
  Value view = get(op.getMemref());
  Values indices = getSigned(op.getIndices());
  const auto *known = std::ranges::find(kActions, op.getKind(), [](auto pair) { return pair.first; });
  if (known == kActions.end())
    return updateInLoop(op, view, indices, [&](Value old) {
      return arith::getReductionOp(op.getKind(), builder, op.getLoc(), old, get(op.getValue()));
    });
  Value value = getSigned(op.getValue(), op.getKind() == maxu || op.getKind() == minu);
  if (value.getType() != typeOf(view).getElementType())
    view = ReinterpretOp::create(builder, reinterpretType(typeOf(view), value.getType()), view, Value(), TypeAttr());
  return give(op, atomic(builder, known->second, view, indices, value));
}

LogicalResult Importer::convertMemRef(Operation *op) {
  for (auto type : op->getResultTypes())
    if (auto array = dyn_cast<MemRefType>(type); array && array.getRank() > kMaxViewRank)
      return op->emitOpError() << "gives more than " << kMaxViewRank << " axes";
  auto source = [&] { return get(op->getOperand(0)); };
  auto extentsOf = [&](Value view, auto axes) {
    return map_to_vector(axes, [&](int64_t axis) { return extent(view, axis); });
  };
  auto each = [&](ArrayRef<OpFoldResult> sizes) {
    return map_to_vector(sizes, [&](OpFoldResult size) { return getSigned(size); });
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](memref::LoadOp load) {
        return give(load, LoadOp::create(builder, typeOf(source()).getElementType(), source(),
                                         getSigned(load.getIndices()), false));
      })
      .Case([&](memref::StoreOp store) {
        Value view = get(store.getMemref());
        StoreOp::create(builder, as(typeOf(view).getElementType(), get(store.getValue())), view,
                        getSigned(store.getIndices()), false);
        return success();
      })
      .Case([&](memref::DimOp dim) -> LogicalResult {
        std::optional<int64_t> axis = dim.getConstantIndex();
        if (!axis || *axis < 0 || *axis >= typeOf(source()).getRank())
          return dim.emitOpError("needs a constant axis within the rank");
        return give(dim, extent(source(), *axis));
      })
      .Case<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(
          [&](auto) { return give(op->getResult(0), source()); })
      .Case<memref::DeallocOp, memref::PrefetchOp>([](auto) { return success(); })
      .Case<memref::AllocOp, memref::AllocaOp>(
          [&](auto array) { return allocate(array, array.getDynamicSizes(), isWorkgroupMemory(array.getType())); })
      .Case([&](memref::GetGlobalOp global) { return convertGlobal(global); })
      .Case([&](memref::SubViewOp part) { return convertSubview(part); })
      .Case([&](memref::TransposeOp turn) {
        auto order = map_to_vector(llvm::seq(turn.getPermutation().getNumResults()), [&](unsigned axis) -> int64_t {
          return turn.getPermutation().getDimPosition(axis);
        });
        return give(turn, TransposeOp::create(builder, transposeType(typeOf(source()), order), source(),
                                              builder.getDenseI64ArrayAttr(order)));
      })
      .Case([&](memref::ExpandShapeOp expand) {
        return give(expand, reshape(source(), each(expand.getMixedOutputShape())));
      })
      .Case([&](memref::CollapseShapeOp collapse) {
        auto sizes = map_to_vector(collapse.getReassociationIndices(),
                                   [&](const auto &axes) { return product(extentsOf(source(), axes)); });
        return give(collapse, reshape(source(), sizes));
      })
      .Case([&](memref::ReinterpretCastOp cast) -> LogicalResult {
        if (!llvm::cast<MemRefType>(cast.getSource().getType()).getLayout().isIdentity() ||
            !cast.getType().getLayout().isIdentity())
          return cast.emitOpError(
              "needs a source without a layout, and with a layout serves only loads and stores; use memref.subview");
        Value flat = reshape(source(), product(extentsOf(source(), llvm::seq<int64_t>(typeOf(source()).getRank()))));
        Values sizes = each(cast.getMixedSizes());
        return give(cast, reshape(SliceOp::create(builder, sliceType(typeOf(flat), 0, false), flat, Value(),
                                                  product(sizes), Value(), 0),
                                  sizes));
      })
      .Case([&](memref::ViewOp typed) {
        Type element = withSign(typed.getType().getElementType());
        Values sizes = sizesOf(typed.getType(), typed.getSizes());
        Value start = getSigned(typed.getByteShift());
        Value stop = apply<AddOp>(start, apply<MulOp>(product(sizes), index(sizeOf(element))));
        AssertOp::create(builder, compare(Predicate::Ge, start, index(0)), "a view starts at {}", start,
                         /*bounds=*/true);
        Value bytes =
            SliceOp::create(builder, sliceType(typeOf(source()), 0, false), source(), start, stop, Value(), 0);
        return give(typed, reshape(ReinterpretOp::create(builder, reinterpretType(typeOf(bytes), element), bytes,
                                                         Value(), TypeAttr()),
                                   sizes));
      })
      .Case([&](memref::AtomicRMWOp update) { return convertAtomic(update); })
      .Case([&](memref::GenericAtomicRMWOp update) {
        return updateInLoop(update, source(), getSigned(update.getIndices()), [&](Value old) -> FailureOr<Value> {
          Block &block = update.getAtomicBody().front();
          values[update.getCurrentValue()] = old;
          if (failed(convertBlock(block)))
            return failure();
          return get(block.getTerminator()->getOperand(0));
        });
      })
      .Default([&](Operation *) { return op->emitOpError("is not supported"); });
}

} // namespace kern
