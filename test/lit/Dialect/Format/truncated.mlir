// RUN: head -c 4 %S/Inputs/format1-generic.mlirbc | not kern-translate --to-ptx 2>&1 | FileCheck %s
// RUN: head -c 1000 %S/Inputs/format1-generic.mlirbc | not kern-translate --to-ptx 2>&1 | FileCheck %s
// RUN: head -c -1 %S/Inputs/format1-generic.mlirbc | not kern-translate --to-ptx 2>&1 | FileCheck %s

// CHECK: <stdin>{{.*}} error: {{.*}}byte
