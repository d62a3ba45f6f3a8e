// RUN: kern-opt %s --kern-simplify | FileCheck %s
!vec = !kern.view<?xf32>

// CHECK-LABEL: @cheap
// CHECK-NEXT: %[[NEG:.*]] = kern.neg %x
// CHECK-NEXT: kern.where %c, %[[NEG]], %x
kern.func @cheap(%c: i1, %x: f32) -> f32 {
  %r = scf.if %c -> f32 {
    %y = kern.neg %x : f32
    scf.yield %y : f32
  } else {
    scf.yield %x : f32
  }
  kern.return %r : f32
}

// The condition may be what keeps the index in bounds, or the divisor from 0.
// CHECK-LABEL: @guarded
// CHECK-NEXT: scf.if
// CHECK-NEXT: kern.load
// CHECK: scf.if
// CHECK-NEXT: arith.divsi
kern.func @guarded(%c: i1, %v: !vec, %i: si64, %x: f32, %n: i32) -> (f32, i32) {
  %r = scf.if %c -> f32 {
    %y = kern.load unchecked %v[%i] : !vec
    scf.yield %y : f32
  } else {
    scf.yield %x : f32
  }
  %s = scf.if %c -> i32 {
    %q = arith.divsi %n, %n : i32
    scf.yield %q : i32
  } else {
    scf.yield %n : i32
  }
  kern.return %r, %s : f32, i32
}

// CHECK-LABEL: @known_inside
// CHECK: scf.if %c {
// CHECK-NEXT: kern.print "taken"
// CHECK-NEXT: }
kern.func @known_inside(%c: i1) {
  scf.if %c {
    kern.assert %c, "holds" : i1
    scf.if %c {
      kern.print "taken"
    } else {
      kern.print "never"
    }
  }
  kern.return
}
