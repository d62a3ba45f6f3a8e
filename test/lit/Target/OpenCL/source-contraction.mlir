// A driver fuses products into sums unless the source forbids it. Only f64 needs its extension.
// RUN: kern-translate %s --to-opencl-c | tee %t.cl | FileCheck %s --implicit-check-not=EXTENSION --implicit-check-not="CONTRACT ON"
// RUN: %clang_cl %t.cl | not grep -E "fmuladd|fmul contract"
// RUN: kern-translate %s --to-opencl-c --fast-math | tee %t.cl | FileCheck %s --check-prefix=FAST
// RUN: %clang_cl %t.cl | grep fmuladd

// CHECK: #pragma OPENCL FP_CONTRACT OFF
// CHECK: float [[PRODUCT:v[0-9]+]] = v{{[0-9]+}} * v{{[0-9]+}};
// CHECK: = v{{[0-9]+}} - [[PRODUCT]];
// FAST:  = multiply_add_float(-v{{[0-9]+}}, v{{[0-9]+}}, v{{[0-9]+}});
kern.kernel @k[%i: si64](%a: f32, %b: f32, %x: !kern.view<?xf32>) {
  %v = kern.load %x[%i] : !kern.view<?xf32>
  %product = kern.mul %a, %v : f32
  %difference = kern.sub %b, %product : f32
  kern.store %difference, %x[%i] : !kern.view<?xf32>
  kern.return
}
