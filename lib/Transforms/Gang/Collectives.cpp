// What the lanes of a gang do together when it is a warp, and their atomics.
#include "Widener.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kern {

Value Widener::ballot(SyncBallotOp op) { return wordOf(restrict(vector(op.getCondition()))); }

Value Widener::shuffle(SyncShuffleOp op) {
  Value value = op.getValue();
  if (analysis.isUniform(op))
    return lane(value, scalar(op.getAmount()));
  Value all = vector(value);
  if (APInt constant; matchPattern(op.getAmount(), m_ConstantInt(&constant))) {
    int64_t amount = constant.getSExtValue();
    SmallVector<int64_t> sources;
    for (int64_t own = 0; own < shape.width; ++own) {
      int64_t source =
          std::array{amount, own - amount, own + amount, own ^ amount}[static_cast<size_t>(op.getDirection())];
      sources.push_back(source >= 0 && source < shape.width ? source : own);
    }
    return make<vector::ShuffleOp>(all, all, sources);
  }
  Value sources = vector(op.getAmount());
  Values taken;
  for (int64_t own = 0; own < shape.width; ++own) {
    Value source = make<arith::IndexCastUIOp>(builder.getIndexType(), make<vector::ExtractOp>(sources, own));
    taken.push_back(make<vector::ExtractOp>(all, OpFoldResult(source)));
  }
  return make<vector::FromElementsOp>(all.getType(), taken);
}

/// Lanes that change one integer, and do not ask what it held, combine their values first.
void Widener::emitAtomic(MemAtomicOp op) {
  using enum vector::CombiningKind;
  bool isUnsigned = op.getIsUnsigned();
  // An atomic waits for its line before the next one starts.
  if (op.getRoot().getType().getSpace() == Space::Global && analysis.isVarying(op.getOffset()))
    emitPrefetch(op.getRoot(), op.getOffset(), /*soon=*/true);
  if (op.getAction() > AtomicAction::Xor || !op->use_empty() || isFloat(op.getType()) ||
      !analysis.isUniform(op.getRoot()) || !analysis.isUniform(op.getOffset()))
    return emitByLane(op, /*unrolled=*/!mask && op.getRoot().getType().getSpace() == Space::Shared);

  vector::CombiningKind kind = std::array{ADD, ADD, isUnsigned ? MINUI : MINSI, isUnsigned ? MAXUI : MAXSI, AND,
                                          OR,  XOR}[static_cast<size_t>(op.getAction())];
  Value values = vector(op.getValues()[0]);
  if (mask) {
    int64_t most = llvm::maxIntN(op.getType().getIntOrFloatBitWidth());
    int64_t idle = kind == MINSI ? most : kind == MAXSI ? -most - 1 : kind == MINUI || kind == AND ? -1 : 0;
    values = make<arith::SelectOp>(toBits(mask), values, integer(idle, values.getType()));
  }
  Value combined = make<vector::ReductionOp>(kind, values);
  builder.clone(*op)->setOperands({scalar(op.getRoot()), scalar(op.getOffset()), combined});
}

} // namespace kern
