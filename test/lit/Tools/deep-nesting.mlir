// RUN: bash %S/Inputs/nest.sh 990 | kern-translate --to-ptx | FileCheck %s
// RUN: bash %S/Inputs/nest.sh 100000 > %t.mlir
// RUN: not kern-translate %t.mlir --to-ptx 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: not kern-opt %t.mlir 2>&1 | FileCheck %s --check-prefix=DEEP

// CHECK: .entry main$fast
// DEEP: .mlir:1001: error: brackets are nested more than 1000 deep
