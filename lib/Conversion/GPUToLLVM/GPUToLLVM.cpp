// The low-level form to the llvm dialect, for the CPU and CUDA: upstream's patterns, and ours for kern's ops.
#include "kern/ABI/Launch.h"
#include "kern/Conversion/Passes.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace kern;

namespace {

/// Lowers kern's own ops.
class MemoryLowering {
public:
  MemoryLowering(Operation *gpuModule, const LLVMTypeConverter &converter)
      : gpuModule(gpuModule), converter(converter) {}

  using Rewriter = ConversionPatternRewriter;

  Value lower(UndefinedOp op, UndefinedOp::Adaptor, Rewriter &rewriter) {
    return LLVM::ZeroOp::create(rewriter, op.getLoc(), typeOf(op));
  }

  Value lower(MemLoadOp op, MemLoadOp::Adaptor operands, Rewriter &rewriter) {
    Location loc = op.getLoc();
    Value place = address(operands.getRoot(), op.getOffset(), rewriter);
    auto alignment = static_cast<unsigned>(op.getAlignment());
    bool scattered = isa<VectorType>(place.getType());
    if (!op.getMask() && !scattered)
      return LLVM::LoadOp::create(rewriter, loc, op.getType(), place, alignment);
    Value zero = LLVM::ZeroOp::create(rewriter, loc, op.getType());
    Value mask = maskOrAll(operands.getMask(), op.getResult(), rewriter);
    if (scattered)
      return LLVM::masked_gather::create(rewriter, loc, op.getType(), place, mask, zero, alignment);
    return LLVM::MaskedLoadOp::create(rewriter, loc, op.getType(), place, mask, zero, alignment);
  }

  Value lower(MemStoreOp op, MemStoreOp::Adaptor operands, Rewriter &rewriter) {
    Location loc = op.getLoc();
    Value place = address(operands.getRoot(), op.getOffset(), rewriter);
    Value value = operands.getValue();
    auto alignment = static_cast<unsigned>(op.getAlignment());
    if (isa<VectorType>(place.getType()))
      LLVM::masked_scatter::create(rewriter, loc, value, place, maskOrAll(operands.getMask(), value, rewriter),
                                   alignment);
    else if (op.getMask())
      LLVM::MaskedStoreOp::create(rewriter, loc, value, place, operands.getMask(), alignment);
    else
      LLVM::StoreOp::create(rewriter, loc, value, place, alignment)
          .setNontemporal(op.getStreaming() && isa<VectorType>(value.getType()));
    return {};
  }

  Value lower(MemAtomicOp op, MemAtomicOp::Adaptor operands, Rewriter &rewriter) {
    using enum LLVM::AtomicOrdering;
    Location loc = op.getLoc();
    Value place = address(operands.getRoot(), op.getOffset(), rewriter);
    ValueRange values = operands.getValues();
    unsigned size = op.getType().getIntOrFloatBitWidth() / 8;
    LLVM::AtomicOrdering order = std::array{monotonic, acquire, release, acq_rel}[static_cast<size_t>(op.getOrder())];
    if (op.getAction() == AtomicAction::Load) {
      auto load = LLVM::LoadOp::create(rewriter, loc, op.getType(), place, size);
      load.setOrdering(order);
      return load;
    }
    if (op.getAction() == AtomicAction::Store) {
      LLVM::StoreOp::create(rewriter, loc, values[0], place, size).setOrdering(order);
      return values[0];
    }
    if (op.getAction() == AtomicAction::CompareExchange) {
      Value pair = LLVM::AtomicCmpXchgOp::create(rewriter, loc, place, values[0], values[1], order,
                                                 acquires(op.getOrder()) ? acquire : monotonic);
      return LLVM::ExtractValueOp::create(rewriter, loc, pair, 0);
    }
    return LLVM::AtomicRMWOp::create(rewriter, loc, operationOf(op), place, values[0], order);
  }

  Value lower(FenceOp op, FenceOp::Adaptor, Rewriter &rewriter) {
    LLVM::FenceOp::create(rewriter, op.getLoc(), LLVM::AtomicOrdering::seq_cst,
                          op.getScope() == Scope::Group ? "singlethread" : "");
    return {};
  }

  /// Into the second level of cache, as on a GPU, unless it is wanted soon.
  Value lower(MemPrefetchOp op, MemPrefetchOp::Adaptor operands, Rewriter &rewriter) {
    LLVM::Prefetch::create(rewriter, op.getLoc(), address(operands.getRoot(), op.getOffset(), rewriter), /*rw=*/0,
                           /*hint=*/op->hasAttr(low::kSoon) ? 3 : 2, /*cache=*/1);
    return {};
  }

  Value lower(MemLocalOp op, MemLocalOp::Adaptor, Rewriter &rewriter) {
    Type bytes = LLVM::LLVMArrayType::get(rewriter.getI8Type(), op.getSize());
    return LLVM::AllocaOp::create(rewriter, op.getLoc(), typeOf(op), bytes, word(1, op.getLoc(), rewriter),
                                  op.getAlignment());
  }

  Value lower(MemTableOp op, MemTableOp::Adaptor, Rewriter &rewriter) {
    ElementsAttr values = op.getValues();
    LLVM::GlobalOp &global = tables[values];
    if (!global) {
      OpBuilder builder = atTop();
      global =
          LLVM::GlobalOp::create(builder, op.getLoc(), LLVM::LLVMArrayType::get(values.getElementType(), values.size()),
                                 /*isConstant=*/true, LLVM::Linkage::Internal, "$table" + std::to_string(tables.size()),
                                 values, /*alignment=*/8, cast<LLVM::LLVMPointerType>(typeOf(op)).getAddressSpace());
    }
    return LLVM::AddressOfOp::create(rewriter, op.getLoc(), global);
  }

  Value lower(MemAddressOp op, MemAddressOp::Adaptor operands, Rewriter &rewriter) {
    return LLVM::PtrToIntOp::create(rewriter, op.getLoc(), op.getType(), operands.getRoot());
  }

  Value lower(MemRootOp op, MemRootOp::Adaptor operands, Rewriter &rewriter) {
    return LLVM::IntToPtrOp::create(rewriter, op.getLoc(), typeOf(op), operands.getAddress());
  }

  Value lower(MachineLdexpOp op, MachineLdexpOp::Adaptor operands, Rewriter &rewriter) {
    return LLVM::CallIntrinsicOp::create(rewriter, op.getLoc(), op.getType(), rewriter.getStringAttr("llvm.ldexp"),
                                         operands.getOperands())
        .getResult(0);
  }

  Value lower(AsmOp op, AsmOp::Adaptor operands, Rewriter &rewriter) {
    auto code = LLVM::InlineAsmOp::create(rewriter, op.getLoc(), TypeRange(op.getType()), operands.getArguments(),
                                          rewriter.getNamedAttr("asm_string", op.getTextAttr()));
    code.setConstraintsAttr(op.getConstraintsAttr());
    return code.getRes();
  }

  Value lower(ExternOp op, ExternOp::Adaptor operands, Rewriter &rewriter) {
    auto type = LLVM::LLVMFunctionType::get(op.getType(), to_vector(op.getArguments().getTypes()));
    LLVM::LLVMFuncOp &callee = externs[op.getSymbolAttr()];
    if (!callee) {
      OpBuilder builder = atTop();
      callee = LLVM::LLVMFuncOp::create(builder, op.getLoc(), op.getSymbol(), type);
    }
    return LLVM::CallOp::create(rewriter, op.getLoc(), type, FlatSymbolRefAttr::get(op.getSymbolAttr()),
                                operands.getArguments())
        .getResult();
  }

  /// Only reports; `endAtTraps` has made the thread end after it.
  Value lower(MemTrapOp op, MemTrapOp::Adaptor operands, Rewriter &rewriter) {
    if (op.getWords().empty())
      return {};
    SmallVector<Value> arguments = operands.getOperands();
    while (arguments.size() < 3 + kMaxErrorValues)
      arguments.push_back(word(0, op.getLoc(), rewriter));
    if (!reporter)
      reporter = buildReporter(op.getLoc(), ValueRange(arguments).getTypes());
    LLVM::CallOp::create(rewriter, op.getLoc(), reporter, arguments);
    return {};
  }

private:
  Type typeOf(Operation *op) { return converter.convertType(op->getResult(0).getType()); }
  OpBuilder atTop() { return OpBuilder::atBlockBegin(&gpuModule->getRegion(0).front()); }

  static LLVM::AtomicBinOp operationOf(MemAtomicOp op) {
    using enum LLVM::AtomicBinOp;
    auto position = static_cast<size_t>(op.getAction());
    if (isFloat(op.getType()))
      return std::array{fadd, fsub, fminimum, fmaximum}[position];
    return std::array{
        add, sub, op.getIsUnsigned() ? umin : min, op.getIsUnsigned() ? umax : max, _and, _or, _xor, xchg}[position];
  }

  static Value word(int64_t number, Location loc, OpBuilder &builder) {
    return LLVM::ConstantOp::create(builder, loc, builder.getI64Type(), number);
  }

  static Value maskOrAll(Value mask, Value lanes, OpBuilder &builder) {
    auto type = cast<VectorType>(boolLike(lanes.getType()));
    return mask ? mask : LLVM::ConstantOp::create(builder, lanes.getLoc(), type, DenseElementsAttr::get(type, true));
  }

  /// A scalar base and a scaled index get GEPs of their own, which is the form that instruction selection looks for.
  static Value address(Value base, Value offset, Rewriter &rewriter) {
    Location loc = offset.getLoc();
    Type element = rewriter.getI8Type();
    Type type = base.getType();
    if (auto lanes = dyn_cast<VectorType>(offset.getType())) {
      auto sum = offset.getDefiningOp<arith::AddIOp>();
      if (auto common = sum ? sum.getLhs().getDefiningOp<vector::BroadcastOp>() : nullptr) {
        // Were this a GEP too, LICM would swap the two to hoist a fixed index, which would then have 64 bits.
        Value start =
            LLVM::AddOp::create(rewriter, loc, LLVM::PtrToIntOp::create(rewriter, loc, lanes.getElementType(), base),
                                rewriter.getRemappedValue(common.getSource()));
        return address(LLVM::IntToPtrOp::create(rewriter, loc, type, start), sum.getRhs(), rewriter);
      }
      APInt scale;
      if (auto product = offset.getDefiningOp<arith::MulIOp>();
          product && matchPattern(product.getRhs(), m_ConstantInt(&scale)) && scale.ult(1 << 16) && !scale.isZero()) {
        element = LLVM::LLVMArrayType::get(element, scale.getZExtValue());
        offset = product.getLhs();
      }
      type = lanes.clone(type);
    }
    return LLVM::GEPOp::create(rewriter, loc, type, element, base, ValueRange(rewriter.getRemappedValue(offset)));
  }

  /// The function (status, record, site, values...) that the first thread to fail writes the error record with.
  LLVM::LLVMFuncOp buildReporter(Location loc, TypeRange parameters) {
    OpBuilder builder = atTop();
    auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(loc.getContext()), to_vector(parameters));
    auto function = LLVM::LLVMFuncOp::create(builder, loc, "$report", type, LLVM::Linkage::Internal);
    Block *entry = function.addEntryBlock(builder);
    Block *done = builder.createBlock(&function.getBody(), function.getBody().end());
    LLVM::ReturnOp::create(builder, loc, ValueRange());

    Block *write = builder.createBlock(done);
    Value record = entry->getArgument(1);
    for (auto [position, value] : enumerate(entry->getArguments().drop_front(2))) {
      Value place = LLVM::GEPOp::create(builder, loc, record.getType(), value.getType(), record,
                                        LLVM::GEPArg(static_cast<int32_t>(position)));
      LLVM::StoreOp::create(builder, loc, value, place, alignof(ErrorRecord));
    }
    LLVM::BrOp::create(builder, loc, done);

    builder.setInsertionPointToEnd(entry);
    Value one = LLVM::ConstantOp::create(builder, loc, builder.getI32Type(), 1);
    Value before = LLVM::AtomicRMWOp::create(builder, loc, LLVM::AtomicBinOp::xchg, entry->getArgument(0), one,
                                             LLVM::AtomicOrdering::monotonic);
    LLVM::CondBrOp::create(builder, loc, LLVM::ICmpOp::create(builder, loc, LLVM::ICmpPredicate::eq, before, one), done,
                           write);
    return function;
  }

  Operation *gpuModule;
  const LLVMTypeConverter &converter;
  DenseMap<Attribute, LLVM::GlobalOp> tables;
  DenseMap<Attribute, LLVM::LLVMFuncOp> externs;
  LLVM::LLVMFuncOp reporter;
};

template <typename Op>
class MemoryPattern : public ConvertOpToLLVMPattern<Op> {
public:
  MemoryPattern(const LLVMTypeConverter &converter, MemoryLowering &lowering)
      : ConvertOpToLLVMPattern<Op>(converter), lowering(lowering) {}

  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor operands,
                                ConversionPatternRewriter &rewriter) const override {
    Value result = lowering.lower(op, operands, rewriter);
    result ? rewriter.replaceOp(op, result) : rewriter.eraseOp(op);
    return success();
  }

private:
  MemoryLowering &lowering;
};

} // namespace

/// Lowering an op moves all that follows it to a new block, so the last of a block goes first.
static void lowerToBranches(Operation *gpuModule) {
  RewritePatternSet patterns(gpuModule->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  SmallVector<Operation *> ops;
  gpuModule->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa_and_present<scf::SCFDialect>(op->getDialect()) && op->getNumRegions() > 0)
      ops.push_back(op);
  });
  PatternRewriter rewriter(gpuModule->getContext());
  for (Operation *op : ops) {
    Block *before = op->getBlock();
    bool isRare = op->hasAttr(low::kRare);
    // The full conversion reports an op that is left.
    if (succeeded(applicator.matchAndRewrite(op, rewriter)) && isRare)
      cast<cf::CondBranchOp>(before->getTerminator()).setBranchWeights(ArrayRef<int32_t>{1, 1000});
  }
}

/// Makes each block that holds a trap return right after it, with zeros if its function has results.
static void endAtTraps(Operation *gpuModule) {
  SmallVector<MemTrapOp> traps;
  gpuModule->walk([&](MemTrapOp trap) { traps.push_back(trap); });
  for (MemTrapOp trap : traps) {
    trap->getBlock()->splitBlock(trap->getNextNode());
    OpBuilder builder = OpBuilder::atBlockEnd(trap->getBlock());
    auto function = trap->getParentOfType<func::FuncOp>();
    if (!function) {
      LLVM::ReturnOp::create(builder, trap.getLoc(), ValueRange());
      continue;
    }
    auto zero = [&](Type type) -> Value { return UndefinedOp::create(builder, trap.getLoc(), type); };
    func::ReturnOp::create(builder, trap.getLoc(), map_to_vector(function.getResultTypes(), zero));
  }
}

LogicalResult kern::convertGpuToLLVM(Operation *gpuModule, const LLVMLowering &lowering) {
  MLIRContext *context = gpuModule->getContext();
  context->loadDialect<LLVM::LLVMDialect, cf::ControlFlowDialect>();
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;

  lowerToBranches(gpuModule);
  endAtTraps(gpuModule);
  IRRewriter rewriter(context);
  (void)eraseUnreachableBlocks(rewriter, gpuModule->getRegions());

  LLVMTypeConverter converter(context);
  converter.addConversion([&](RootType root) {
    unsigned space = root.getSpace() == Space::Shared ? lowering.sharedAddressSpace : lowering.globalAddressSpace;
    return LLVM::LLVMPointerType::get(context, root.getSpace() == Space::Local ? 0 : space);
  });
  MemoryLowering memory(gpuModule, converter);
  RewritePatternSet patterns(context);
  patterns
      .add<MemoryPattern<UndefinedOp>, MemoryPattern<MemLoadOp>, MemoryPattern<MemStoreOp>, MemoryPattern<MemAtomicOp>,
           MemoryPattern<kern::FenceOp>, MemoryPattern<MemLocalOp>, MemoryPattern<MemTableOp>,
           MemoryPattern<MemAddressOp>, MemoryPattern<MemRootOp>, MemoryPattern<MemTrapOp>,
           MemoryPattern<MemPrefetchOp>, MemoryPattern<MachineLdexpOp>, MemoryPattern<AsmOp>, MemoryPattern<ExternOp>>(
          converter, memory);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  // These win over a target's calls into its math library: the ops that are left are exact.
  populateMathToLLVMConversionPatterns(converter, patterns, /*approximateLog1p=*/false, /*benefit=*/2);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  lowering.addPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect("llvm", "nvvm");
  target.addLegalOp<gpu::GPUModuleOp>();
  return applyFullConversion(gpuModule, target, std::move(patterns), config);
}
