// The sum starts as an integer, and has the type of the elements once the loop's types are stable.
// RUN: kern-opt %s --kern-specialize | FileCheck %s

kern.kernel @sum[%i](%items) {
  %zero = kern.literal 0
  %total = kern.var "total" = %zero
  kern.for %x in %items {
    %old = kern.read %total
    %new = kern.add %old, %x
    kern.assign %new to %total
  }
  %sum = kern.read %total
  kern.print "{}"(%sum)
}

// CHECK-LABEL: @view
// CHECK: scf.for {{.*}} -> (f32)
kern.instance @view = @sum[si64](!kern.view<?xf32>)
// CHECK-LABEL: @tuple
// CHECK-NOT: scf.for
// CHECK: kern.add {{.*}} : f16
// CHECK: kern.add {{.*}} : f64
kern.instance @tuple = @sum[si64](tuple<f16, f64>)
