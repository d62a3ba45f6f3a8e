// How messages speak of what the specializer knows.
#include "Abstract.h"

#include "llvm/Support/FormatVariadic.h"

#include <charconv>
#include <cmath>

using namespace mlir;

namespace kern {

using Kind = Abstract::Kind;

std::string quote(StringRef name) { return "'" + name.str() + "'"; }

std::string counted(size_t count, StringRef one, StringRef many) {
  return llvm::formatv("{0} {1}", count, count == 1 ? one.str() : many.empty() ? one.str() + "s" : many.str());
}

std::string Abstract::className() const { return sourceName(SymbolTable::getSymbolName(owner)).str(); }

static std::string showNumber(const Abstract &number) {
  if (isBool(number.type))
    return number.integer() == 0 ? "False" : "True";
  if (auto integer = dyn_cast<IntegerAttr>(number.constant))
    return toString(integer.getValue(), 10, number.type.isSignedInteger());
  double real = cast<FloatAttr>(number.constant).getValueAsDouble();
  bool isPlain = real == 0 || (std::abs(real) >= 1e-4 && std::abs(real) < 1e16);
  auto write = [&](auto value) {
    std::array<char, 32> digits{};
    auto format = isPlain ? std::chars_format::fixed : std::chars_format::scientific;
    return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value, format).ptr);
  };
  std::string text = number.type.isF64() ? write(real) : write(static_cast<float>(real));
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string Abstract::show() const {
  if (is(Kind::Number) && constant)
    return showNumber(*this);
  return is(Kind::String) ? cast<StringAttr>(constant).str() : summarize();
}

static std::string summarizeTuple(const Abstract &tuple) {
  constexpr size_t kShown = 6;
  SmallVector<std::string> shown;
  for (const Abstract &item : tuple.items().take_front(kShown))
    shown.push_back(item.is(Kind::Tuple) && !item.owner ? "(...)" : item.summarize());
  return "(" + llvm::join(shown, ", ") + (tuple.items().size() > kShown ? ", ...)" : ")");
}

std::string Abstract::summarize() const {
  if (isMember() && !items().empty())
    return className() + "." + items().front().show();
  if (owner)
    return className();
  switch (kind) {
  case Kind::Number:
    return weak && constant ? showNumber(*this) : weak ? "float" : spell(type);
  case Kind::Opaque:
    return spell(type);
  case Kind::Tuple:
    return summarizeTuple(*this);
  case Kind::Range:
    return "range";
  case Kind::Function:
    return sourceName(cast<StringAttr>(constant)).str();
  case Kind::Type:
    return spell(cast<TypeAttr>(constant).getValue());
  case Kind::String:
    return quote(cast<StringAttr>(constant));
  case Kind::None:
    return "None";
  case Kind::Cell:
    return items().empty() ? "variable" : items().front().summarize();
  case Kind::Place:
    return "reference";
  default:
    return "?";
  }
}

std::string Abstract::describe() const {
  switch (kind) {
  case Kind::Number:
    if (isWeakInteger())
      return "the integer " + summarize();
    return weak ? (constant ? "the float " + summarize() : "a float") : summarize();
  case Kind::Opaque:
  case Kind::Record:
  case Kind::None:
    return summarize();
  case Kind::Tuple:
    return owner ? summarize() : "a tuple " + summarize();
  case Kind::Range:
    return "a range";
  case Kind::Function:
    return "the function " + quote(summarize());
  case Kind::Type:
    return "the type " + summarize();
  case Kind::Class:
    return "the class " + summarize();
  case Kind::String:
    return "the string " + summarize();
  case Kind::Unusable:
    return "a value that a kernel cannot use (" + cast<StringAttr>(constant).str() + ")";
  case Kind::Cell:
  case Kind::Place:
    return "a captured variable";
  default:
    return "no value";
  }
}

std::string whyConflict(const Abstract &conflict) {
  const Abstract &x = conflict.children->front();
  const Abstract &y = conflict.children->back();
  if (y.is(Kind::Unassigned))
    return "is not assigned on every path; assign it before the branch or loop";
  if (x.owner && x.owner == y.owner && x.constant != y.constant)
    return "is " + x.describe() + " with other attributes on one path than on another; assign them all beforehand";
  StringRef remedy = "give it one type on both";
  if (x.isMember() && y.isMember())
    remedy = "these are compile-time values, so keep the member's value instead";
  else if (x.is(Kind::None) || y.is(Kind::None))
    remedy = "give it a value on both";
  else if (x.kind == y.kind && !x.type && !x.is(Kind::Tuple) && !x.is(Kind::Record))
    remedy = "these are compile-time values, so use each inside its own branch";
  std::string first = x.describe();
  std::string second = y.describe();
  return "is " + first + " on one path and " + (first == second ? "a different one" : second) + " on another; " +
         remedy.str();
}

} // namespace kern
