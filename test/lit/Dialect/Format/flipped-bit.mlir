// MLIR's reader refuses some damage without a message. The file is a function of one line, with one bit changed.
// RUN: not kern-translate %S/Inputs/flipped-bit.mlirbc --to-ptx 2>&1 | FileCheck %s
// RUN: not kern-opt %S/Inputs/flipped-bit.mlirbc 2>&1 | FileCheck %s

// CHECK: flipped-bit.mlirbc{{.*}} error:
