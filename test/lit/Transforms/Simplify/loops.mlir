// RUN: kern-opt %s --kern-simplify | FileCheck %s
!cell = !kern.view<f32>

// Arithmetic leaves the loop and is merged; the load stays, since the store changes what it reads.
// CHECK-LABEL: @invariant
// CHECK-NEXT: %[[SQUARE:.*]] = kern.mul %x, %x
// CHECK-NEXT: scf.for
// CHECK-NOT: iter_args
// CHECK-NEXT: kern.load
// CHECK-NEXT: kern.fma %{{.*}}, %[[SQUARE]], %[[SQUARE]]
kern.func @invariant(%from: i64, %to: i64, %step: i64, %x: f32, %cell: !cell) {
  %unused = scf.for %j = %from to %to step %step iter_args(%same = %x) -> f32 : i64 {
    %old = kern.load unchecked %cell[] : !cell
    %a = kern.mul %x, %x : f32
    %b = kern.mul %same, %x : f32
    %new = kern.fma %old, %a, %b : f32
    kern.store %new, %cell[] : !cell
    scf.yield %same : f32
  }
  kern.return
}
