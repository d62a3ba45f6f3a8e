// The dialect, its types and attributes, and questions about types.
#pragma once

#include "kern/Dialect/LLVM.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "kern/Dialect/Dialect.h.inc"
#include "kern/Dialect/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "kern/Dialect/Types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "kern/Dialect/Attributes.h.inc"

namespace kern {

/// The version of the dialect that bytecode is written in, and the newest that is read.
inline constexpr uint64_t kBytecodeVersion = 1;

/// The width of the signless integer that holds a weak integer.
inline constexpr unsigned kWeakBits = 256;

/// The most numbers and views that one value may hold.
inline constexpr int64_t kMaxLeaves = 16384;

/// The most elements that `kern.window` gives.
inline constexpr int64_t kMaxWindow = 64;

/// The types that a numeric op takes.
enum class Domain : uint8_t {
  Ordered, ///< Numbers and i1.
  Number,  ///< Integers and floats.
  Bits,    ///< Integers and i1.
  Integer,
  Float,
};

inline bool isAuto(mlir::Type type) { return llvm::isa<AutoType>(type); }
inline bool isBool(mlir::Type type) { return type.isSignlessInteger(1); }
inline bool isIndex(mlir::Type type) { return type.isSignedInteger(64); }
inline bool isLaneSet(mlir::Type type) { return type.isUnsignedInteger(64); }
inline bool isFloat(mlir::Type type) { return type.isF16() || type.isF32() || type.isF64(); }
/// Signed or unsigned, of 8 to 64 bits.
bool isInteger(mlir::Type type);
inline bool isNumber(mlir::Type type) { return isInteger(type) || isFloat(type); }
inline bool isScalar(mlir::Type type) { return isNumber(type) || isBool(type); }
/// A scalar that `arith` takes and kern's own ops do not: a signless integer of 8 to 64 bits, or an index.
bool isForeignInteger(mlir::Type type);
/// kern's own type for such an integer. Any other type stays as it is.
mlir::Type withSign(mlir::Type type, bool isUnsigned = false);
bool inDomain(mlir::Type type, Domain domain);
/// Whether a concrete value may have this type: a scalar, a view, or an aggregate of at most kMaxLeaves of those.
bool isValueType(mlir::Type type);
/// Whether it has a layout in memory, so that it can be the element of a view.
bool isStorable(mlir::Type type);
/// A view of one axis, whose extent is fixed at 1 to kMaxWindow.
bool isWindow(mlir::Type type);
/// In bytes, of a storable type.
int64_t sizeOf(mlir::Type type);
unsigned alignmentOf(mlir::Type type);
/// Whether every value of the scalar type `from` is one of `to`.
bool holdsEveryValue(mlir::Type to, mlir::Type from);

inline bool isAggregate(mlir::Type type) { return llvm::isa<mlir::TupleType, StructType, ArrayType>(type); }
/// The types of the items of an aggregate; none for any other type.
llvm::SmallVector<mlir::Type> itemTypes(mlir::Type type);
/// The position that `key`, a number or a field's name, has in an aggregate.
std::optional<unsigned> findItem(mlir::Type aggregate, mlir::Attribute key);

mlir::IntegerType indexType(mlir::MLIRContext *context);

// Each of these gives !kern.auto for !kern.auto.
mlir::Type indexLike(mlir::Type type);
/// i1, or a vector of i1 for a vector.
mlir::Type boolLike(mlir::Type type);
mlir::Type elementLike(mlir::Type view);
/// The tuple of all the elements of a window.
mlir::Type elementsLike(mlir::Type window);
mlir::Type laneSetLike(mlir::Type type);
mlir::Type frexpLike(mlir::Type type);
mlir::Type pairLike(mlir::Type type);

} // namespace kern
