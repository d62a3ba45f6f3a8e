// The ops of the dialect. The .td files beside this one specify them.
#pragma once

#include "kern/ABI/Target.h"
#include "kern/Dialect/Types.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace kern {

namespace detail {
inline bool allAre(mlir::Type type, mlir::TypeRange types) {
  return llvm::all_of(types, [&](mlir::Type other) { return other == type; });
}
inline bool allAre(mlir::Type type, mlir::Type other) { return type == other; }
inline mlir::Block &bodyOf(mlir::Operation *routine) { return routine->getRegion(0).front(); }
bool isGenericRoutine(mlir::Operation *routine);
/// Refuses an attribute that is neither the op's own nor a dialect's, since that is a misspelled option.
mlir::LogicalResult verifyOptions(mlir::Operation *op);
mlir::LogicalResult verifyOperator(mlir::Operation *op, std::optional<Combiner> combiner,
                                   mlir::FlatSymbolRefAttr callee, mlir::ValueRange captures,
                                   mlir::SymbolTableCollection &symbols);
/// `shape` may be null.
mlir::LogicalResult verifyGroupShape(mlir::Operation *op, mlir::DenseI64ArrayAttr shape);
mlir::LogicalResult readNamedAttributes(
    mlir::DialectBytecodeReader &reader,
    llvm::function_ref<mlir::LogicalResult(mlir::Attribute, llvm::function_ref<mlir::InFlightDiagnostic()>)> set);
void writeNamedAttributes(mlir::DialectBytecodeWriter &writer, mlir::Operation *op);
} // namespace detail

template <typename Op>
class PureIfConcrete : public mlir::OpTrait::TraitBase<Op, PureIfConcrete> {
public:
  void getEffects(llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects) {
    if (hasAutoResult())
      effects.emplace_back(mlir::MemoryEffects::Write::get());
  }
  mlir::Speculation::Speculatability getSpeculatability() {
    return hasAutoResult() ? mlir::Speculation::NotSpeculatable : mlir::Speculation::Speculatable;
  }

private:
  bool hasAutoResult() { return isAuto(this->getOperation()->getResult(0).getType()); }
};

template <typename Op>
class GenericOnly : public mlir::OpTrait::TraitBase<Op, GenericOnly> {};
template <typename Op>
class OnHost : public mlir::OpTrait::TraitBase<Op, OnHost> {};
template <typename Op>
class NeedsGroups : public mlir::OpTrait::TraitBase<Op, NeedsGroups> {};
template <typename Op>
class GroupCollective : public mlir::OpTrait::TraitBase<Op, GroupCollective> {};
template <typename Op>
class WarpCollective : public mlir::OpTrait::TraitBase<Op, WarpCollective> {};

inline bool acquires(Order order) { return order == Order::Acquire || order == Order::AcqRel; }
inline bool releases(Order order) { return order == Order::Release || order == Order::AcqRel; }

/// The function that a call, a reduce or a scan names. Null for other ops.
mlir::StringAttr calleeOf(mlir::Operation *op);

/// Fails if the target cannot run a group of this shape.
mlir::LogicalResult requireGroupFits(mlir::Location loc, llvm::ArrayRef<int64_t> shape,
                                     const TargetDescription &target);

/// The position, from 0, of the axis that an op such as kern.thread_id names or leaves out.
mlir::FailureOr<unsigned> resolveAxis(std::optional<int64_t> axis, int64_t rank,
                                      llvm::function_ref<mlir::InFlightDiagnostic()> error);

/// Why a named operator cannot combine values of `type`. Empty if it can.
std::string whyNotCombinable(Combiner combiner, mlir::Type type);

/// Why `action` cannot be done to an element of `view`. Empty if it can.
std::string whyNotAtomic(AtomicAction action, ViewType view);

/// What the numeric op `op` gives for constants of one type, with the bits that every target computes. The op's own
/// operands play no part. Null for the functions that are specified only to 4 ulp.
mlir::TypedAttr evaluateNumeric(mlir::Operation *op, llvm::ArrayRef<mlir::Attribute> constants);
bool evaluateComparison(Predicate predicate, mlir::Attribute x, mlir::Attribute y);
mlir::OpFoldResult foldNumeric(mlir::Operation *op, llvm::ArrayRef<mlir::Attribute> operands);

/// What `kern.cast` makes of a number. A weak integer may be given too.
mlir::TypedAttr castConstant(mlir::TypedAttr value, mlir::Type type);

/// The text around the `{}` of a message, with its braces unescaped. None if it has a stray brace.
std::optional<llvm::SmallVector<std::string>> splitMessage(llvm::StringRef message);
/// The message that stands for `text` itself.
std::string escapeMessage(llvm::StringRef text);

/// Refuses a message that does not have one `{}` for each value.
mlir::LogicalResult verifyMessage(mlir::Operation *op, llvm::StringRef message, mlir::ValueRange values);

/// A type as users of any front end write it: `i32`, `u8`, `bool`, `Point`, `View[f32, 2 axes]`.
std::string spell(mlir::Type type);

/// The name that users know a symbol by. Passes name what they derive from `f` as `f$suffix`.
inline llvm::StringRef sourceName(llvm::StringRef symbol) { return symbol.split('$').first; }

/// The attribute of a module that names its target.
inline constexpr llvm::StringLiteral kTargetAttribute = "kern.target";

/// The target that the module of `op` names, else the portable one.
TargetDescription targetOf(mlir::Operation *op);

/// Marks a generic numeric op, or a kern.operator, whose first operand's class may do the work in place.
inline constexpr llvm::StringLiteral kInPlaceAttribute = "kern.in_place";

/// The start of the name of each attribute of the low-level form; LowLevel.h lists them.
inline constexpr llvm::StringLiteral kLowLevelPrefix = "kern.low.";

} // namespace kern

#include "kern/Dialect/Interfaces.h.inc"
#define GET_OP_CLASSES
#include "kern/Dialect/Ops.h.inc"
