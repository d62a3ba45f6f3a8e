// Files of format 1 open, compile and mean the same for ever. If this fails, fix the reader, and leave the files alone.
// RUN: kern-run %S/Inputs/format1-objects.mlir --device cpu --kernel main --extent 1 5 | FileCheck %s
// RUN: kern-run %S/Inputs/format1-objects.mlirbc --device cpu --kernel main --extent 1 5 | FileCheck %s
// RUN: bash %S/../RoundTrip/Inputs/round-trip.sh %S/Inputs/format1-objects.mlir

// CHECK:      structs Point(x=5, y=9) Point(x=14, y=5) 70
// CHECK-NEXT: records Pair(a=5, b=9) Box(items=(0, 5, 9), n=5) True 14
// CHECK-NEXT: questions True True False True False True True True True
// CHECK-NEXT: closures 7
