// Accesses of vectors in the portable form. Two words of 64 bits serve every type, and lavapipe moves them
// faster than four of 32.
#include "Portable.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace kern::portable {
namespace {

class WideAccess {
public:
  WideAccess(Operation *op, VectorType type, TypedValue<RootType> root, Value offset, uint64_t alignment)
      : builder(op->getLoc(), op), type(type), root(root), offset(offset), alignment(alignment) {}

  Value load() {
    SmallVector<Value> items;
    if (goesInWords()) {
      Value words = MemLoadOp::create(builder, wordsType(), root, offset, nullptr, alignment);
      items = regroup(itemsOf(words), builder.getIntegerType(type.getElementTypeBitWidth()));
      for (Value &item : items)
        item = builder.createOrFold<arith::BitcastOp>(type.getElementType(), item);
    } else {
      for (int64_t index = 0; index < type.getNumElements(); ++index)
        items.push_back(MemLoadOp::create(builder, type.getElementType(), root, at(index), nullptr, itemAlignment()));
    }
    return vector::FromElementsOp::create(builder, type, items);
  }

  void store(Value value) {
    SmallVector<Value> items = itemsOf(value);
    if (!goesInWords()) {
      for (auto [index, item] : enumerate(items))
        MemStoreOp::create(builder, item, root, at(index), nullptr, itemAlignment());
      return;
    }
    for (Value &item : items)
      item = builder.createOrFold<arith::BitcastOp>(builder.getIntegerType(type.getElementTypeBitWidth()), item);
    items = regroup(items, cast<IntegerType>(getElementTypeOrSelf(wordsType())));
    Value words = items.size() == 1 ? items.front() : vector::FromElementsOp::create(builder, wordsType(), items);
    MemStoreOp::create(builder, words, root, offset, nullptr, alignment);
  }

private:
  [[nodiscard]] uint64_t itemBytes() const { return type.getElementTypeBitWidth() / 8; }
  [[nodiscard]] uint64_t bytes() const { return itemBytes() * type.getNumElements(); }
  [[nodiscard]] uint64_t itemAlignment() const { return llvm::MinAlign(alignment, itemBytes()); }
  [[nodiscard]] bool goesInWords() const {
    return root.getType().getSpace() == Space::Global && is_contained({4U, 8U, 16U}, bytes()) && alignment >= bytes();
  }
  Type wordsType() {
    return bytes() == 16 ? Type(VectorType::get(2, builder.getI64Type())) : builder.getIntegerType(8 * bytes());
  }
  Value number(Type of, uint64_t value) { return arith::ConstantIntOp::create(builder, of, value); }
  Value at(uint64_t index) {
    return builder.createOrFold<arith::AddIOp>(offset, number(offset.getType(), index * itemBytes()));
  }

  SmallVector<Value> itemsOf(Value vector) {
    if (!isa<VectorType>(vector.getType()))
      return {vector};
    return map_to_vector(llvm::seq(cast<VectorType>(vector.getType()).getNumElements()),
                         [&](int64_t index) { return builder.createOrFold<vector::ExtractOp>(vector, index); });
  }

  /// The same bytes, as integers of another width.
  SmallVector<Value> regroup(ArrayRef<Value> parts, IntegerType to) {
    unsigned width = parts.front().getType().getIntOrFloatBitWidth();
    if (width == to.getWidth())
      return to_vector(parts);
    SmallVector<Value> results;
    unsigned step = std::min(width, to.getWidth());
    for (unsigned bit = 0; bit < 8 * bytes(); bit += step) {
      Value part = parts[bit / width];
      if (width > step) {
        part = builder.createOrFold<arith::ShRUIOp>(part, number(part.getType(), bit % width));
        results.push_back(arith::TruncIOp::create(builder, to, part));
      } else if (part = arith::ExtUIOp::create(builder, to, part); bit % to.getWidth() == 0) {
        results.push_back(part);
      } else {
        part = arith::ShLIOp::create(builder, part, number(to, bit % to.getWidth()));
        results.back() = arith::OrIOp::create(builder, results.back(), part);
      }
    }
    return results;
  }

  ImplicitLocOpBuilder builder;
  VectorType type;
  TypedValue<RootType> root;
  Value offset;
  uint64_t alignment;
};

} // namespace

/// Any other is left to be refused.
template <typename Access>
static bool isPlainVector(Access access, Type type) {
  return isa<VectorType>(type) && !access.getMask() && !isa<VectorType>(access.getOffset().getType());
}

void lowerWideAccesses(Operation *root) {
  root->walk([](Operation *op) {
    if (auto load = dyn_cast<MemLoadOp>(op); load && isPlainVector(load, load.getType())) {
      load.replaceAllUsesWith(
          WideAccess(op, cast<VectorType>(load.getType()), load.getRoot(), load.getOffset(), load.getAlignment())
              .load());
      load.erase();
    } else if (auto store = dyn_cast<MemStoreOp>(op); store && isPlainVector(store, store.getValue().getType())) {
      Value value = store.getValue();
      WideAccess(op, cast<VectorType>(value.getType()), store.getRoot(), store.getOffset(), store.getAlignment())
          .store(value);
      store.erase();
    } else if (auto item = dyn_cast<vector::ExtractOp>(op)) {
      item.replaceAllUsesWith(
          OpBuilder(op).createOrFold<vector::ExtractOp>(op->getLoc(), item.getSource(), item.getMixedPosition()));
      item.erase();
    }
  });
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (any_of(op->getResultTypes(), llvm::IsaPred<VectorType>) && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace kern::portable
