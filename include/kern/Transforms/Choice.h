#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

/// An scf.if whose sides the two functions fill, through the same builder. Each gives the results.
template <typename Values>
mlir::ValueRange emitChoice(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value condition,
                            llvm::function_ref<Values()> ifTrue, llvm::function_ref<Values()> ifFalse) {
  auto side = [&](llvm::function_ref<Values()> body) {
    return [&builder, body](mlir::OpBuilder &inner, mlir::Location at) {
      mlir::OpBuilder::InsertionGuard guard(builder);
      builder.restoreInsertionPoint(inner.saveInsertionPoint());
      Values results = body();
      mlir::scf::YieldOp::create(builder, at, results);
    };
  };
  mlir::OpBuilder outer = builder;
  return mlir::scf::IfOp::create(outer, loc, condition, side(ifTrue), side(ifFalse)).getResults();
}

} // namespace kern
