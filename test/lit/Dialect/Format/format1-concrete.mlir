// Files of format 1 open, compile and mean the same for ever. If this fails, fix the reader, and leave the files alone.
// RUN: kern-run %S/Inputs/format1-concrete.mlir --device cpu --program main 'i32[2,3]' 5 | FileCheck %s
// RUN: kern-run %S/Inputs/format1-concrete.mlirbc --device cpu --program main 'i32[2,3]' 5 | FileCheck %s
// RUN: kern-translate %S/Inputs/format1-concrete.mlirbc --to-ptx | %ptxas -arch=sm_75

// CHECK:      views 12 4 11
// CHECK-NEXT: aggregates 255 11
// CHECK-NEXT: numbers 25.0 1.0
