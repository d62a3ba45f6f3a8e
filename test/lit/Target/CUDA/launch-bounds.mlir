// RUN: kern-translate %s --to-ptx -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: cat %t.ptx | %ptxas -arch=sm_75

kern.kernel @k[%i](%v) { kern.store %i, %v[%i] }

// CHECK-LABEL: .entry usual$fast
// CHECK: .maxntid 256
// CHECK-LABEL: .entry usual$general
kern.instance @usual = @k[si64](!kern.view<?xsi64>)
// CHECK-LABEL: .entry hinted$fast
// CHECK: .maxntid 96
kern.instance @hinted = @k[si64](!kern.view<?xsi64>) attributes {group_size = 96}
// CHECK-LABEL: .entry too_large$fast
// CHECK: .maxntid 1024
kern.instance @too_large = @k[si64](!kern.view<?xsi64>) attributes {group_size = 4096}
