// Floats fold to the bits that they have at run time. 0x7FC00000 is NaN, and 0x7F800000 is infinity.
// RUN: kern-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @extremes
kern.func @extremes() -> (f32, f32, f32, f32) {
  %c0.0 = kern.constant 0.0 : f32
  %m0.0 = kern.constant -0.0 : f32
  %c1.0 = kern.constant 1.0 : f32
  %nan = kern.constant 0x7FC00000 : f32
  // CHECK-DAG: %[[R0:.*]] = kern.constant -0.000000e+00 : f32
  %r0 = kern.min %c0.0, %m0.0 : f32
  // CHECK-DAG: %[[R1:.*]] = kern.constant 0.000000e+00 : f32
  %r1 = kern.max %m0.0, %c0.0 : f32
  // CHECK-DAG: %[[R2:.*]] = kern.constant 0x7FC00000 : f32
  %r2 = kern.min %c1.0, %nan : f32
  // CHECK-DAG: %[[R3:.*]] = kern.constant 1.000000e+00 : f32
  %r3 = kern.fmax %nan, %c1.0 : f32
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R3]] :
  kern.return %r0, %r1, %r2, %r3 : f32, f32, f32, f32
}

// CHECK-LABEL: @remainders
kern.func @remainders() -> (f32, f32, f32, f32) {
  %m5.0 = kern.constant -5.0 : f32
  %c3.0 = kern.constant 3.0 : f32
  %c6.0 = kern.constant 6.0 : f32
  %m3.0 = kern.constant -3.0 : f32
  %c0.0 = kern.constant 0.0 : f32
  // CHECK-DAG: %[[R0:.*]] = kern.constant 1.000000e+00 : f32
  %r0 = kern.mod %m5.0, %c3.0 : f32
  // CHECK-DAG: %[[R1:.*]] = kern.constant -2.000000e+00 : f32
  %r1 = kern.fmod %m5.0, %c3.0 : f32
  // CHECK-DAG: %[[R2:.*]] = kern.constant -0.000000e+00 : f32
  %r2 = kern.mod %c6.0, %m3.0 : f32
  // CHECK-DAG: %[[R3:.*]] = kern.constant 0x7F800000 : f32
  %r3 = kern.floordiv %c3.0, %c0.0 : f32
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R3]] :
  kern.return %r0, %r1, %r2, %r3 : f32, f32, f32, f32
}

// CHECK-LABEL: @rounding
kern.func @rounding() -> (f64, f64, f64, f64) {
  %c2.5 = kern.constant 2.5 : f64
  %m0.5 = kern.constant -0.5 : f64
  %c1.0 = kern.constant 1.0 : f64
  %c0.1 = kern.constant 0.1 : f64
  %c10.0 = kern.constant 10.0 : f64
  %m1.0 = kern.constant -1.0 : f64
  // CHECK-DAG: %[[R0:.*]] = kern.constant 2.000000e+00 : f64
  %r0 = kern.rint %c2.5 : f64
  // CHECK-DAG: %[[R1:.*]] = kern.constant -0.000000e+00 : f64
  %r1 = kern.ceil %m0.5 : f64
  // CHECK-DAG: %[[R2:.*]] = kern.constant 9.000000e+00 : f64
  %r2 = kern.floordiv %c1.0, %c0.1 : f64
  // CHECK-DAG: %[[R3:.*]] = kern.constant 5.5511151231257827E-17 : f64
  %r3 = kern.fma %c0.1, %c10.0, %m1.0 : f64
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R3]] :
  kern.return %r0, %r1, %r2, %r3 : f64, f64, f64, f64
}

// CHECK-LABEL: @half
kern.func @half() -> (f16, f16) {
  %c2048.0 = kern.constant 2048.0 : f16
  %c1.0 = kern.constant 1.0 : f16
  // CHECK-DAG: %[[R0:.*]] = kern.constant 2.048000e+03 : f16
  %r0 = kern.add %c2048.0, %c1.0 : f16
  // CHECK-DAG: %[[R1:.*]] = kern.constant 0x7C00 : f16
  %r1 = kern.mul %c2048.0, %c2048.0 : f16
  // CHECK: kern.return %[[R0]], %[[R1]] :
  kern.return %r0, %r1 : f16, f16
}

// CHECK-LABEL: @unordered
kern.func @unordered() -> (i1, i1, i1, i1) {
  %nan = kern.constant 0x7FC00000 : f32
  %c0.0 = kern.constant 0.0 : f32
  %m0.0 = kern.constant -0.0 : f32
  // CHECK-DAG: %[[R0:.*]] = kern.constant false
  %r0 = kern.cmp eq, %nan, %nan : f32
  // false
  %r1 = kern.cmp ge, %nan, %c0.0 : f32
  // CHECK-DAG: %[[R2:.*]] = kern.constant true
  %r2 = kern.cmp ne, %nan, %nan : f32
  // true
  %r3 = kern.cmp eq, %c0.0, %m0.0 : f32
  // CHECK: kern.return %[[R0]], %[[R0]], %[[R2]], %[[R2]] :
  kern.return %r0, %r1, %r2, %r3 : i1, i1, i1, i1
}
