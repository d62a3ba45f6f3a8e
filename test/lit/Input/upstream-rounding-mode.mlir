// Rounding is to nearest on every target. LLVM crashes on any other mode on the CPU.
// RUN: not kern-translate %s --to-artifact 2>&1 | FileCheck %s
// RUN: not kern-translate %s --to-ptx 2>&1 | FileCheck %s

kern.kernel @k[%i: si64](%from: !kern.view<?xf32>, %to: !kern.view<?xf16>) {
  %x = kern.load %from[%i] : !kern.view<?xf32>
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}rounding mode
  %half = arith.truncf %x downward : f32 to f16
  kern.store %half, %to[%i] : !kern.view<?xf16>
  kern.return
}
