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
    Tuple,      ///< One with an `owner` is a record too.
    Record,     ///< `owner` is its class, and `constant` names its fields, which are the items.
    Range,      ///< The items are start, stop and step.
    Function,   ///< `constant` is its name, and the items are its bound arguments.
    Type,
    Class, ///< `owner`, as a value.
    String,
    None,
    Unusable, ///< `constant` says why.
    Cell,     ///< The variable in `slot`. Once its function has returned, the one item is its last value.
    Place,    ///< The items are a Cell and the keys that lead to a part of it, or one view.
    Outputs,  ///< What a function gives: its result, then the value of each Cell that it was handed.
  };

  /// Where an argument came from, should the callee change it. It is no part of the value, and items have none.
  struct Origin {
    mlir::Value expression;
    const Abstract *place = nullptr;
    bool isCopy = false; ///< It was made for this call alone.
  };

  Kind kind = Kind::Dead;
  /// A weak integer is always a constant, of kWeakBits; `type` is then si64. A weak float is held as f64.
  bool weak = false;
  /// Unassigned so far, but a later part of the loop that is being typed assigns it.
  bool pending = false;
  /// A negative constant that, as an index, counts from the end.
  bool fromEnd = false;
  /// A Function whose one item is the object that it was got from.
  bool isMethod = false;
  unsigned slot = 0;
  mlir::Type type;
  mlir::Attribute constant;
  mlir::Value value;
  ClassOp owner;
  std::shared_ptr<const std::vector<Abstract>> children;
  Origin origin;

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
  [[nodiscard]] bool isVariable() const { return is(Kind::Cell) && items().empty(); }
  /// Whether it is a member of an enumeration.
  [[nodiscard]] bool isMember() const { return is(Kind::Record) && ClassOp(owner).getEnumeration(); }
  /// Whether it is a compile-time value that equals itself alone, such as a type, a string or a member.
  [[nodiscard]] bool isStatic() const;
  /// Whether all of it is known at compile time.
  [[nodiscard]] bool isConstant() const;
  /// Whether it, or an item at any depth, passes the test.
  [[nodiscard]] bool holds(llvm::function_ref<bool(const Abstract &)> test) const;
  /// The position of a record's field.
  [[nodiscard]] std::optional<unsigned> findField(mlir::Attribute name) const;
  [[nodiscard]] mlir::StringAttr fieldName(size_t position) const;
  /// The field that a record stands for, or else the value itself.
  [[nodiscard]] const Abstract &decayed() const;
  /// The same, with other items.
  [[nodiscard]] Abstract withItems(std::vector<Abstract> items) const;
  /// The value of a constant integer that fits in si64.
  [[nodiscard]] std::optional<int64_t> integer() const;
  /// The type that it would have at run time, or null if it cannot exist then.
  [[nodiscard]] mlir::Type runtimeType(mlir::MLIRContext *context) const;
  /// As a phrase for messages: "the integer 3", "f32".
  [[nodiscard]] std::string describe() const;
  /// As in a list of arguments: "3", "f32", "'text'".
  [[nodiscard]] std::string summarize() const;
  /// As it is printed, if it is known at compile time.
  [[nodiscard]] std::string show() const;
  [[nodiscard]] std::string className() const;

  bool operator==(const Abstract &other) const;
};

llvm::hash_code
hash_value(const Abstract &abstract); // NOLINT(readability-identifier-naming): LLVM looks for this name.

/// A name in quotes, for messages. Streaming an attribute would escape all but ASCII.
std::string quote(llvm::StringRef name);

/// "1 axis", "2 axes". Without `many`, the plural adds an s.
std::string counted(size_t count, llvm::StringRef one, llvm::StringRef many = "");

/// Maps each item. An item that becomes a Conflict takes the place of the whole, except in Outputs.
Abstract mapItems(const Abstract &parent, llvm::function_ref<Abstract(const Abstract &)> map);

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

/// Gives `block` an argument for each hole, and fills the holes with them.
Abstract addParameters(mlir::Block &block, const Abstract &shape, mlir::Location loc);

} // namespace kern
