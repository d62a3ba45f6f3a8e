// Functions, control flow and accesses in SPIR-V. Upstream's conversion of scf cannot serve: it puts a loop's body in
// the continue construct, from which a failed check may not return, and it leaves a loop without trips undefined.
#include "Translator.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::spv {

std::string contentsOf(MemTableOp table) {
  auto values = cast<DenseElementsAttr>(table.getValues());
  size_t size = values.size() * bytesOf(values.getElementType());
  std::string contents;
  while (contents.size() < size)
    contents.append(values.getRawData().begin(), values.getRawData().end());
  contents.resize(llvm::alignTo(std::max<size_t>(size, 1), 8));
  return contents;
}

//===----------------------------------------------------------------------===//
// Control flow. Values cross it in variables, which every driver promotes.
//===----------------------------------------------------------------------===//

Value FunctionTranslator::makeVariable(Type type, Attribute initial) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&function.front());
  Value value = initial ? make<spirv::ConstantOp>(type, initial) : Value();
  constexpr auto kSpace = spirv::StorageClass::Function;
  return make<spirv::VariableOp>(spirv::PointerType::get(type, kSpace), kSpace, value);
}

FunctionTranslator::Values FunctionTranslator::makeVariables(TypeRange types) {
  return map_to_vector<6>(types, [&](Type type) { return makeVariable(typeOf(type)); });
}

FunctionTranslator::Values FunctionTranslator::read(ValueRange variables) {
  return map_to_vector<6>(variables, [&](Value variable) -> Value { return make<spirv::LoadOp>(variable); });
}

void FunctionTranslator::write(ValueRange variables, ValueRange values) {
  for (auto [variable, value] : zip_equal(variables, values))
    make<spirv::StoreOp>(variable, value);
}

void FunctionTranslator::emitIf(Value condition, function_ref<void()> then, function_ref<void()> otherwise) {
  auto selection = make<spirv::SelectionOp>(spirv::SelectionControl::None);
  auto addBlock = [&] { return builder.createBlock(&selection.getBody(), selection.getBody().end()); };
  auto [header, first, second, merge] = std::array{addBlock(), addBlock(), addBlock(), addBlock()};
  make<spirv::MergeOp>();
  builder.setInsertionPointToEnd(header);
  make<spirv::BranchConditionalOp>(condition, first, ValueRange(), second, ValueRange());
  for (auto [block, fill] : {std::pair(first, then), std::pair(second, otherwise)}) {
    builder.setInsertionPointToEnd(block);
    fill();
    if (!block->mightHaveTerminator())
      make<spirv::BranchOp>(merge);
  }
  builder.setInsertionPointAfter(selection);
}

/// The header and the continue block stay empty, so that `test` and `body` may hold any control flow.
void FunctionTranslator::emitLoop(function_ref<Value()> test, function_ref<void()> body) {
  auto loop = make<spirv::LoopOp>(spirv::LoopControl::None);
  auto addBlock = [&] { return builder.createBlock(&loop.getBody(), loop.getBody().end()); };
  auto [start, header, before, after, latch, merge] =
      std::array{addBlock(), addBlock(), addBlock(), addBlock(), addBlock(), addBlock()};
  make<spirv::MergeOp>();
  builder.setInsertionPointToEnd(before);
  make<spirv::BranchConditionalOp>(test(), after, ValueRange(), merge, ValueRange());
  builder.setInsertionPointToEnd(after);
  body();
  for (auto [from, to] : {std::pair(start, header), {header, before}, {after, latch}, {latch, header}}) {
    builder.setInsertionPointToEnd(from);
    make<spirv::BranchOp>(to);
  }
  builder.setInsertionPointAfter(loop);
}

void FunctionTranslator::translateIf(scf::IfOp op) {
  Values results = makeVariables(op.getResultTypes());
  auto branch = [&](Region &region) {
    for (Block &block : region) {
      translate(block);
      write(results, mapped(block.back().getOperands()));
    }
  };
  emitIf(mapping.lookup(op.getCondition()), [&] { branch(op.getThenRegion()); }, [&] { branch(op.getElseRegion()); });
  mapping.map(op.getResults(), read(results));
}

void FunctionTranslator::translateFor(scf::ForOp op) {
  Values state = makeVariables(op.getBody()->getArgumentTypes());
  ValueRange carried = ValueRange(state).drop_front();
  write(state.front(), mapping.lookup(op.getLowerBound()));
  write(carried, mapped(op.getInitArgs()));
  auto test = [&]() -> Value {
    mapping.map(op.getBody()->getArguments(), read(state));
    return make<arith::CmpIOp>(op.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt,
                               mapping.lookup(op.getInductionVar()), mapping.lookup(op.getUpperBound()));
  };
  emitLoop(test, [&] {
    translate(*op.getBody());
    write(state.front(),
          Value(make<arith::AddIOp>(mapping.lookup(op.getInductionVar()), mapping.lookup(op.getStep()))));
    write(carried, mapped(op.getYieldedValues()));
  });
  mapping.map(op.getResults(), read(carried));
}

void FunctionTranslator::translateWhile(scf::WhileOp op) {
  Values state = makeVariables(op.getOperandTypes());
  Values results = makeVariables(op.getResultTypes());
  write(state, mapped(op.getInits()));
  auto test = [&] {
    mapping.map(op.getBeforeArguments(), read(state));
    translate(*op.getBeforeBody());
    write(results, mapped(op.getConditionOp().getArgs()));
    return mapping.lookup(op.getConditionOp().getCondition());
  };
  emitLoop(test, [&] {
    mapping.map(op.getAfterArguments(), mapped(op.getConditionOp().getArgs()));
    translate(*op.getAfterBody());
    write(state, mapped(op.getYieldOp().getOperands()));
  });
  mapping.map(op.getResults(), read(results));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value FunctionTranslator::global(const Twine &name, Type type, spirv::StorageClass space) {
  auto variable = module.lookupSymbol<spirv::GlobalVariableOp>(name.str());
  if (OpBuilder top(function); !variable)
    variable = spirv::GlobalVariableOp::create(top, builder.getLoc(), spirv::PointerType::get(type, space), name.str());
  return make<spirv::AddressOfOp>(variable);
}

Value FunctionTranslator::readBuiltin(spirv::BuiltIn name, Type type) {
  auto symbol = FlatSymbolRefAttr::get(builder.getStringAttr("builtin." + stringifyBuiltIn(name)));
  Value address = global(symbol.getValue(), type, spirv::StorageClass::Input);
  if (inputs.insert(symbol))
    module.lookupSymbol<spirv::GlobalVariableOp>(symbol).setBuiltIn(stringifyBuiltIn(name));
  return make<spirv::LoadOp>(address);
}

Value FunctionTranslator::loadAligned(Value pointer) {
  auto aligned = builder.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned);
  return make<spirv::LoadOp>(pointer, aligned,
                             builder.getI32IntegerAttr(static_cast<int32_t>(bytesOf(pointeeOf(pointer)))));
}

void FunctionTranslator::storeAligned(Value pointer, Value value) {
  auto aligned = builder.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned);
  make<spirv::StoreOp>(pointer, value, aligned,
                       builder.getI32IntegerAttr(static_cast<int32_t>(bytesOf(value.getType()))));
}

Value FunctionTranslator::translateLoad(MemLoadOp op) {
  unsigned size = bytesOf(op.getType());
  unsigned step = pieceOf(op.getRoot(), op.getType(), op.getAlignment());
  Value offset = mapping.lookup(op.getOffset());
  if (step == size)
    return loadPiece(op.getRoot(), offset, op.getType());
  Value whole;
  for (uint64_t done = 0; done < size; done += step) {
    Value piece = loadPiece(op.getRoot(), plus(offset, done), builder.getIntegerType(8 * step));
    piece = resizeInteger(builder, piece, 8 * size);
    whole = whole ? make<arith::OrIOp>(whole, make<arith::ShLIOp>(piece, integer(8 * done, 8 * size))) : piece;
  }
  return bitcast(whole, op.getType());
}

void FunctionTranslator::translateStore(MemStoreOp op) {
  Value whole = mapping.lookup(op.getValue());
  unsigned size = bytesOf(whole.getType());
  unsigned step = pieceOf(op.getRoot(), whole.getType(), op.getAlignment());
  Value offset = mapping.lookup(op.getOffset());
  if (step == size)
    return storePiece(op.getRoot(), offset, whole);
  whole = bitcast(whole, builder.getIntegerType(8 * size));
  for (uint64_t done = 0; done < size; done += step) {
    Value piece = done == 0 ? whole : make<arith::ShRUIOp>(whole, integer(8 * done, 8 * size));
    storePiece(op.getRoot(), plus(offset, done), resizeInteger(builder, piece, 8 * step));
  }
}

Value FunctionTranslator::atomicAt(Value pointer, AtomicAction action, ValueRange values, spirv::Scope scope,
                                   bool isUnsigned) {
  constexpr auto kRelaxed = spirv::MemorySemantics::None;
  auto as = [&](auto op) -> Value {
    return make<decltype(op)>(pointeeOf(pointer), pointer, scope, kRelaxed, values[0]);
  };
  switch (action) {
  case AtomicAction::Add:
    return as(spirv::AtomicIAddOp());
  case AtomicAction::Min:
    return isUnsigned ? as(spirv::AtomicUMinOp()) : as(spirv::AtomicSMinOp());
  case AtomicAction::Max:
    return isUnsigned ? as(spirv::AtomicUMaxOp()) : as(spirv::AtomicSMaxOp());
  case AtomicAction::And:
    return as(spirv::AtomicAndOp());
  case AtomicAction::Or:
    return as(spirv::AtomicOrOp());
  case AtomicAction::Xor:
    return as(spirv::AtomicXorOp());
  case AtomicAction::CompareExchange:
    return make<spirv::AtomicCompareExchangeOp>(pointeeOf(pointer), pointer, scope, kRelaxed, kRelaxed, values[1],
                                                values[0]);
  case AtomicAction::Load: // The dialect has none. Binary::serialize gives this op, whose operands are the same, its
                           // opcode.
    return make<spirv::AtomicIIncrementOp>(pointeeOf(pointer), pointer, scope, kRelaxed);
  default:
    return as(spirv::AtomicExchangeOp());
  }
}

void FunctionTranslator::emitFence(Scope scope) {
  make<spirv::MemoryBarrierOp>(scopeOf(scope), orderedMemory() | spirv::MemorySemantics::AcquireRelease);
}

/// Drivers and SPIRV-Cross heed a fence more reliably than the semantics of an atomic.
Value FunctionTranslator::translateAtomic(MemAtomicOp op) {
  if (releases(op.getOrder()))
    emitFence(op.getScope());
  Value old = applyAtomic(op);
  if (acquires(op.getOrder()))
    emitFence(op.getScope());
  return old;
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

Type FunctionTranslator::typeOf(Type type) {
  auto root = dyn_cast<RootType>(type);
  return root ? rootType(root.getSpace()) : type;
}

/// Several results travel as a struct.
Type FunctionTranslator::resultType(TypeRange types) {
  SmallVector<Type> members = map_to_vector(types, [&](Type type) { return typeOf(type); });
  return members.size() > 1 ? spirv::StructType::get(members) : members.empty() ? Type() : members.front();
}

void FunctionTranslator::translate(Block &block) {
  for (Operation &op : block.without_terminator())
    translate(&op);
}

void FunctionTranslator::translate(Operation *op) {
  Location outer = builder.getLoc();
  builder.setLoc(op->getLoc());
  Values operands = mapped(op->getOperands());
  auto gives = [&](Value value) { mapping.map(op->getResult(0), value); };
  TypeSwitch<Operation *>(op)
      .Case([&](scf::IfOp choice) { translateIf(choice); })
      .Case([&](scf::ForOp loop) { translateFor(loop); })
      .Case([&](scf::WhileOp loop) { translateWhile(loop); })
      // The condition keeps what follows reachable. The serializer would drop an unreachable continue block.
      .Case([&](MemTrapOp) { emitIf(integer(1, 1), [&] { make<spirv::ReturnOp>(); }); })
      .Case([&](MemLoadOp load) { gives(translateLoad(load)); })
      .Case([&](MemStoreOp store) { translateStore(store); })
      .Case([&](MemAtomicOp atomic) { gives(translateAtomic(atomic)); })
      .Case([&](FenceOp fence) { emitFence(fence.getScope()); })
      .Case<GroupBarrierOp, WarpBarrierOp>([&](auto) {
        spirv::Scope scope = isa<GroupBarrierOp>(op) ? spirv::Scope::Workgroup : spirv::Scope::Subgroup;
        make<spirv::ControlBarrierOp>(scope, scope, orderedMemory() | spirv::MemorySemantics::AcquireRelease);
      })
      .Case([&](UndefinedOp value) {
        Type type = typeOf(value.getType());
        gives(type.isIntOrFloat() ? Value(make<arith::ConstantOp>(builder.getZeroAttr(type)))
                                  : make<spirv::UndefOp>(type));
      })
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>(
          [&](auto id) { gives(resizeInteger(builder, operands[0], id.getType().getIntOrFloatBitWidth())); })
      .Case([&](arith::SelectOp) { gives(make<spirv::SelectOp>(operands[0], operands[1], operands[2])); })
      .Case([&](vector::FromElementsOp words) { gives(make<spirv::CompositeConstructOp>(words.getType(), operands)); })
      .Case([&](vector::ExtractOp word) {
        gives(make<spirv::CompositeExtractOp>(operands[0], static_cast<int32_t>(word.getStaticPosition()[0])));
      })
      .Case([&](func::CallOp call) {
        auto flat = make<spirv::FunctionCallOp>(resultType(call.getResultTypes()), call.getCalleeAttr(), operands);
        for (auto [position, result] : enumerate(call.getResults()))
          mapping.map(result, call.getNumResults() == 1 ? flat.getReturnValue()
                                                        : Value(make<spirv::CompositeExtractOp>(
                                                              flat.getReturnValue(), static_cast<int32_t>(position))));
      })
      .Case<gpu::ReturnOp, func::ReturnOp>([&](auto) {
        if (operands.size() > 1)
          operands = {make<spirv::CompositeConstructOp>(resultType(op->getOperandTypes()), operands)};
        if (operands.empty())
          make<spirv::ReturnOp>();
        else
          make<spirv::ReturnValueOp>(operands.front());
      })
      .Default([&](Operation *) {
        if (Value own = translateOwn(op))
          gives(own);
        else
          builder.clone(*op, mapping);
      });
  builder.setLoc(outer);
}

void FunctionTranslator::declareEntryPoint(spirv::ExecutionModel model) {
  make<spirv::EntryPointOp>(model, function, inputs.getArrayRef());
}

void FunctionTranslator::declareMode(spirv::ExecutionMode mode, ArrayRef<int32_t> values) {
  make<spirv::ExecutionModeOp>(function, mode, values);
}

LogicalResult FunctionTranslator::run() {
  Block &body = source.front();
  SmallVector<Type> parameters =
      isKernel() ? kernelParameters()
                 : map_to_vector(source.getArgumentTypes(), [&](Type type) { return typeOf(type); });
  Type result = resultType(source.getResultTypes());
  builder.setInsertionPointToEnd(module.getBody());
  FunctionType type = builder.getFunctionType(parameters, result ? TypeRange(result) : TypeRange());
  function = make<spirv::FuncOp>(isKernel() ? kernelName() : source.getName().str(), type);
  builder.setInsertionPointToEnd(function.addEntryBlock());
  if (!isKernel())
    mapping.map(body.getArguments(), function.getArguments());
  if (failed(enter()))
    return failure();
  translate(body);
  translate(body.getTerminator());
  builder.setInsertionPointAfter(function);
  if (isKernel())
    declareEntryPoint();
  return success();
}

} // namespace kern::spv
