// A driver may round a decimal, or flush a subnormal literal. Tables are one variable in constant memory.
// RUN: kern-translate %s --to-opencl-c | tee %t.cl | FileCheck %s
// RUN: %clang_cl %t.cl

// CHECK:      #pragma OPENCL EXTENSION cl_khr_fp64 : enable
// CHECK:      __constant struct {
// CHECK-NEXT:   uint t0[3];
// CHECK-NEXT: } tables = {
// CHECK-NEXT:   {0x3f800000, 0x80000000, 0x7fc00000},
// CHECK:      * 0x1.99999ap-4f;
// CHECK:      + as_float(1u);
// CHECK:      * (-3.0f);
// CHECK:      * 0x1.999999999999ap-4;
kern.kernel @k[%i: si64](%x: !kern.view<?xf64>) {
  %table = kern.table dense<[1.0, -0.0, 0x7FC00000]> : tensor<3xf32>
  %tenth = kern.constant 0.1 : f32
  %least = kern.constant 0x00000001 : f32
  %three = kern.constant -3.0 : f32
  %wide_tenth = kern.constant 0.1 : f64
  %0 = kern.load %table[%i] : !kern.view<3xf32, constant>
  %1 = kern.mul %0, %tenth : f32
  %2 = kern.add %1, %least : f32
  %3 = kern.mul %2, %three : f32
  %4 = kern.cast %3 : f32 to f64
  %5 = kern.mul %4, %wide_tenth : f64
  kern.store %5, %x[%i] : !kern.view<?xf64>
  kern.return
}
