// RUN: kern-translate %s --to-ptx | FileCheck %s --check-prefixes=CHECK,CHECKED -DSM=sm_86
// RUN: kern-translate %s --to-ptx --target=sm_90 --no-checks | FileCheck %s -DSM=sm_90 --implicit-check-not=atom.
// RUN: kern-translate %s --to-llvm | FileCheck %s --check-prefix=LLVM

// The module's own target is the default.
// CHECK: .target [[SM]]
// CHECKED: atom.
// LLVM: target triple = "nvptx64-nvidia-cuda"
module attributes {kern.target = "sm_86"} {
  kern.kernel @k[%i: si64](%v: !kern.view<?xsi64>) {
    kern.store %i, %v[%i] : !kern.view<?xsi64>
    kern.return
  }
}
