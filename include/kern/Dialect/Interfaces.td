// The interfaces of the dialect's ops.
#ifndef KERN_DIALECT_INTERFACES_TD
#define KERN_DIALECT_INTERFACES_TD

include "kern/Dialect/Base.td"
include "mlir/IR/SymbolInterfaces.td"

def Kern_NumericOpInterface : OpInterface<"NumericOpInterface"> {
  let cppNamespace = "::kern";
  let description = "An op on numbers. The specializer promotes its operands to one type of its domain.";
  let methods = [
    StaticInterfaceMethod<"The types that the op takes.", "::kern::Domain", "getDomain">,
    InterfaceMethod<"Whether it may be fused, reordered or approximated.", "bool", "getFast">,
    InterfaceMethod<"", "void", "setFast", (ins "bool":$fast)>
  ];
}

def Kern_CheckedOpInterface : OpInterface<"CheckedOpInterface"> {
  let cppNamespace = "::kern";
  let description = "An op that --kern-insert-checks guards, unless it is marked `unchecked`.";
  let methods = [
    InterfaceMethod<"", "bool", "getUnchecked">,
    InterfaceMethod<"", "void", "setUnchecked", (ins "bool":$unchecked)>
  ];
}

def Kern_AlgorithmOpInterface : OpInterface<"AlgorithmOpInterface"> {
  let cppNamespace = "::kern";
  let description = "An op on whole views, which --kern-expand-algorithms turns into launches. Its regions run there.";
  let methods = [
    InterfaceMethod<"", "::mlir::OperandRange", "getInputs">,
    InterfaceMethod<"", "::mlir::OperandRange", "getOutputs">
  ];
}

def Kern_RoutineOpInterface : OpInterface<"RoutineOpInterface", [Symbol]> {
  let cppNamespace = "::kern";
  let description = "A function, kernel or program. The arguments of its one block are its parameters.";
  let methods = [
    InterfaceMethod<"The name of each parameter, indices included.", "::mlir::ArrayAttr", "getNames">,
    InterfaceMethod<"", "::mlir::Region &", "getBodyRegion">
  ];
  let extraSharedClassDeclaration = [{
    ::mlir::Block &getBlock() { return ::kern::detail::bodyOf($_op); }
    bool isGeneric() { return ::kern::detail::isGenericRoutine($_op); }
  }];
}

#endif
