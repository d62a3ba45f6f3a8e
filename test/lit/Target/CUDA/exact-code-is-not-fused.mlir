// ptxas may fuse a mul and an add unless they name their rounding, so exact code always does.
// RUN: kern-translate %s --to-ptx -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=fma. --implicit-check-not=.approx --implicit-check-not=.ftz < %t.ptx
// RUN: cat %t.ptx | %ptxas -arch=sm_75
// RUN: kern-translate %s --to-ptx --fast-math -o %t.ptx
// RUN: FileCheck %s --check-prefix=FAST < %t.ptx
// RUN: cat %t.ptx | %ptxas -arch=sm_75

// CHECK: mul.rn.f32
// CHECK: add.rn.f32
// CHECK: sqrt.rn.f32
// CHECK: div.rn.f32
// FAST: fma.rn.f32
// FAST: sqrt.approx
kern.kernel @k[%i: si64](%a: f32, %v: !kern.view<?xf32>) {
  %x = kern.load %v[%i] : !kern.view<?xf32>
  %product = kern.mul %a, %x : f32
  %sum = kern.add %product, %x : f32
  %root = kern.sqrt %sum : f32
  %quotient = kern.div %root, %x : f32
  kern.store %quotient, %v[%i] : !kern.view<?xf32>
  kern.return
}
