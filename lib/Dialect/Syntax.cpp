#include "Syntax.h"

#include "kern/Dialect/Types.h"

#include "mlir/IR/Builders.h"

#include <charconv>
#include <cmath>

using namespace mlir;

namespace kern {

static Type autoType(AsmParser &parser) { return AutoType::get(parser.getContext()); }

ParseResult parseType(OpAsmParser &parser, Type &type) {
  type = autoType(parser);
  return failed(parser.parseOptionalColon()) ? success() : parser.parseType(type);
}

void printType(OpAsmPrinter &printer, Operation *, Type type) {
  if (!isAuto(type))
    printer << " : " << type;
}

ParseResult parseTypes(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types) {
  if (succeeded(parser.parseOptionalColon()))
    return parser.parseTypeList(types);
  types.assign(operands.size(), autoType(parser));
  return success();
}

void printTypes(OpAsmPrinter &printer, Operation *, OperandRange, TypeRange types) {
  if (!llvm::all_of(types, isAuto))
    printer << " : " << types;
}

ParseResult parseAssertTypes(OpAsmParser &parser, ParsedOperands values, Type &condition, ParsedTypes &types) {
  if (parseType(parser, condition))
    return failure();
  if (!isAuto(condition))
    return failed(parser.parseOptionalComma()) ? success() : parser.parseTypeList(types);
  types.assign(values.size(), condition);
  return success();
}

void printAssertTypes(OpAsmPrinter &printer, Operation *op, OperandRange, Type, TypeRange) {
  printTypes(printer, op, op->getOperands(), op->getOperandTypes());
}

ParseResult parseFromTo(OpAsmParser &parser, Type &from, Type &to) {
  from = to = autoType(parser);
  if (failed(parser.parseOptionalColon()))
    return success();
  return failure(parser.parseType(from) || parser.parseKeywordType("to", to));
}

void printFromTo(OpAsmPrinter &printer, Operation *, Type from, Type to) {
  if (!isAuto(from))
    printer << " : " << from << " to " << to;
}

ParseResult parseConversion(OpAsmParser &parser, Type &from, std::optional<OpAsmParser::UnresolvedOperand> &typeValue,
                            TypeAttr &typeName, Type &to) {
  if (parseFromTo(parser, from, to))
    return failure();
  if (!isAuto(from))
    return success();
  if (parser.parseKeyword("to"))
    return failure();
  OpAsmParser::UnresolvedOperand operand;
  if (OptionalParseResult parsed = parser.parseOptionalOperand(operand); parsed.has_value()) {
    typeValue = operand;
    return *parsed;
  }
  Type named;
  if (parser.parseType(named))
    return failure();
  typeName = TypeAttr::get(named);
  return success();
}

void printConversion(OpAsmPrinter &printer, Operation *op, Type from, Value typeValue, TypeAttr typeName, Type to) {
  if (typeValue)
    printer << " to " << typeValue;
  else if (typeName)
    printer << " to " << typeName.getValue();
  else
    printFromTo(printer, op, from, to);
}

ParseResult parseFunction(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types, Type &result) {
  result = autoType(parser);
  types.assign(operands.size(), result);
  if (failed(parser.parseOptionalColon()))
    return success();
  SMLoc loc = parser.getCurrentLocation();
  FunctionType function;
  if (parser.parseType(function))
    return failure();
  if (function.getNumResults() != 1)
    return parser.emitError(loc, "expected one result");
  types.assign(function.getInputs().begin(), function.getInputs().end());
  result = function.getResult(0);
  return success();
}

void printFunction(OpAsmPrinter &printer, Operation *, OperandRange, TypeRange types, Type result) {
  if (!isAuto(result))
    printer << " : (" << types << ") -> " << result;
}

ParseResult parseSized(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types, Type &result) {
  if (parseType(parser, result))
    return failure();
  types.assign(operands.size(), indexLike(result));
  return success();
}

void printSized(OpAsmPrinter &printer, Operation *op, OperandRange, TypeRange, Type result) {
  printType(printer, op, result);
}

ParseResult parseOperator(OpAsmParser &parser, CombinerAttr &combiner, FlatSymbolRefAttr &callee,
                          SmallVectorImpl<OpAsmParser::UnresolvedOperand> &captures, ParsedTypes &types) {
  SMLoc loc = parser.getCurrentLocation();
  if (StringRef word; succeeded(parser.parseOptionalKeyword(&word))) {
    std::optional<Combiner> named = symbolizeCombiner(word);
    if (!named)
      return parser.emitError(loc, "expected add, mul, min, max, and, or, xor, a function or a value");
    combiner = CombinerAttr::get(parser.getContext(), *named);
    return success();
  }
  if (StringAttr name; succeeded(parser.parseOptionalSymbolName(name))) {
    callee = FlatSymbolRefAttr::get(name);
    return failure(parser.parseLParen() || parser.parseOperandList(captures) ||
                   parser.parseOptionalColonTypeList(types) || parser.parseRParen());
  }
  types.push_back(autoType(parser));
  return parser.parseOperand(captures.emplace_back());
}

void printOperator(OpAsmPrinter &printer, Operation *op, CombinerAttr combiner, FlatSymbolRefAttr callee,
                   OperandRange captures, TypeRange types) {
  if (combiner) {
    printer << stringifyCombiner(combiner.getValue());
  } else if (callee) {
    printer << callee << '(' << captures;
    printTypes(printer, op, captures, types);
    printer << ')';
  } else {
    printer << captures;
  }
}

ParseResult parseViews(OpAsmParser &parser, ParsedOperands inputs, ParsedOperands outputs, ParsedTypes &inputTypes,
                       ParsedTypes &outputTypes) {
  SmallVector<Type> types;
  if (failed(parser.parseOptionalColon()))
    types.assign(inputs.size() + outputs.size(), autoType(parser));
  else if (parser.parseTypeList(types))
    return failure();
  if (types.size() != inputs.size() + outputs.size())
    return parser.emitError(parser.getNameLoc(), "expected a type for each input, and then for each output");
  append_range(inputTypes, ArrayRef(types).take_front(inputs.size()));
  append_range(outputTypes, ArrayRef(types).take_back(outputs.size()));
  return success();
}

void printViews(OpAsmPrinter &printer, Operation *op, OperandRange inputs, OperandRange outputs, TypeRange, TypeRange) {
  OperandRange views = op->getOperands().take_front(inputs.size() + outputs.size());
  printTypes(printer, op, views, views.getTypes());
}

ParseResult parseCallback(OpAsmParser &parser, StringRef keyword, std::optional<OpAsmParser::UnresolvedOperand> &value,
                          Region &body) {
  if (failed(parser.parseOptionalKeyword(keyword)))
    return success();
  if (failed(parser.parseOptionalLParen()))
    return parser.parseOperand(value.emplace());
  SmallVector<OpAsmParser::Argument> parameters;
  return failure(parser.parseArgumentList(parameters, AsmParser::Delimiter::None, /*allowType=*/true) ||
                 parser.parseRParen() || parser.parseRegion(body, parameters));
}

void printCallback(OpAsmPrinter &printer, Operation *, StringRef keyword, Value value, Region &body) {
  if (value)
    printer << ' ' << keyword << ' ' << value;
  if (body.empty())
    return;
  printer << ' ' << keyword << '(';
  llvm::interleaveComma(body.getArguments(), printer, [&](BlockArgument given) { printer.printRegionArgument(given); });
  printer << ") ";
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

ParseResult parseItems(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types, Type &aggregate) {
  if (parseType(parser, aggregate))
    return failure();
  if (isAuto(aggregate))
    types.assign(operands.size(), aggregate);
  else
    types.append(itemTypes(aggregate));
  return success();
}

void printItems(OpAsmPrinter &printer, Operation *op, OperandRange, TypeRange, Type aggregate) {
  printType(printer, op, aggregate);
}

ParseResult parseItem(OpAsmParser &parser, Attribute key, Type &aggregate, Type &item) {
  if (parseType(parser, aggregate))
    return failure();
  item = aggregate;
  if (isAuto(aggregate))
    return success();
  std::optional<unsigned> position = findItem(aggregate, key);
  if (!position)
    return parser.emitError(parser.getNameLoc()) << aggregate << " has no item " << key;
  item = itemTypes(aggregate)[*position];
  return success();
}

void printItem(OpAsmPrinter &printer, Operation *op, Attribute, Type aggregate, Type) {
  printType(printer, op, aggregate);
}

ParseResult parseKey(OpAsmParser &parser, Attribute &key) {
  std::string name;
  int64_t position = 0;
  if (parser.parseLSquare())
    return failure();
  if (succeeded(parser.parseOptionalString(&name)))
    key = parser.getBuilder().getStringAttr(name);
  else if (succeeded(parser.parseInteger(position)))
    key = parser.getBuilder().getI64IntegerAttr(position);
  return failure(!key || parser.parseRSquare());
}

void printKey(OpAsmPrinter &printer, Operation *, Attribute key) {
  printer << '[';
  printer.printAttributeWithoutType(key);
  printer << ']';
}

ParseResult parseCount(OpAsmParser &parser, ParsedTypes &types) {
  uint16_t count = 0;
  if (parser.parseInteger(count))
    return failure();
  types.assign(count, autoType(parser));
  return success();
}

void printCount(OpAsmPrinter &printer, Operation *, TypeRange types) { printer << types.size(); }

ParseResult parseTable(OpAsmParser &parser, ElementsAttr &values, Type &view) {
  if (parser.parseAttribute(values))
    return failure();
  Type element = values.getElementType();
  view =
      parser.getChecked<ViewType>(parser.getNameLoc(), parser.getContext(), element, values.getShapedType().getShape(),
                                  ArrayRef<int64_t>(), Space::Constant, isScalar(element) ? alignmentOf(element) : 1U);
  return success(view != nullptr);
}

void printTable(OpAsmPrinter &printer, Operation *, ElementsAttr values, Type) { printer << values; }

//===----------------------------------------------------------------------===//
// Literals
//===----------------------------------------------------------------------===//

static ParseResult parseNumber(AsmParser &parser, Attribute &value) {
  Builder &builder = parser.getBuilder();
  SMLoc loc = parser.getCurrentLocation();
  bool negative = succeeded(parser.parseOptionalMinus());
  APInt integer;
  if (OptionalParseResult parsed = parser.parseOptionalInteger(integer); parsed.has_value()) {
    if (failed(*parsed))
      return failure();
    if (integer.getSignificantBits() > kWeakBits)
      return parser.emitError(loc) << "an integer literal has at most " << kWeakBits - 1 << " bits";
    integer = integer.sextOrTrunc(kWeakBits);
    value = builder.getIntegerAttr(builder.getIntegerType(kWeakBits), negative ? -integer : integer);
    return success();
  }
  double real = 0;
  if (succeeded(parser.parseOptionalKeyword("inf")))
    real = INFINITY;
  else if (succeeded(parser.parseOptionalKeyword("nan")))
    real = NAN;
  else if (parser.parseFloat(real))
    return failure();
  value = builder.getF64FloatAttr(negative ? -real : real);
  return success();
}

ParseResult parseLiteral(AsmParser &parser, Attribute &value) {
  Builder &builder = parser.getBuilder();
  StringRef word;
  std::string text;
  StringAttr symbol;
  Type type;
  if (succeeded(parser.parseOptionalKeyword(&word, {"true", "false", "none"}))) {
    value = word == "none" ? Attribute(builder.getUnitAttr()) : builder.getBoolAttr(word == "true");
  } else if (succeeded(parser.parseOptionalString(&text))) {
    value = builder.getStringAttr(text);
  } else if (succeeded(parser.parseOptionalSymbolName(symbol))) {
    value = FlatSymbolRefAttr::get(symbol);
  } else if (OptionalParseResult parsed = parser.parseOptionalType(type); parsed.has_value()) {
    if (failed(*parsed))
      return failure();
    value = TypeAttr::get(type);
  } else {
    return parseNumber(parser, value);
  }
  return success();
}

void printLiteral(AsmPrinter &printer, Attribute value) {
  if (isa<UnitAttr>(value)) {
    printer << "none";
    return;
  }
  auto real = dyn_cast<FloatAttr>(value);
  if (!real) {
    printer.printAttributeWithoutType(value);
    return;
  }
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), real.getValueAsDouble()).ptr);
  // MLIR reads a number as a float only if it has a dot.
  if (real.getValue().isFinite() && text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  printer << text;
}

bool isLiteral(Attribute value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return isBool(integer.getType()) || integer.getType().isSignlessInteger(kWeakBits);
  // The text has no way to spell a NaN's payload.
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getType().isF64() &&
           (!real.getValue().isNaN() || abs(real.getValue()).bitwiseIsEqual(APFloat::getQNaN(APFloat::IEEEdouble())));
  if (auto type = dyn_cast<TypeAttr>(value))
    return isValueType(type.getValue()) || isa<WeakType>(type.getValue());
  return isa<UnitAttr, StringAttr, FlatSymbolRefAttr>(value);
}

//===----------------------------------------------------------------------===//
// Instances and rules
//===----------------------------------------------------------------------===//

ParseResult parseAxes(OpAsmParser &parser, IntegerAttr &rank) {
  int64_t count = 0;
  ParseResult parsed = parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    ++count;
    SMLoc loc = parser.getCurrentLocation();
    Type type;
    if (parser.parseType(type))
      return ParseResult::failure();
    return isIndex(type) ? success() : LogicalResult(parser.emitError(loc) << "an index is si64, not " << type);
  });
  rank = parser.getBuilder().getI64IntegerAttr(count);
  return parsed;
}

void printAxes(OpAsmPrinter &printer, Operation *, IntegerAttr rank) {
  printer << '[' << llvm::join(SmallVector<StringRef>(rank.getInt(), "si64"), ", ") << ']';
}

ParseResult parseArguments(OpAsmParser &parser, ArrayAttr &arguments) {
  SmallVector<Attribute> items;
  ParseResult parsed = parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&]() -> ParseResult {
    Attribute literal;
    Type type;
    if (succeeded(parser.parseOptionalKeyword("const")) ? parseLiteral(parser, literal) : parser.parseType(type))
      return failure();
    items.push_back(literal ? Attribute(ConstAttr::get(parser.getContext(), literal)) : TypeAttr::get(type));
    return success();
  });
  arguments = parser.getBuilder().getArrayAttr(items);
  return parsed;
}

void printArguments(OpAsmPrinter &printer, Operation *, ArrayAttr arguments) {
  printer << '(';
  llvm::interleaveComma(arguments, printer, [&](Attribute argument) {
    if (auto constant = dyn_cast<ConstAttr>(argument))
      printLiteral(printer << "const ", constant.getValue());
    else
      printer << argument;
  });
  printer << ')';
}

ParseResult parseTypeList(OpAsmParser &parser, ArrayAttr &types) {
  if (failed(parser.parseOptionalLParen()))
    return success();
  SmallVector<Type> parsed;
  if (parser.parseTypeList(parsed) || parser.parseRParen())
    return failure();
  types = parser.getBuilder().getTypeArrayAttr(parsed);
  return success();
}

void printTypeList(OpAsmPrinter &printer, Operation *op, ArrayAttr types) {
  if (types && !types.empty())
    printArguments(printer, op, types);
}

} // namespace kern
