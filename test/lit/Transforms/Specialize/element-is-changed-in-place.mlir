// A function that changes an element of a view stores that field alone, and only on the path that changes it. Writing
// the whole struct back would undo what other threads store.
// RUN: kern-opt %s --kern-specialize --kern-inline --kern-simplify | FileCheck %s

!point = !kern.struct<"Point", x: f32, y: f32>
kern.func @set_y_if(%point, %wanted, %value) {
  %p = kern.var "p" = %point {reference}
  kern.if %wanted {
    %y = kern.literal "y"
    kern.modify %p[%y] = %value
  }
}
kern.kernel @k[%i](%points, %wanted, %value) {
  %element = kern.load %points[%i]
  kern.call @set_y_if(%element, %wanted, %value)
}

// CHECK-LABEL: kern.kernel @changes
// CHECK-NOT:   kern.store
// CHECK:       scf.if %wanted
// CHECK:       kern.store %value, {{.*}} : !kern.view<f32>
// CHECK-NOT:   kern.store
kern.instance @changes = @k[si64](!kern.view<?x!point>, i1, f32)

// CHECK-LABEL: kern.kernel @leaves_alone
// CHECK-NOT:   kern.store
kern.instance @leaves_alone = @k[si64](!kern.view<?x!point>, const false, f32)
