// Integers fold as they compute at run time: they wrap, and nothing is undefined.
// RUN: kern-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @wrapping
kern.func @wrapping() -> (si8, si8, si8, si8, si8) {
  %c127 = kern.constant 127 : si8
  %c1 = kern.constant 1 : si8
  %m128 = kern.constant -128 : si8
  %c3 = kern.constant 3 : si8
  %c5 = kern.constant 5 : si8
  // CHECK-DAG: %[[R0:.*]] = kern.constant -128 : si8
  %r0 = kern.add %c127, %c1 : si8
  // CHECK-DAG: %[[R1:.*]] = kern.constant 1 : si8
  %r1 = kern.mul %c127, %c127 : si8
  // -128
  %r2 = kern.abs %m128 : si8
  // CHECK-DAG: %[[R3:.*]] = kern.constant 127 : si8
  %r3 = kern.sub %m128, %c1 : si8
  // CHECK-DAG: %[[R4:.*]] = kern.constant -13 : si8
  %r4 = kern.pow %c3, %c5 : si8
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R0]], %[[R3]], %[[R4]] :
  kern.return %r0, %r1, %r2, %r3, %r4 : si8, si8, si8, si8, si8
}

// CHECK-LABEL: @division
kern.func @division() -> (si8, si8, si8, si8, si8, si8, si8) {
  %m7 = kern.constant -7 : si8
  %c2 = kern.constant 2 : si8
  %m128 = kern.constant -128 : si8
  %m1 = kern.constant -1 : si8
  %c0 = kern.constant 0 : si8
  // CHECK-DAG: %[[R0:.*]] = kern.constant -4 : si8
  %r0 = kern.floordiv %m7, %c2 : si8
  // CHECK-DAG: %[[R1:.*]] = kern.constant 1 : si8
  %r1 = kern.mod %m7, %c2 : si8
  // CHECK-DAG: %[[R2:.*]] = kern.constant -1 : si8
  %r2 = kern.fmod %m7, %c2 : si8
  // CHECK-DAG: %[[R3:.*]] = kern.constant -128 : si8
  %r3 = kern.floordiv %m128, %m1 : si8
  // CHECK-DAG: %[[R4:.*]] = kern.constant 0 : si8
  %r4 = kern.floordiv %m7, %c0 : si8
  // 0
  %r5 = kern.mod %m7, %c0 : si8
  // 0
  %r6 = kern.mod %m128, %m1 : si8
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R3]], %[[R4]], %[[R4]], %[[R4]] :
  kern.return %r0, %r1, %r2, %r3, %r4, %r5, %r6 : si8, si8, si8, si8, si8, si8, si8
}

// CHECK-LABEL: @shifts
kern.func @shifts() -> (si8, si8, si8, si8, si8, si8) {
  %c1 = kern.constant 1 : si8
  %c7 = kern.constant 7 : si8
  %c8 = kern.constant 8 : si8
  %m1 = kern.constant -1 : si8
  %m128 = kern.constant -128 : si8
  // CHECK-DAG: %[[R0:.*]] = kern.constant -128 : si8
  %r0 = kern.shl %c1, %c7 : si8
  // CHECK-DAG: %[[R1:.*]] = kern.constant 0 : si8
  %r1 = kern.shl %c1, %c8 : si8
  // 0
  %r2 = kern.shl %c1, %m1 : si8
  // CHECK-DAG: %[[R3:.*]] = kern.constant -64 : si8
  %r3 = kern.shr %m128, %c1 : si8
  // CHECK-DAG: %[[R4:.*]] = kern.constant -1 : si8
  %r4 = kern.shr %m128, %c8 : si8
  // -1
  %r5 = kern.shr %m128, %m1 : si8
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R1]], %[[R3]], %[[R4]], %[[R4]] :
  kern.return %r0, %r1, %r2, %r3, %r4, %r5 : si8, si8, si8, si8, si8, si8
}

// CHECK-LABEL: @negative_powers
kern.func @negative_powers() -> (si32, si32, si32, si32) {
  %c2 = kern.constant 2 : si32
  %m1 = kern.constant -1 : si32
  %m3 = kern.constant -3 : si32
  %m2 = kern.constant -2 : si32
  %c0 = kern.constant 0 : si32
  // CHECK-DAG: %[[R0:.*]] = kern.constant 0 : si32
  %r0 = kern.pow %c2, %m1 : si32
  // CHECK-DAG: %[[R1:.*]] = kern.constant -1 : si32
  %r1 = kern.pow %m1, %m3 : si32
  // CHECK-DAG: %[[R2:.*]] = kern.constant 1 : si32
  %r2 = kern.pow %m1, %m2 : si32
  // 1
  %r3 = kern.pow %c0, %c0 : si32
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R2]] :
  kern.return %r0, %r1, %r2, %r3 : si32, si32, si32, si32
}

// CHECK-LABEL: @unsigned
kern.func @unsigned() -> (ui8, ui8, ui8, ui8, i1) {
  %c255 = kern.constant 255 : ui8
  %c2 = kern.constant 2 : ui8
  %c128 = kern.constant 128 : ui8
  %c7 = kern.constant 7 : ui8
  // CHECK-DAG: %[[R0:.*]] = kern.constant 127 : ui8
  %r0 = kern.floordiv %c255, %c2 : ui8
  // CHECK-DAG: %[[R1:.*]] = kern.constant 1 : ui8
  %r1 = kern.shr %c128, %c7 : ui8
  // CHECK-DAG: %[[R2:.*]] = kern.constant 255 : ui8
  %r2 = kern.max %c255, %c2 : ui8
  // CHECK-DAG: %[[R3:.*]] = kern.constant 254 : ui8
  %r3 = kern.mul_hi %c255, %c255 : ui8
  // CHECK-DAG: %[[R4:.*]] = kern.constant true
  %r4 = kern.cmp gt, %c255, %c2 : ui8
  // CHECK: kern.return %[[R0]], %[[R1]], %[[R2]], %[[R3]], %[[R4]] :
  kern.return %r0, %r1, %r2, %r3, %r4 : ui8, ui8, ui8, ui8, i1
}

// CHECK-LABEL: @bits
kern.func @bits() -> (si16, si16, si16, si16) {
  %c0 = kern.constant 0 : si16
  %m2 = kern.constant -2 : si16
  %c1 = kern.constant 1 : si16
  // CHECK-DAG: %[[R0:.*]] = kern.constant 16 : si16
  %r0 = kern.clz %c0 : si16
  // 16
  %r1 = kern.ctz %c0 : si16
  // CHECK-DAG: %[[R2:.*]] = kern.constant 15 : si16
  %r2 = kern.popcount %m2 : si16
  // CHECK-DAG: %[[R3:.*]] = kern.constant -1 : si16
  %r3 = kern.mul_hi %m2, %c1 : si16
  // CHECK: kern.return %[[R0]], %[[R0]], %[[R2]], %[[R3]] :
  kern.return %r0, %r1, %r2, %r3 : si16, si16, si16, si16
}
