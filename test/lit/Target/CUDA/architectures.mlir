// A card that LLVM does not know gets PTX for the newest one before it.
// DEFINE: %{saxpy} = kern-translate %S/../../../../docs/examples/saxpy.mlir --to-ptx
// RUN: %{saxpy} --target=sm_50 | FileCheck %s -DSM=sm_50
// RUN: %{saxpy} | tee %t.ptx | FileCheck %s -DSM=sm_75
// RUN: cat %t.ptx | %ptxas -arch=sm_75
// RUN: %{saxpy} --target=sm_87 | tee %t.ptx | FileCheck %s -DSM=sm_86
// RUN: cat %t.ptx | %ptxas -arch=sm_87
// RUN: %{saxpy} --target=sm_90 | tee %t.ptx | FileCheck %s -DSM=sm_90
// RUN: cat %t.ptx | %ptxas -arch=sm_90
// RUN: %{saxpy} --target=sm_130 | tee %t.ptx | FileCheck %s -DSM=sm_120
// RUN: cat %t.ptx | %ptxas -arch=sm_120

// CHECK: .target [[SM]]
