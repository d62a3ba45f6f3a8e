// Each example in the manual is a part of a file that a test compiles.
// RUN: python3 %S/Inputs/check_examples.py %S/../../../docs/dialect.md | FileCheck %s

// CHECK: saxpy.mlir
// CHECK: dispatch-on-type.mlir
// CHECK: remap-to-ptx.mlir
