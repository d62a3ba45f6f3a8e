// The custom directives of the ops' assembly formats. Wherever types are left out, they are !kern.auto.
#pragma once

#include "kern/Dialect/Types.h"

#include "mlir/IR/OpImplementation.h"

namespace kern {

using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::Operation;
using mlir::ParseResult;
using mlir::Type;
using mlir::TypeRange;
using ParsedOperands = llvm::ArrayRef<OpAsmParser::UnresolvedOperand>;
using ParsedTypes = llvm::SmallVectorImpl<Type>;

/// `: type`
ParseResult parseType(OpAsmParser &parser, Type &type);
void printType(OpAsmPrinter &printer, Operation *, Type type);

/// `: type, type`
ParseResult parseTypes(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types);
void printTypes(OpAsmPrinter &printer, Operation *, mlir::OperandRange, TypeRange types);

/// `: i1, type, type`
ParseResult parseAssertTypes(OpAsmParser &parser, ParsedOperands values, Type &condition, ParsedTypes &types);
void printAssertTypes(OpAsmPrinter &printer, Operation *op, mlir::OperandRange, Type, TypeRange);

/// `: type to type`
ParseResult parseFromTo(OpAsmParser &parser, Type &from, Type &to);
void printFromTo(OpAsmPrinter &printer, Operation *, Type from, Type to);

/// `: type to type`, `to type` or `to %value`
ParseResult parseConversion(OpAsmParser &parser, Type &from, std::optional<OpAsmParser::UnresolvedOperand> &typeValue,
                            mlir::TypeAttr &typeName, Type &to);
void printConversion(OpAsmPrinter &printer, Operation *op, Type from, mlir::Value typeValue, mlir::TypeAttr typeName,
                     Type to);

/// `: (type, type) -> type`
ParseResult parseFunction(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types, Type &result);
void printFunction(OpAsmPrinter &printer, Operation *, mlir::OperandRange, TypeRange types, Type result);

/// `: aggregate`, which gives the types of all its items.
ParseResult parseItems(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types, Type &aggregate);
void printItems(OpAsmPrinter &printer, Operation *op, mlir::OperandRange, TypeRange, Type aggregate);

/// `: aggregate`, which gives the type of the item at `key`.
ParseResult parseItem(OpAsmParser &parser, mlir::Attribute key, Type &aggregate, Type &item);
void printItem(OpAsmPrinter &printer, Operation *op, mlir::Attribute, Type aggregate, Type);

/// `: type`, for an op whose operands are all indices.
ParseResult parseSized(OpAsmParser &parser, ParsedOperands operands, ParsedTypes &types, Type &result);
void printSized(OpAsmPrinter &printer, Operation *op, mlir::OperandRange, TypeRange, Type result);

/// `add`, `@f(%a, %b : type, type)` or `%value`
ParseResult parseOperator(OpAsmParser &parser, CombinerAttr &combiner, mlir::FlatSymbolRefAttr &callee,
                          llvm::SmallVectorImpl<OpAsmParser::UnresolvedOperand> &captures, ParsedTypes &types);
void printOperator(OpAsmPrinter &printer, Operation *op, CombinerAttr combiner, mlir::FlatSymbolRefAttr callee,
                   mlir::OperandRange captures, TypeRange types);

/// `: type, type`, for the inputs and then the outputs.
ParseResult parseViews(OpAsmParser &parser, ParsedOperands inputs, ParsedOperands outputs, ParsedTypes &inputTypes,
                       ParsedTypes &outputTypes);
void printViews(OpAsmPrinter &printer, Operation *op, mlir::OperandRange inputs, mlir::OperandRange outputs, TypeRange,
                TypeRange);

/// `keyword(%v: type) { ... }`, `keyword %value`, or nothing.
ParseResult parseCallback(OpAsmParser &parser, llvm::StringRef keyword,
                          std::optional<OpAsmParser::UnresolvedOperand> &value, mlir::Region &body);
void printCallback(OpAsmPrinter &printer, Operation *, llvm::StringRef keyword, mlir::Value value, mlir::Region &body);

/// `[0]` or `["name"]`
ParseResult parseKey(OpAsmParser &parser, mlir::Attribute &key);
void printKey(OpAsmPrinter &printer, Operation *, mlir::Attribute key);

/// `3`, for as many results.
ParseResult parseCount(OpAsmParser &parser, ParsedTypes &types);
void printCount(OpAsmPrinter &printer, Operation *, TypeRange types);

/// `dense<...> : tensor<...>`, which gives the type of the view.
ParseResult parseTable(OpAsmParser &parser, mlir::ElementsAttr &values, Type &view);
void printTable(OpAsmPrinter &printer, Operation *, mlir::ElementsAttr values, Type);

/// What `kern.literal` holds.
ParseResult parseLiteral(mlir::AsmParser &parser, mlir::Attribute &value);
void printLiteral(mlir::AsmPrinter &printer, mlir::Attribute value);
inline void printLiteral(OpAsmPrinter &printer, Operation *, mlir::Attribute value) { printLiteral(printer, value); }
bool isLiteral(mlir::Attribute value);

/// `[si64, si64]`
ParseResult parseAxes(OpAsmParser &parser, mlir::IntegerAttr &rank);
void printAxes(OpAsmPrinter &printer, Operation *, mlir::IntegerAttr rank);

/// `(type, const literal)`
ParseResult parseArguments(OpAsmParser &parser, mlir::ArrayAttr &arguments);
void printArguments(OpAsmPrinter &printer, Operation *, mlir::ArrayAttr arguments);

/// `(type, type)`, or nothing.
ParseResult parseTypeList(OpAsmParser &parser, mlir::ArrayAttr &types);
void printTypeList(OpAsmPrinter &printer, Operation *op, mlir::ArrayAttr types);

} // namespace kern
