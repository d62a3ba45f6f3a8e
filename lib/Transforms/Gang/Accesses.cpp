// Loads and stores in a gang: contiguous where the address is linear, and gathers and scatters otherwise.
#include "Widener.h"

#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kern {

static unsigned bytesOf(Type type) { return type.getIntOrFloatBitWidth() / 8; }

static Type accessedType(Operation *access) {
  return isa<MemLoadOp>(access) ? access->getResult(0).getType() : cast<MemStoreOp>(access).getValue().getType();
}

/// Scales and extends a varying index again, here. Instruction selection sees one block at a time, and a bounds check
/// ends the block in which that was first done; it could then not use a gather with 32-bit indices.
Value Widener::remakeIndex(Value term) {
  if (auto product = term.getDefiningOp<arith::MulIOp>();
      product && matchPattern(product.getRhs(), m_Constant()) && analysis.isVarying(product.getLhs()))
    return make<arith::MulIOp>(remakeIndex(product.getLhs()), vector(product.getRhs()));
  auto extension = term.getDefiningOp<arith::ExtSIOp>();
  if (!extension || isBool(extension.getIn().getType()))
    return scalar(term);
  return make<arith::ExtSIOp>(typeFor(term), vector(extension.getIn()));
}

/// A vector of offsets, in the form `broadcast(base) + index * scale` where it can be: gathers have those three parts.
Value Widener::offsetsOf(Value offset) {
  Type word = builder.getI64Type();
  Value base = integer(0, word);
  Value varying;
  uint64_t stride = 0;
  constexpr unsigned kMostSums = 16;
  unsigned sums = 0;
  for (Values terms = {offset}; !terms.empty();) {
    Value term = terms.pop_back_val();
    auto sum = term.getDefiningOp<arith::AddIOp>();
    if (std::optional<int64_t> own = analysis.strideOf(term)) {
      base = builder.createOrFold<arith::AddIOp>(loc, scalar(term), base);
      stride += *own;
    } else if (sum && ++sums <= kMostSums) {
      terms.append({sum.getLhs(), sum.getRhs()});
    } else {
      Value part = remakeIndex(term);
      varying = varying ? make<arith::AddIOp>(varying, part) : part;
    }
  }
  if (stride != 0 || !varying) {
    Value linear = steps(static_cast<int64_t>(stride), word);
    varying = varying ? make<arith::AddIOp>(varying, linear) : linear;
  }
  return make<arith::AddIOp>(make<vector::BroadcastOp>(vectorOf(word), base), varying);
}

/// If all accesses of an allocation have one size, the lanes' elements are interleaved, so that an index which they
/// share is a contiguous access. Otherwise each lane has its own stretch.
Widener::Place Widener::locateLocal(Value root, Value offset, uint64_t alignment, unsigned size) {
  auto isAlike = [&](Operation *user) {
    return bytesOf(accessedType(user)) == size &&
           (isa<MemLoadOp>(user) ? cast<MemLoadOp>(user).getAlignment() : cast<MemStoreOp>(user).getAlignment()) ==
               size;
  };
  auto [entry, isNew] = interleaves.try_emplace(root);
  if (isNew)
    entry->second = all_of(root.getUsers(), isAlike);
  bool interleaved = entry->second;
  Value memory = locals.lookup(root);
  if (interleaved && analysis.isUniform(offset))
    return {memory, make<arith::MulIOp>(scalar(offset), integer(shape.width, offset.getType())), alignment, true};

  Type word = builder.getI32Type();
  Value own = make<arith::TruncIOp>(vectorOf(word), vector(offset));
  if (interleaved)
    own = make<arith::MulIOp>(own, integer(shape.width, own.getType()));
  auto stretch = static_cast<int64_t>(root.getDefiningOp<MemLocalOp>().getSize());
  own = make<arith::AddIOp>(own, steps(interleaved ? size : stretch, word));
  return {memory, make<arith::ExtSIOp>(vectorOf(offset.getType()), own), alignment};
}

Widener::Place Widener::locate(Value root, Value offset, uint64_t alignment, unsigned size) {
  if (locals.contains(root))
    return locateLocal(root, offset, alignment, size);
  if (analysis.isVarying(root))
    return {make<MemRootOp>(root.getType(), integer(0, offset.getType())),
            make<arith::AddIOp>(vector(root), vector(offset)), alignment};
  if (analysis.strideOf(offset) != size)
    return {scalar(root), offsetsOf(offset), alignment};
  uint64_t known = knownMultiple(offset, shape.width, knownMultiple(root, shape.width, uint64_t{size} * shape.width));
  return {scalar(root), scalar(offset), std::max(alignment, known)};
}

/// Lanes that read backward, or every second to fourth element, load the whole stretch and pick from it. Else null.
Value Widener::loadSpread(Value root, Value offset, uint64_t alignment, Type element) {
  constexpr int64_t kWidestStep = 4;
  int64_t size = bytesOf(element);
  int64_t stride = analysis.strideOf(offset).value_or(0);
  int64_t step = stride / size;
  if (mask || locals.contains(root) || analysis.isVarying(root) || stride % size != 0 || step == 0 || step == 1 ||
      std::abs(step) > kWidestStep)
    return {};
  int64_t last = step * (shape.width - 1);
  int64_t lowest = std::min<int64_t>(last, 0);
  Value start = make<arith::AddIOp>(scalar(offset), integer(lowest * size, offset.getType()));
  Value stretch =
      make<MemLoadOp>(VectorType::get(std::abs(last) + 1, element), scalar(root), start, nullptr, alignment);
  auto picks = map_to_vector(llvm::seq<int64_t>(shape.width), [&](int64_t number) { return number * step - lowest; });
  return make<vector::ShuffleOp>(stretch, stretch, picks);
}

/// Only aligned vectors can go past the caches.
void Widener::emitStreaming(const Place &place, Value vector) {
  int64_t size = int64_t{shape.width} * bytesOf(getElementTypeOrSelf(vector));
  Type word = builder.getI64Type();
  Value address = make<arith::AddIOp>(make<MemAddressOp>(word, place.root), place.offset);
  auto store = [&](uint64_t aligned, bool streaming) {
    MemStoreOp::create(builder, loc, vector, place.root, place.offset, nullptr, aligned, streaming);
    return Values();
  };
  auto streamIfAligned = [&](int64_t bytes, function_ref<Values()> otherwise) {
    Value rest = make<arith::AndIOp>(address, integer(bytes - 1, word));
    Value isAligned = make<arith::CmpIOp>(arith::CmpIPredicate::eq, rest, integer(0, word));
    return choose(isAligned, [&] { return store(bytes, true); }, otherwise);
  };
  int64_t line = std::min(kCacheLine, size);
  streamIfAligned(line, [&] {
    auto plain = [&] { return store(place.alignment, false); };
    return shape.streamingAlignment < line ? streamIfAligned(shape.streamingAlignment, plain) : plain();
  });
}

/// `stored` is null for a load.
void Widener::emitAccess(Operation *op, Value root, Value offset, uint64_t alignment, Value stored) {
  Type element = accessedType(op);
  unsigned size = bytesOf(element);
  if (stored && !locals.contains(root) && all_of(op->getOperands(), [&](Value v) { return analysis.isUniform(v); })) {
    MemStoreOp::create(builder, loc, scalar(stored), scalar(root), scalar(offset), nullptr, alignment);
    return;
  }

  if (Value spread = stored ? Value() : loadSpread(root, offset, alignment, element)) {
    mapping[op->getResult(0)] = spread;
    return;
  }

  Place place = locate(root, offset, alignment, size);
  bool contiguous = !isa<VectorType>(place.offset.getType());
  Value value = stored ? vector(stored) : Value();
  auto load = [&](Type type, Value at, Value bits, uint64_t aligned) {
    return make<MemLoadOp>(type, place.root, at, bits, aligned);
  };
  auto access = [&](Value bits) -> Values {
    if (!stored)
      return {load(vectorOf(element), place.offset, bits, place.alignment)};
    MemStoreOp::create(builder, loc, value, place.root, place.offset, bits, place.alignment);
    return {};
  };
  auto accessLane = [&](Value number) -> Values {
    OpFoldResult position = make<arith::IndexCastUIOp>(builder.getIndexType(), number);
    Value at = contiguous ? lane(offset, number) : make<vector::ExtractOp>(place.offset, position);
    if (!stored)
      return {load(element, at, nullptr, alignment)};
    MemStoreOp::create(builder, loc, make<vector::ExtractOp>(value, position), place.root, at, nullptr, alignment);
    return {};
  };
  bool isNative = size >= (contiguous ? shape.maskedBytes : stored ? shape.scatterBytes : shape.gatherBytes);
  auto accessMasked = [&] {
    return isNative ? access(toBits(mask)) : forEachLane(stored ? TypeRange() : TypeRange(element), accessLane);
  };

  Values result;
  if (mask && place.isPrivate && stored)
    value = make<arith::SelectOp>(toBits(mask), value, load(value.getType(), place.offset, nullptr, place.alignment));
  if (stored && cast<MemStoreOp>(op).getStreaming() && contiguous && !mask && !place.isPrivate) {
    emitStreaming(place, value);
  } else if (!mask || place.isPrivate) {
    result = access(nullptr);
  } else if (mayBeFull && (!isNative || (stored && shape.maskBits > 1))) {
    // Without mask registers, a masked store costs many times a plain one on some processors.
    result = choose(all(mask), [&] { return access(nullptr); }, accessMasked);
  } else {
    result = accessMasked();
  }
  if (!stored)
    mapping[op->getResult(0)] = result.front();
}

/// The index of a struct of which `load` and at least two others each read a field. Otherwise null.
static Value indexOfStruct(MemLoadOp load) {
  auto isField = [](Operation *op) { return isa<arith::AddIOp>(op) && matchPattern(op->getOperand(1), m_Constant()); };
  Value start = load.getOffset();
  if (Operation *sum = start.getDefiningOp(); sum && isField(sum))
    start = sum->getOperand(0);
  auto scaled = start.getDefiningOp<arith::MulIOp>();
  if (!scaled || !matchPattern(scaled.getRhs(), m_Constant()) || count_if(start.getUsers(), isField) < 2)
    return {};
  auto extension = scaled.getLhs().getDefiningOp<arith::ExtSIOp>();
  return extension && !isBool(extension.getIn().getType()) ? extension.getIn() : scaled.getLhs();
}

/// Neighbouring threads often pick the same struct, and one test for that then spares several gathers.
void Widener::emitLoad(MemLoadOp op) {
  auto gather = [&] {
    emitAccess(op, op.getRoot(), op.getOffset(), op.getAlignment(), nullptr);
    return Values{mapping[op]};
  };
  Value which = locals.contains(op.getRoot()) || analysis.isVarying(op.getRoot()) ? Value() : indexOfStruct(op);
  if (!which || !analysis.isVarying(which)) {
    gather();
    return;
  }
  Value first = firstRunningLane();
  Value chosen = make<vector::BroadcastOp>(typeFor(which), lane(which, first));
  Value differs = any(restrict(toMask(make<arith::CmpIOp>(arith::CmpIPredicate::ne, vector(which), chosen))));
  auto broadcast = [&] {
    Value one =
        make<MemLoadOp>(op.getType(), scalar(op.getRoot()), lane(op.getOffset(), first), nullptr, op.getAlignment());
    return Values{make<vector::BroadcastOp>(typeFor(op), one)};
  };
  Value loaded = choose(differs, gather, broadcast).front();
  mapping[op] = loaded;
}

/// One for each line that the lanes name. A gang that is known to be partial does without.
void Widener::emitPrefetch(Value root, Value offset, bool soon) {
  auto prefetch = [&](Value number) {
    auto op = MemPrefetchOp::create(builder, loc, lane(root, number), lane(offset, number));
    if (soon)
      op->setAttr(low::kSoon, builder.getUnitAttr());
    return Values();
  };
  if (mask && !mayBeFull)
    return;
  if (analysis.isVarying(root) || analysis.isVarying(offset)) {
    forEachLane({}, prefetch);
    return;
  }
  uint64_t stride = llvm::AbsoluteValue(analysis.strideOf(offset).value_or(0));
  uint64_t inLine = stride == 0 ? shape.width : std::max<uint64_t>(kCacheLine / stride, 1);
  for (uint64_t number = 0; number < shape.width; number += inLine)
    prefetch(integer(static_cast<int64_t>(number), builder.getI32Type()));
}

} // namespace kern
