// What the specializer knows about a value of a generic function, and how such knowledge joins.
#pragma once

#include "kern/Dialect/Ops.h"

#include <memory>
#include <vector>

namespace kern {

/// A tree whose leaves are compile-time values, concrete SSA values, or holes. A hole is a run-time value that is yet
/// to be supplied, such as a parameter or the result of a branch. An Abstract with holes is called a shape.
struct Abstract {
  enum class Kind : uint8_t {
    Dead,       ///< No path gets here, so it joins with anything.
    Unassigned, ///< A variable that reads 0.
    Conflict,   ///< Values that did not join. `children` are the two, should anything read it.
    Number,     ///< Or an i1. It has `constant` or `value`, or is a hole.
    Opaque,     ///< A view, struct or array. It has `value`, or is a hole.
    Tuple,
    Range,    ///< The items are start, stop and step.
    Function, ///< `constant` is its name, and the items are its bound arguments.
    Type,
    String,
    None,
  };

  Kind kind = Kind::Dead;
  /// A weak integer is always a constant, of kWeakBits; `type` is then si64. A weak float is held as f64.
  bool weak = false;
  /// Unassigned so far, but a later part of the loop that is being typed assigns it.
  bool pending = false;
  /// A negative constant that, as an index, counts from the end.
  bool fromEnd = false;
  mlir::Type type;
  mlir::Attribute constant;
  mlir::Value value;
  std::shared_ptr<const std::vector<Abstract>> children;

  static Abstract ofKind(Kind kind, mlir::Attribute constant = {}) { return {.kind = kind, .constant = constant}; }
  static Abstract ofItems(Kind kind, std::vector<Abstract> items, mlir::Attribute constant = {});
  static Abstract ofConstant(mlir::TypedAttr constant);
  static Abstract ofLiteral(mlir::Attribute literal);
  /// Holes for a run-time value of `type`.
  static Abstract ofType(mlir::Type type);

  [[nodiscard]] llvm::ArrayRef<Abstract> items() const {
    return children && !is(Kind::Conflict) ? llvm::ArrayRef(*children) : llvm::ArrayRef<Abstract>();
  }
  [[nodiscard]] bool is(Kind other) const { return kind == other; }
  [[nodiscard]] bool isHole() const { return type && !constant && !value; }
  [[nodiscard]] bool isWeakInteger() const { return weak && !isFloat(type); }
  [[nodiscard]] bool isIntegral() const { return is(Kind::Number) && !isFloat(type); }
  [[nodiscard]] ViewType viewType() const { return llvm::dyn_cast_if_present<ViewType>(type); }
  /// The value of a constant integer that fits in si64.
  [[nodiscard]] std::optional<int64_t> integer() const;
  /// The type that it would have at run time, or null if it cannot exist then.
  [[nodiscard]] mlir::Type runtimeType(mlir::MLIRContext *context) const;
  /// As a phrase for messages.
  [[nodiscard]] std::string describe() const;

  bool operator==(const Abstract &other) const;
};

llvm::hash_code
hash_value(const Abstract &abstract); // NOLINT(readability-identifier-naming): LLVM looks for this name.

/// Whether the weak integer `constant` is a value of the integer type `type`.
bool fitsIn(mlir::Attribute constant, mlir::Type type);

/// A hole of the type in which two numbers meet.
Abstract promote(const Abstract &a, const Abstract &b);

/// The shape that can stand for both. What they agree on stays as it is.
Abstract join(const Abstract &a, const Abstract &b);

/// Completes a sentence whose subject is a Conflict.
std::string whyConflict(const Abstract &conflict);

/// Turns into holes the run-time values that are defined within `region`, or all of them if that is null.
Abstract withHoles(const Abstract &abstract, mlir::Region *region = nullptr);

/// Turns constant numbers into holes.
Abstract withoutConstants(const Abstract &abstract);

void appendHoleTypes(const Abstract &shape, llvm::SmallVectorImpl<mlir::Type> &types);

/// Fills the holes from the front of `values`, and drops what it took.
Abstract fillHoles(const Abstract &shape, mlir::ValueRange &values);

} // namespace kern
