// Files of format 1 open, compile and mean the same for ever. If this fails, fix the reader, and leave the files alone.
// RUN: kern-run %S/Inputs/format1-generic.mlir --device cpu --kernel main --extent 1 'i32[2,3]' 5 | FileCheck %s
// RUN: kern-run %S/Inputs/format1-generic.mlirbc --device cpu --kernel main --extent 1 'i32[2,3]' 5 | FileCheck %s
// RUN: kern-translate %S/Inputs/format1-generic.mlirbc --to-ptx | %ptxas -arch=sm_75

// CHECK:      generic
// CHECK-NEXT: numbers -5.0 7 5.0 True
// CHECK-NEXT: statements 16 80
// CHECK-NEXT: views 24 -12 (5.0, 2.0)
