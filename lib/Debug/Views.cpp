// Views and accesses. Every op is checked, `unchecked` or not, so no access ever leaves the array of its view. The
// messages are those of --kern-insert-checks.
#include "Translator.h"

#include "Numerics.h"
#include "kern/Dialect/Leaves.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::debug {

static uint64_t elementSize(Value view) { return sizeOf(elementLike(view.getType())); }
static uint8_t leafSize(Type leaf) { return static_cast<uint8_t>(sizeOf(leaf)); }

Translator::View Translator::viewOf(Value value) {
  ArrayRef<Register> flat = leaves.find(value)->second;
  size_t rank = flat.size() / 2 - 1;
  return {flat[0], flat[1], Registers(flat.slice(2, rank)), Registers(flat.take_back(rank))};
}

void Translator::giveView(const View &view) {
  Registers flat = {view.array, view.address};
  flat.append(view.extents);
  flat.append(view.strides);
  give(flat);
}

Register Translator::addArray(Array array) {
  kernel.arrays.push_back(std::move(array));
  return constant(kernel.arrays.size() - 1);
}

Translator::View Translator::denseView(Register array, Register address, Registers extents, Register spacing) {
  Registers strides(extents.size(), spacing);
  for (size_t axis = extents.size(); axis-- > 1;)
    strides[axis - 1] = compute(Opcode::Mul, strides[axis], extents[axis]);
  return {array, address, std::move(extents), strides};
}

void Translator::takeParameter(Type type, const std::string &name, ArrayRef<uint32_t> written, Registers &flat) {
  auto nextWord = [&] { return static_cast<Register>(kFirstWord + kernel.wordCount++); };
  if (isScalar(type))
    flat.push_back(nextWord());
  auto record = dyn_cast<StructType>(type);
  for (auto [position, item] : enumerate(itemTypes(type)))
    takeParameter(item,
                  name + (record ? "." + record.getFieldNames()[position].str() : "[" + std::to_string(position) + "]"),
                  written, flat);
  auto view = dyn_cast<ViewType>(type);
  if (!view)
    return;
  uint64_t size = sizeOf(view.getElementType());
  flat.push_back(addArray({.space = Space::Global,
                           .rank = view.getRank(),
                           .elementSize = size,
                           .name = name,
                           .word = kernel.wordCount,
                           .written = is_contained(written, kernel.wordCount)}));
  for (unsigned word = 0; word <= view.getRank(); ++word)
    flat.push_back(nextWord());
  // An axis of one element may be passed with any stride, but its type still says what kern.stride gives.
  for (int64_t stride : view.getElementStrides()) {
    Register passed = nextWord();
    flat.push_back(ShapedType::isDynamic(stride) ? passed : constant(stride * size));
  }
}

void Translator::require(Register condition, std::string message, Register first, Register second) {
  emitPlaced({.opcode = Opcode::Require, .x = condition, .y = first, .z = second, .number = kernel.messages.size()});
  kernel.messages.push_back(std::move(message));
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

Register Translator::step(const View &view, Register address, size_t axis, Register index) {
  return emitPlaced({.opcode = Opcode::Index,
                     .result = fresh(),
                     .x = address,
                     .y = index,
                     .z = view.extents[axis],
                     .w = view.strides[axis],
                     .number = view.extents.size() > 1 ? axis + 1 : 0})
      .result;
}

Register Translator::addressOf(const View &view, ValueRange indices) {
  // An undefined view has no elements along any axis, but this one has no axis.
  if (view.extents.empty() && (view.array == kZero || view.array >= kTemporary))
    require(view.array, "the view is undefined");
  Register address = view.address;
  for (auto [axis, index] : enumerate(indices))
    address = step(view, address, axis, scalar(index));
  return address;
}

/// `points[i].x` is a load and a kern.get, and must read that field alone.
void Translator::findUsedLeaves(Value value, size_t first, BitVector &used) {
  if (!isAggregate(value.getType()) || !all_of(value.getUsers(), llvm::IsaPred<GetOp>)) {
    used.set(first, first + countLeaves(value.getType()));
    return;
  }
  for (Operation *user : value.getUsers())
    findUsedLeaves(user->getResult(0), first + firstLeaf(value.getType(), cast<GetOp>(user).getPosition()), used);
}

/// Appends the leaves to `flat`, and reads those whose places there are `wanted`.
void Translator::load(Type element, Register array, Register address, const BitVector &wanted, Registers &flat) {
  forEachLeaf(element, 0, [&](Type leaf, uint64_t offset) {
    if (!wanted[flat.size()])
      return flat.push_back(kZero);
    Register value = fresh();
    emitPlaced({.opcode = Opcode::Load,
                .width = isBool(leaf) ? Width() : widthOf(leaf),
                .size = leafSize(leaf),
                .result = value,
                .x = address,
                .y = array,
                .number = offset});
    flat.push_back(isBool(leaf) ? compute(Opcode::Unequal, value) : value);
  });
}

/// Takes the leaves that it stores off the front of `flat`.
void Translator::store(Type element, Register array, Register address, ArrayRef<Register> &flat) {
  forEachLeaf(element, 0, [&](Type leaf, uint64_t offset) {
    emitPlaced({.opcode = Opcode::Store,
                .size = leafSize(leaf),
                .x = address,
                .y = array,
                .z = flat.consume_front(),
                .number = offset});
  });
}

/// The address of each.
Translator::Registers Translator::elementsOf(Value window) {
  View view = viewOf(window);
  Registers addresses;
  for (int64_t index = 0; index < cast<ViewType>(window.getType()).getShape()[0]; ++index)
    addresses.push_back(step(view, view.address, 0, constant(index)));
  return addresses;
}

void Translator::translateAtomic(AtomicOp op) {
  View view = viewOf(op.getView());
  Register address = addressOf(view, op.getIndices());
  Registers values = leavesOf(op.getValues());
  values.resize(2, kZero);
  Type type = op.getType();
  StringRef name = stringifyAtomicAction(op.getAction());
  kernel.mayWait = true;
  kernel.synchronizes |= op.getOrder() != Order::Relaxed;
  kernel.loadsAtomically |= op.getAction() == AtomicAction::Load;
  Register result = fresh();
  emitPlaced(
      {.opcode = Opcode::Atomic,
       .width = widthOf(type),
       .size = leafSize(type),
       .action = op.getAction(),
       .order = op.getOrder(),
       .scope = op.getScope(),
       .result = result,
       .x = address,
       .y = view.array,
       .z = values[0],
       .w = values[1],
       .function = isFloat(type) ? findFloatFunction(name, type) : findIntegerFunction(name, type.isSignedInteger())});
  give(result);
}

void Translator::translateCopy(CopyAsyncOp op) {
  Registers sources = elementsOf(op.getSource());
  Registers targets = elementsOf(op.getTarget());
  for (auto [from, to] : zip_equal(sources, targets)) {
    forEachLeaf(elementLike(op.getSource().getType()), 0, [&](Type leaf, uint64_t offset) {
      emitPlaced({.opcode = Opcode::CopyAsync,
                  .size = leafSize(leaf),
                  .x = from,
                  .y = scalar(op.getSource()),
                  .z = to,
                  .w = scalar(op.getTarget()),
                  .number = offset});
    });
  }
}

//===----------------------------------------------------------------------===//
// Views of views
//===----------------------------------------------------------------------===//

static uint64_t clampBound(uint64_t word, uint64_t length, uint64_t step) {
  auto bound = static_cast<int64_t>(word);
  auto extent = static_cast<int64_t>(length);
  int64_t least = static_cast<int64_t>(step) < 0 ? -1 : 0;
  return std::clamp(bound < 0 ? bound + extent : bound, least, extent + least);
}

static uint64_t countSteps(uint64_t start, uint64_t stop, uint64_t step) {
  bool falls = static_cast<int64_t>(step) < 0;
  auto span = static_cast<int64_t>(falls ? start - stop : stop - start);
  return span > 0 ? (span - 1) / (falls ? -step : step) + 1 : 0;
}

Translator::View Translator::slice(SliceOp op) {
  View view = viewOf(op.getView());
  Register &extent = view.extents[op.getAxis()];
  Register &stride = view.strides[op.getAxis()];
  Register by = op.getStep() ? scalar(op.getStep()) : constant(1);
  if (op.getStep())
    require(by, "the step of a slice cannot be 0");
  Register falls = compute(Opcode::Less, by);
  auto bound = [&](Value given, int64_t falling, int64_t rising) {
    return call(clampBound, given ? scalar(given) : compute(Opcode::Select, falls, constant(falling), constant(rising)),
                extent, by);
  };
  Register start = bound(op.getStart(), INT64_MAX, 0);
  Register stop = bound(op.getStop(), INT64_MIN, INT64_MAX);
  extent = call(countSteps, start, stop, by);
  view.address = compute(Opcode::Add, view.address, compute(Opcode::Mul, start, stride));
  stride = compute(Opcode::Mul, stride, by);
  return view;
}

static uint64_t extentFits(uint64_t product, uint64_t extent, uint64_t) {
  int64_t next = 0;
  return static_cast<int64_t>(extent) >= 0 && !__builtin_mul_overflow(product, extent, &next);
}

Translator::View Translator::reshape(ReshapeOp op) {
  View view = viewOf(op.getView());
  Register one = constant(1);
  Register size = one;
  Register even = one;
  // An axis of one element may have any stride, so the spacing is that of the last longer axis.
  Register spacing = constant(elementSize(op.getView()));
  bool isContiguous = cast<ViewType>(op.getView().getType()).isContiguous();
  for (auto [extent, stride] : reverse(zip_equal(view.extents, view.strides))) {
    if (!isContiguous) {
      spacing = compute(Opcode::Select, compute(Opcode::Equal, size, one), stride, spacing);
      Register fits = compute(Opcode::Equal, stride, compute(Opcode::Mul, spacing, size));
      even = compute(Opcode::And, even, compute(Opcode::Or, fits, compute(Opcode::Equal, extent, one)));
    }
    size = compute(Opcode::Mul, size, extent);
  }
  require(compute(Opcode::Or, even, negate(size)), "cannot reshape a view whose elements are not evenly spaced");

  Registers extents = leavesOf(op.getExtents());
  Register product = one;
  for (Register extent : extents) {
    require(call(extentFits, product, extent), "cannot reshape to an extent of {}", extent);
    product = compute(Opcode::Mul, product, extent);
  }
  require(compute(Opcode::Equal, product, size), "cannot reshape {} elements into {}", size, product);
  return denseView(view.array, addressOf(view, {}), extents, spacing);
}

Translator::View Translator::reinterpret(ReinterpretOp op) {
  View view = viewOf(op.getView());
  Register from = constant(elementSize(op.getView()));
  Register to = constant(elementSize(op.getResult()));
  if (from == to)
    return view;
  Register isDense = compute(Opcode::Equal, view.strides.back(), from);
  require(compute(Opcode::Or, isDense, compute(Opcode::Less, view.extents.back(), constant(2))),
          "cannot change the element size of a view whose last axis is not dense");
  Register bytes = compute(Opcode::Mul, view.extents.back(), from);
  require(negate(call(findIntegerFunction("mod", false), bytes, to)), "cannot view {} bytes as elements of {} bytes",
          bytes, to);
  view.extents.back() = call(findIntegerFunction("div", false), bytes, to);
  view.strides.back() = to;
  return view;
}

Translator::View Translator::field(FieldOp op) {
  View view = viewOf(op.getView());
  auto record = cast<StructType>(elementLike(op.getView().getType()));
  unsigned position = record.findField(op.getField()).value_or(0);
  view.address = compute(Opcode::Add, addressOf(view, {}), constant(record.getOffset(position)));
  for (Type type = record.getFieldTypes()[position]; auto array = dyn_cast<ArrayType>(type);) {
    type = array.getElementType();
    view.extents.push_back(constant(array.getSize()));
    view.strides.push_back(constant(sizeOf(type)));
  }
  return view;
}

Translator::View Translator::window(WindowOp op) {
  View view = viewOf(op.getView());
  int64_t count = cast<ViewType>(op.getType()).getShape()[0];
  Register address = addressOf(view, op.getIndices());
  step(view, kZero, view.extents.size() - 1, compute(Opcode::Add, scalar(op.getIndices().back()), constant(count - 1)));
  return {view.array, address, {constant(count)}, {view.strides.back()}};
}

static std::vector<uint8_t> bytesOfTable(DenseElementsAttr values) {
  std::vector<uint8_t> bytes;
  for (Attribute value : values.getValues<Attribute>()) {
    auto real = dyn_cast<FloatAttr>(value);
    uint64_t bits = (real ? real.getValue().bitcastToAPInt() : cast<IntegerAttr>(value).getValue()).getZExtValue();
    for (int64_t byte = 0; byte < sizeOf(values.getElementType()); ++byte)
      bytes.push_back(static_cast<uint8_t>(bits >> 8 * byte));
  }
  return bytes;
}

/// For kern.local, kern.shared and kern.table.
Translator::View Translator::allocate(Operation *op) {
  auto type = cast<ViewType>(op->getResult(0).getType());
  Array array{.space = type.getSpace(), .rank = type.getRank(), .elementSize = elementSize(op->getResult(0))};
  Registers extents;
  unsigned open = 0;
  for (int64_t extent : type.getShape())
    extents.push_back(ShapedType::isDynamic(extent) ? scalar(op->getOperand(open++)) : constant(extent));

  Register address = kZero;
  if (auto table = dyn_cast<TableOp>(op)) {
    Register &known = tables[table.getValues()];
    if (known == kZero) {
      kernel.tables.push_back(bytesOfTable(cast<DenseElementsAttr>(table.getValues())));
      known = constant(reinterpret_cast<uintptr_t>(kernel.tables.back().data()));
    }
    address = known;
  } else if (isa<LocalOp>(op)) {
    array.offset = kernel.localBytes;
    array.bytes = ShapedType::getNumElements(type.getShape()) * array.elementSize;
    kernel.localBytes += array.bytes;
    address = emit({.opcode = Opcode::Local, .result = fresh(), .number = kernel.arrays.size()}).result;
  } else {
    array.place = placeOf(op);
    for (Register extent : extents)
      emit({.opcode = Opcode::Quote, .x = extent});
    address = emitPlaced({.opcode = Opcode::Shared, .result = fresh(), .number = kernel.arrays.size()}).result;
  }
  return denseView(addArray(array), address, extents, constant(array.elementSize));
}

bool Translator::translateViewOp(Operation *op) {
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](LoadOp access) {
        View view = viewOf(access.getView());
        Registers flat;
        BitVector used(countLeaves(access.getType()));
        findUsedLeaves(access, 0, used);
        load(access.getType(), view.array, addressOf(view, access.getIndices()), used, flat);
        give(flat);
      })
      .Case([&](StoreOp access) {
        View view = viewOf(access.getView());
        ArrayRef<Register> flat = leaves.find(access.getValue())->second;
        store(access.getValue().getType(), view.array, addressOf(view, access.getIndices()), flat);
      })
      .Case([&](LoadVectorOp access) {
        Registers flat;
        BitVector all(countLeaves(access.getType()), true);
        for (Register address : elementsOf(access.getView()))
          load(elementLike(access.getView().getType()), scalar(access.getView()), address, all, flat);
        give(flat);
      })
      .Case([&](StoreVectorOp access) {
        ArrayRef<Register> flat = leaves.find(access.getValues())->second;
        for (Register address : elementsOf(access.getView()))
          store(elementLike(access.getView().getType()), scalar(access.getView()), address, flat);
      })
      .Case([&](AtomicOp atomic) { translateAtomic(atomic); })
      .Case([&](CopyAsyncOp copy) { translateCopy(copy); })
      .Case([&](PrefetchOp) {})
      .Case([&](ExtentOp query) { give(viewOf(query.getView()).extents[query.getAxis()]); })
      .Case([&](StrideOp query) { give(viewOf(query.getView()).strides[query.getAxis()]); })
      .Case([&](SubviewOp subview) {
        View view = viewOf(subview.getView());
        view.address = step(view, view.address, subview.getAxis(), scalar(subview.getIndex()));
        view.extents.erase(&view.extents[subview.getAxis()]);
        view.strides.erase(&view.strides[subview.getAxis()]);
        giveView(view);
      })
      .Case([&](TransposeOp transpose) {
        View view = viewOf(transpose.getView());
        SmallVector<int64_t> order = transpose.getPermutation(view.extents.size());
        applyPermutationToVector(view.extents, order);
        applyPermutationToVector(view.strides, order);
        giveView(view);
      })
      .Case([&](SliceOp derived) { giveView(slice(derived)); })
      .Case([&](ReshapeOp derived) { giveView(reshape(derived)); })
      .Case([&](ReinterpretOp derived) { giveView(reinterpret(derived)); })
      .Case([&](FieldOp derived) { giveView(field(derived)); })
      .Case([&](WindowOp derived) { giveView(window(derived)); })
      .Case<LocalOp, SharedOp, TableOp>([&](auto) { giveView(allocate(op)); })
      .Default([&](Operation *) { isKnown = false; });
  return isKnown;
}

} // namespace kern::debug
