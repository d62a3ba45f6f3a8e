#include "Pieces.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace kern;

namespace {

/// Sizes are in ops. A function up to the first is left whole.
constexpr int64_t kMostWhole = 3000;
constexpr int64_t kPiece = 300;

bool isMadeAnywhere(Operation *op) { return op->getNumOperands() == 0 && op->getNumRegions() == 0 && isPure(op); }

bool mayMove(Operation &op) { return !isMadeAnywhere(&op) && !isa<MemLocalOp>(op); }

class Cutter {
public:
  explicit Cutter(func::FuncOp function) : function(function) {}

  /// Gives the size that is left.
  int64_t cut(Block &block) {
    SmallVector<Operation *> ends;
    int64_t total = 0;
    int64_t rest = 0;
    for (Operation &op : make_filter_range(block.without_terminator(), mayMove)) {
      int64_t size = 1;
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          size += cut(inner);
      total += size;
      rest += size;
      if (rest >= kPiece) {
        ends.push_back(&op);
        rest = 0;
      }
    }
    if (total <= kMostWhole)
      return total;

    passThroughMemory(block, piecesOf(block, ends));
    for (ArrayRef<Operation *> piece : piecesOf(block, ends))
      outline(piece);
    return rest + std::ssize(ends);
  }

private:
  using Pieces = std::vector<SmallVector<Operation *>>;

  static Pieces piecesOf(Block &block, ArrayRef<Operation *> ends) {
    Pieces pieces(ends.size());
    for (auto [op, number] = std::pair(block.begin(), size_t{0}); number < ends.size(); ++op) {
      if (mayMove(*op))
        pieces[number].push_back(&*op);
      number += &*op == ends[number] ? 1 : 0;
    }
    return pieces;
  }

  /// Where a piece leaves many vectors, they wait in a frame. Otherwise the caller would need a register for each.
  void passThroughMemory(Block &block, const Pieces &pieces) {
    constexpr size_t kMostReturned = 16;
    DenseMap<Operation *, size_t> numbers;
    for (auto [number, piece] : enumerate(pieces))
      for (Operation *op : piece)
        numbers[op] = number;
    auto pieceOf = [&](Operation *user) {
      return numbers.lookup_or(block.findAncestorOpInBlock(*user), pieces.size());
    };

    OpBuilder builder = OpBuilder::atBlockBegin(&function.getBody().front());
    auto frame =
        MemLocalOp::create(builder, function.getLoc(), RootType::get(builder.getContext(), Space::Local), 0, 64);
    // By size, the offsets of the slots, in order of the last piece that reads each.
    std::map<int64_t, std::multimap<size_t, int64_t>> slots;
    for (auto [number, piece] : enumerate(pieces)) {
      SmallVector<std::pair<Value, size_t>> left;
      for (Operation *op : piece)
        for (Value result : op->getResults())
          if (isa<VectorType>(result.getType()) && !isBool(getElementTypeOrSelf(result)) && !result.use_empty())
            if (size_t last = std::ranges::max(to_vector(map_range(result.getUsers(), pieceOf))); last > number)
              left.emplace_back(result, last);
      for (auto [value, last] : ArrayRef(left).take_front(left.size() > kMostReturned ? left.size() : 0)) {
        auto type = cast<VectorType>(value.getType());
        int64_t bytes = type.getNumElements() * type.getElementTypeBitWidth() / 8;
        auto &alike = slots[bytes];
        auto offset = static_cast<int64_t>(frame.getSize());
        if (!alike.empty() && alike.begin()->first < number)
          offset = alike.extract(alike.begin()).mapped();
        else
          frame.setSize(offset + bytes);
        alike.emplace(last, offset);

        auto place = [&] { return arith::ConstantIntOp::create(builder, value.getLoc(), offset, 64); };
        for (OpOperand &use : make_early_inc_range(value.getUses())) {
          builder.setInsertionPoint(use.getOwner());
          if (pieceOf(use.getOwner()) > number)
            use.set(MemLoadOp::create(builder, value.getLoc(), type, frame, place(), nullptr, 1));
        }
        builder.setInsertionPointAfterValue(value);
        MemStoreOp::create(builder, value.getLoc(), value, frame, place(), nullptr, 1);
      }
    }
    if (frame.use_empty())
      frame.erase();
  }

  /// The new function gives what is used after it, and then true. A trap returns zeros.
  void outline(ArrayRef<Operation *> ops) {
    Location loc = ops.front()->getLoc();
    OpBuilder builder(function);
    std::string name = function.getName().str() + "$" + std::to_string(++count);
    auto piece = func::FuncOp::create(builder, loc, name, builder.getFunctionType({}, {}));
    piece.setPrivate();
    Block *body = piece.addEntryBlock();
    OpBuilder caller(ops.back()->getBlock(), std::next(ops.back()->getIterator()));
    for (Operation *op : ops)
      op->moveBefore(body, body->end());

    DenseSet<Block *> blocks;
    piece.walk([&](Block *block) { blocks.insert(block); });
    SmallVector<Value> inputs;
    IRMapping inside;
    builder.setInsertionPointToStart(body);
    piece.walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands()) {
        Value value = operand.get();
        if (blocks.contains(value.getParentBlock()))
          continue;
        if (Operation *source = value.getDefiningOp(); !inside.contains(value) && source && isMadeAnywhere(source)) {
          builder.clone(*source, inside);
        } else if (!inside.contains(value)) {
          inside.map(value, body->addArgument(value.getType(), loc));
          inputs.push_back(value);
        }
        operand.set(inside.lookup(value));
      }
    });

    auto isOutside = [&](OpOperand &use) { return !blocks.contains(use.getOwner()->getBlock()); };
    SmallVector<Value> outputs;
    for (Operation *op : ops)
      copy_if(op->getResults(), std::back_inserter(outputs), [&](Value x) { return any_of(x.getUses(), isOutside); });
    builder.setInsertionPointToEnd(body);
    outputs.push_back(arith::ConstantIntOp::create(builder, loc, 1, 1));
    func::ReturnOp::create(builder, loc, outputs);
    piece.setType(builder.getFunctionType(body->getArgumentTypes(), ValueRange(outputs).getTypes()));

    auto call = func::CallOp::create(caller, loc, piece, inputs);
    for (auto [output, result] : zip_equal(outputs, call.getResults()))
      output.replaceUsesWithIf(result, isOutside);
    if (holds<MemTrapOp>(piece)) {
      OpBuilder ended = scf::IfOp::create(caller, loc, call.getResults().back(), true).getElseBodyBuilder();
      // A trap without words reads no root.
      Value none = UndefinedOp::create(ended, loc, RootType::get(loc.getContext(), Space::Global));
      MemTrapOp::create(ended, loc, none, none, ValueRange());
    }
  }

  func::FuncOp function;
  unsigned count = 0;
};

} // namespace

void kern::cutIntoPieces(func::FuncOp function) { Cutter(function).cut(function.getBody().front()); }
