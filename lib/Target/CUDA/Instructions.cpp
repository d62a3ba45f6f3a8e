// A warp's instructions name all 32 lanes: the hardware waits only for threads that exist and have not ended.
#include "Instructions.h"

#include "RollCalls.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace kern::cuda {

namespace {

class GroupLowering : public ConvertToLLVMPattern {
public:
  GroupLowering(StringRef name, const LLVMTypeConverter &converter, unsigned level)
      : ConvertToLLVMPattern(name, &converter.getContext(), converter, /*benefit=*/2), level(level) {}

  LogicalResult matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                                ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    Value result = lower(op, operands, builder);
    op->getNumResults() > 0 ? rewriter.replaceOp(op, result) : rewriter.eraseOp(op);
    return success();
  }

private:
  using Builder = ImplicitLocOpBuilder;

  static Value integer(Builder &builder, int64_t value, unsigned width = 32) {
    return LLVM::ConstantOp::create(builder, builder.getIntegerType(width), value);
  }

  /// `type` is null if there is no result.
  static Value call(Builder &builder, const Twine &intrinsic, Type type, ValueRange operands) {
    StringAttr name = builder.getStringAttr("llvm.nvvm." + intrinsic);
    return type ? LLVM::CallIntrinsicOp::create(builder, type, name, operands).getResults()
                : LLVM::CallIntrinsicOp::create(builder, name, operands).getResults();
  }

  /// LLVM drops the order and the scope of most atomics, so they are written out.
  static Value write(Builder &builder, const std::string &text, Type type, ValueRange operands) {
    auto constraintOf = [](Type kind) {
      return kind.isF32() ? "f" : kind.isF64() ? "d" : kind.isInteger(32) ? "r" : "l";
    };
    std::string constraints = type ? std::string("=") + constraintOf(type) + "," : "";
    for (Type kind : operands.getTypes())
      constraints += std::string(constraintOf(kind)) + ",";
    auto code = LLVM::InlineAsmOp::create(builder, type ? TypeRange(type) : TypeRange(), operands,
                                          builder.getNamedAttr("asm_string", builder.getStringAttr(text)));
    code.setConstraints(constraints + "~{memory}");
    code.setHasSideEffects(true);
    return code.getRes();
  }

  static Value address(Builder &builder, Value root, Value offset) {
    Value place = LLVM::GEPOp::create(builder, root.getType(), builder.getI8Type(), root, offset);
    bool isShared = cast<LLVM::LLVMPointerType>(root.getType()).getAddressSpace() == 3;
    return LLVM::PtrToIntOp::create(builder, builder.getIntegerType(isShared ? 32 : 64), place);
  }

  [[nodiscard]] std::string fence(Scope scope) const {
    bool inGroup = scope == Scope::Group;
    return level >= 70 ? (inGroup ? "fence.sc.cta;" : "fence.sc.gpu;") : (inGroup ? "membar.cta;" : "membar.gl;");
  }

  Value atomic(MemAtomicOp op, ValueRange operands, Builder &builder) const {
    using enum AtomicAction;
    Type type = op.getType();
    AtomicAction action = op.getAction();
    bool isShared = op.getRoot().getType().getSpace() == Space::Shared;
    std::string how = isShared ? ".shared" : ".global";
    if (level >= 70)
      how = "." + stringifyOrder(op.getOrder()).str() + (op.getScope() == Scope::Group ? ".cta" : ".gpu") + how;
    else if (action == Load || action == Store)
      how = ".volatile" + how;
    char letter = isFloat(type) ? 'f' : action == Add || op.getIsUnsigned() ? 'u' : 's';
    std::string typed = (action <= Max ? letter : 'b') + std::to_string(type.getIntOrFloatBitWidth());
    StringRef name = action == Exchange ? "exch" : action == CompareExchange ? "cas" : stringifyAtomicAction(action);

    bool gives = action != Store && (!op->use_empty() || action > Xor || acquires(op.getOrder()));
    std::string text =
        llvm::formatv("atom{0}.{1}.{2} $0, [$1], $2{3};", how, name, typed, action == CompareExchange ? ", $3" : "");
    if (action == Load)
      text = llvm::formatv("ld{0}.{1} $0, [$1];", how, typed);
    else if (action == Store)
      text = llvm::formatv("st{0}.{1} [$0], $1;", how, typed);
    else if (!gives)
      text = llvm::formatv("red{0}.{1}.{2} [$0], $1;", how, name, typed);
    if (type.isF32() && !isShared)
      text = withoutFlushing(text, how, gives);
    if (level < 70)
      text = (releases(op.getOrder()) ? fence(op.getScope()) : "") + text +
             (acquires(op.getOrder()) ? fence(op.getScope()) : "");

    SmallVector<Value> arguments = {address(builder, operands[0], operands[1])};
    append_range(arguments, operands.drop_front(2));
    Value old = write(builder, text, gives ? type : Type(), arguments);
    return gives ? old : operands.back();
  }

  /// In global memory the instruction that adds f32 flushes subnormals. That cannot show if the value is 2^-100 or more
  /// in size, since a subnormal element is then lost in rounding and the sum is 0 or normal. A smaller value goes
  /// through compare and exchange, which a relaxed addition skips if it would change nothing.
  static std::string withoutFlushing(const std::string &addition, const std::string &how, bool gives) {
    bool isRelaxed = !StringRef(how).contains("acq") && !StringRef(how).contains("release");
    return llvm::formatv("{{ .reg .pred small, again; .reg .f32 size, sum; .reg .b32 old, new, seen;\n"
                         "abs.f32 size, {1}; setp.lt.f32 small, size, 0f0D800000; @!small {2} @!small bra done;\n"
                         "ld.volatile.global.b32 seen, [{0}];\n"
                         "retry: mov.b32 old, seen; mov.b32 sum, old; add.rn.f32 sum, sum, {1}; mov.b32 new, sum;\n"
                         "{3} atom{4}.cas.b32 seen, [{0}], old, new; setp.ne.b32 again, seen, old; @again bra retry;\n"
                         "{5} done: }",
                         gives ? "$1" : "$0", gives ? "$2" : "$1", addition,
                         isRelaxed ? "setp.ne.b32 again, new, old; @again" : "", how, gives ? "mov.b32 $0, old;" : "");
  }

  /// The instruction moves 32 bits.
  static Value shuffle(Builder &builder, Direction direction, Value value, Value amount) {
    Type type = value.getType();
    Type word = builder.getI32Type();
    Type bits = builder.getIntegerType(type.getIntOrFloatBitWidth());
    auto again = [&](Value part) { return shuffle(builder, direction, part, amount); };
    if (type != bits)
      return LLVM::BitcastOp::create(builder, type, again(LLVM::BitcastOp::create(builder, bits, value)));
    if (type.isInteger(64)) {
      auto half = [&](Value part) {
        return LLVM::ZExtOp::create(builder, type, again(LLVM::TruncOp::create(builder, word, part)));
      };
      Value shift = integer(builder, 32, 64);
      Value low = half(value);
      return LLVM::OrOp::create(builder, low,
                                LLVM::ShlOp::create(builder, half(LLVM::LShrOp::create(builder, value, shift)), shift));
    }
    if (type != word)
      return LLVM::TruncOp::create(builder, type, again(LLVM::ZExtOp::create(builder, word, value)));
    const char *mode = std::array{"idx", "up", "down", "bfly"}[static_cast<size_t>(direction)];
    return call(builder, Twine("shfl.sync.") + mode + ".i32", word,
                {integer(builder, -1), value, amount, integer(builder, direction == Direction::Up ? 0 : 31)});
  }

  /// Every kernel of the module names one array, whose size each launch gives.
  static Value sharedMemory(Builder &builder, Operation *op) {
    constexpr StringLiteral kName = "$shared";
    auto module = op->getParentOfType<gpu::GPUModuleOp>();
    auto global = module.lookupSymbol<LLVM::GlobalOp>(kName);
    if (!global) {
      OpBuilder top = OpBuilder::atBlockBegin(module.getBody());
      global =
          LLVM::GlobalOp::create(top, op->getLoc(), LLVM::LLVMArrayType::get(top.getI8Type(), 0), /*isConstant=*/false,
                                 LLVM::Linkage::External, kName, Attribute(), low::kSharedAlignment, /*addrSpace=*/3);
    }
    return LLVM::AddressOfOp::create(builder, global);
  }

  Value lower(Operation *op, ValueRange operands, Builder &builder) const {
    Type word = builder.getI32Type();
    auto onLanes = [&](const Twine &name, Type type) {
      return call(builder, name, type, {integer(builder, -1), operands[0]});
    };
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](MemSharedOp) { return sharedMemory(builder, op); })
        .Case([&](MemAtomicOp access) { return atomic(access, operands, builder); })
        .Case([&](FenceOp barrier) { return write(builder, fence(barrier.getScope()), {}, {}); })
        .Case([&](GroupBarrierOp) { return call(builder, "barrier.cta.sync.aligned.all", {}, integer(builder, 0)); })
        .Case([&](WarpBarrierOp) { return call(builder, "bar.warp.sync", {}, integer(builder, -1)); })
        .Case([&](SyncCountOp) {
          // The aligned form is undefined for part of a warp. Before sm_70 there is no other.
          bool isAligned = level < 70 || !op->hasAttr(kRollCall);
          return call(builder, Twine("barrier.cta.red.popc") + (isAligned ? ".aligned.all" : ".all"), word,
                      {integer(builder, 0), operands[0]});
        })
        .Case([&](SyncBallotOp) { return onLanes("vote.ballot.sync", word); })
        .Case(
            [&](SyncShuffleOp exchange) { return shuffle(builder, exchange.getDirection(), operands[0], operands[1]); })
        .Case([&](SyncMatchOp) {
          return onLanes(operands[0].getType() == word ? "match.any.sync.i32" : "match.any.sync.i64", word);
        })
        .Case([&](SyncReduceOp reduce) {
          bool isOrdered = is_contained({Combiner::Min, Combiner::Max}, reduce.getCombiner());
          return call(builder,
                      Twine("redux.sync.") + (isOrdered && reduce.getIsUnsigned() ? "u" : "") +
                          stringifyCombiner(reduce.getCombiner()),
                      word, {operands[0], integer(builder, -1)});
        })
        .Case([&](MemCopyAsyncOp copy) {
          // Only a whole 16 bytes can pass by the first level of cache.
          return write(builder,
                       llvm::formatv("cp.async.{0}.shared.global [$0], [$1], {1};", copy.getSize() == 16 ? "cg" : "ca",
                                     copy.getSize()),
                       {}, {address(builder, operands[2], operands[3]), address(builder, operands[0], operands[1])});
        })
        .Case([&](WaitCopiesOp) { return write(builder, "cp.async.wait_all;", {}, {}); })
        .Case([&](MemPrefetchOp) {
          return write(builder, "prefetch.global.L2 [$0];", {}, address(builder, operands[0], operands[1]));
        });
  }

  unsigned level;
};

template <typename... Ops>
void addFor(const LLVMTypeConverter &converter, RewritePatternSet &patterns, unsigned level) {
  (patterns.add<GroupLowering>(Ops::getOperationName(), converter, level), ...);
}

} // namespace

void addGroupPatterns(const LLVMTypeConverter &converter, RewritePatternSet &patterns, unsigned level) {
  addFor<MemSharedOp, MemAtomicOp, FenceOp, GroupBarrierOp, WarpBarrierOp, SyncCountOp, SyncBallotOp, SyncShuffleOp,
         SyncMatchOp, SyncReduceOp, MemCopyAsyncOp, WaitCopiesOp, MemPrefetchOp>(converter, patterns, level);
}

} // namespace kern::cuda
