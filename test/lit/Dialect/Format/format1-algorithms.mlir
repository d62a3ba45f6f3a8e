// Files of format 1 open, compile and mean the same for ever. If this fails, fix the reader, and leave the files alone.
// RUN: bash %S/../RoundTrip/Inputs/round-trip.sh %S/Inputs/format1-algorithms.mlir > %t
// DEFINE: %{file} = %S/Inputs/format1-algorithms.mlir
// DEFINE: %{device} = cpu
// DEFINE: %{check} = kern-run %{file} --device %{device} --program concrete 4 1 | sort > %t && \
// DEFINE:   kern-run %{file} --device %{device} --program generic 'u8[2]' | sort >> %t && FileCheck %s < %t
// RUN: %{check}
// REDEFINE: %{file} = %S/Inputs/format1-algorithms.mlirbc
// RUN: %{check}
// REDEFINE: %{device} = debug:sm_90
// RUN: %{check}

// CHECK:      0: 14 2 2
// CHECK-NEXT: 0: 3 2 1
// CHECK-NEXT: 0: 3 2 3
// CHECK-NEXT: 1: 2 1 2
// CHECK-NEXT: 1: 2 1 2
// CHECK-NEXT: 2: 1 0 1
// CHECK-NEXT: 2: 1 0 1
// CHECK-NEXT: 3: 0 1 0
// CHECK-NEXT: 3: 0 1 0
// CHECK-NEXT: 0: 0
// CHECK-NEXT: 1: 0
