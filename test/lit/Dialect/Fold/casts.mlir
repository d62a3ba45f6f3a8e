// Floats saturate, integers wrap, and each conversion rounds once.
// RUN: kern-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @from_float
kern.func @from_float() -> (si8, ui8, si32, si64, i1, i1, ui32) {
  %c300.0 = kern.constant 300.0 : f32
  %m1.5 = kern.constant -1.5 : f32
  %nan = kern.constant 0x7FC00000 : f32
  %m0.0 = kern.constant -0.0 : f32
  // CHECK-DAG: %[[R0:.*]] = kern.constant 127 : si8
  %r0 = kern.cast %c300.0 : f32 to si8
  // CHECK-DAG: %[[R1:.*]] = kern.constant 0 : ui8
  %r1 = kern.cast %m1.5 : f32 to ui8
  // CHECK-DAG: %[[R2:.*]] = kern.constant -1 : si32
  %r2 = kern.cast %m1.5 : f32 to si32
  // CHECK-DAG: %[[R3:.*]] = kern.constant 0 : si64
  %r3 = kern.cast %nan : f32 to si64
  // CHECK-DAG: %[[R4:.*]] = kern.constant true
  %r4 = kern.cast %nan : f32 to i1
  // CHECK-DAG: %[[R5:.*]] = kern.constant false
  %r5 = kern.cast %m0.0 : f32 to i1
  // CHECK-DAG: %[[R6:.*]] = kern.constant 2147483648 : ui32
  %r6 = kern.bitcast %m0.0 : f32 to ui32
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R3]], %[[R4]], %[[R5]], %[[R6]] :
  kern.return %r0, %r1, %r2, %r3, %r4, %r5, %r6 : si8, ui8, si32, si64, i1, i1, ui32
}

// CHECK-LABEL: @from_integer
kern.func @from_integer() -> (ui16, i1, f16, f32) {
  %m1 = kern.constant -1 : si64
  %c256 = kern.constant 256 : si64
  %c65520 = kern.constant 65520 : si64
  %c1152921573326323713 = kern.constant 1152921573326323713 : si64
  // CHECK-DAG: %[[R0:.*]] = kern.constant 65535 : ui16
  %r0 = kern.cast %m1 : si64 to ui16
  // CHECK-DAG: %[[R1:.*]] = kern.constant true
  %r1 = kern.cast %c256 : si64 to i1
  // CHECK-DAG: %[[R2:.*]] = kern.constant 0x7C00 : f16
  %r2 = kern.cast %c65520 : si64 to f16
  // CHECK-DAG: %[[R3:.*]] = kern.constant 1.15292164E+18 : f32
  %r3 = kern.cast %c1152921573326323713 : si64 to f32
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R3]] :
  kern.return %r0, %r1, %r2, %r3 : ui16, i1, f16, f32
}
