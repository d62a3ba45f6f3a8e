// tanh.approx needs both fast_math and sm_75.
// RUN: kern-translate %s --to-ptx --target=sm_75 --fast-math | tee %t.ptx | FileCheck %s --check-prefix=HARDWARE
// RUN: cat %t.ptx | %ptxas -arch=sm_75
// RUN: kern-translate %s --to-ptx --target=sm_90 --fast-math | tee %t.ptx | FileCheck %s --check-prefix=HARDWARE
// RUN: cat %t.ptx | %ptxas -arch=sm_90
// RUN: kern-translate %s --to-ptx --target=sm_90 | tee %t.ptx | FileCheck %s --check-prefix=SOFTWARE
// RUN: cat %t.ptx | %ptxas -arch=sm_90
// RUN: kern-translate %s --to-ptx --target=sm_70 --fast-math | FileCheck %s --check-prefix=SOFTWARE

// HARDWARE: tanh.approx.f32
// SOFTWARE: .entry
// SOFTWARE-NOT: tanh.approx
kern.kernel @k[%i: si64](%v: !kern.view<?xf32>) {
  %x = kern.load %v[%i] : !kern.view<?xf32>
  %y = kern.tanh %x : f32
  kern.store %y, %v[%i] : !kern.view<?xf32>
  kern.return
}
