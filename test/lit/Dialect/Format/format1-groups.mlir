// Files of format 1 open, compile and mean the same for ever. If this fails, fix the reader, and leave the files alone.
// RUN: bash %S/../RoundTrip/Inputs/round-trip.sh %S/Inputs/format1-groups.mlir > %t
// RUN: for file in %S/Inputs/format1-groups.mlir*; do for device in cpu debug:x86-64-v3; do \
// RUN:   { kern-run "$file" --device $device --kernel generic_six --extent 1 'i32[6]' && \
// RUN:     kern-run "$file" --device $device --kernel concrete --extent 1,1 'i64[6]' 9; } | FileCheck %s || exit 1; \
// RUN: done; done
// RUN: kern-translate %S/Inputs/format1-groups.mlirbc --to-ptx | %ptxas -arch=sm_75

// CHECK:      generic 0 6 1 6 15 4 3 True False 5
// CHECK-NEXT: positions 0 1
// CHECK-NEXT: memory 1 0 2
// CHECK-NEXT: shuffles 1 0 1 1
// CHECK-NEXT: votes 1 7 True False 9 1
