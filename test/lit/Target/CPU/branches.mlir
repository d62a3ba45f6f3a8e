// A branch that all lanes take together stays a branch. Any other becomes a mask.
// RUN: kern-opt %s --kern-set-target=x86-64-v3 --kern-insert-checks --convert-kern-to-gpu --kern-simplify \
// RUN:   --kern-map-index-space | FileCheck %s
!vec = !kern.view<?xf32>

// CHECK-LABEL: gpu.func @uniform$fast
// CHECK: scf.for
// CHECK-NOT: vector.reduction
// CHECK: scf.if
// CHECK: kern.mem.store %{{.*}}] align 4 : vector<16xf32>
// CHECK-LABEL: gpu.func @uniform$general
kern.kernel @uniform[%i: si64](%v: !vec, %x: f32, %fill: i1) {
  scf.if %fill {
    kern.store %x, %v[%i] : !vec
  }
  kern.return
}

// CHECK-LABEL: gpu.func @divergent$fast
// CHECK: arith.cmpf olt, {{.*}} : vector<16xf32>
// CHECK: kern.mem.store %{{.*}}] if %{{.*}} : vector<16xf32>, <global>, i64
// CHECK: arith.cmpf olt
// CHECK-LABEL: gpu.func @divergent$general
kern.kernel @divergent[%i: si64](%v: !vec, %least: f32) {
  %x = kern.load %v[%i] : !vec
  %low = kern.cmp lt, %x, %least : f32
  scf.if %low {
    kern.store %least, %v[%i] : !vec
  }
  kern.return
}
