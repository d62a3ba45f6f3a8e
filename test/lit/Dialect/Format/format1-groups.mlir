// Files of format 1 open, compile and mean the same for ever. If this fails, fix the reader, and leave the files alone.
// RUN: bash %S/../RoundTrip/Inputs/round-trip.sh %S/Inputs/format1-groups.mlir > %t
// DEFINE: %{file} = %S/Inputs/format1-groups.mlir
// DEFINE: %{device} = cpu
// DEFINE: %{check} = kern-run %{file} --device %{device} --kernel generic_six --extent 1 'i32[6]' > %t && \
// DEFINE:   kern-run %{file} --device %{device} --kernel concrete --extent 1,1 'i64[6]' 9 >> %t && FileCheck %s < %t
// RUN: %{check}
// REDEFINE: %{file} = %S/Inputs/format1-groups.mlirbc
// RUN: %{check}
// REDEFINE: %{device} = debug:x86-64-v3
// RUN: %{check}
// RUN: kern-translate %S/Inputs/format1-groups.mlirbc --to-ptx | %ptxas -arch=sm_75

// CHECK:      generic 0 6 1 6 15 4 3 True False 5
// CHECK-NEXT: positions 0 1
// CHECK-NEXT: memory 1 0 2
// CHECK-NEXT: shuffles 1 0 1 1
// CHECK-NEXT: votes 1 7 True False 9 1
