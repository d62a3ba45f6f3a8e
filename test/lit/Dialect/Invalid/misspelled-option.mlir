// An option that is ignored in silence would cost its user speed, or a check.
// RUN: not kern-opt %s --split-input-file 2>&1 | FileCheck %s

// CHECK: error: {{.*}}fastmath
kern.kernel @k[%i]() attributes {fastmath} {}

// -----
kern.kernel @k[%i]() {}
// CHECK: error: {{.*}}groupsize
kern.instance @main = @k[si64]() attributes {groupsize = 64}
