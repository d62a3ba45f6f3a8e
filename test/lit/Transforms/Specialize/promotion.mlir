// RUN: kern-opt %s --kern-specialize | FileCheck %s

kern.kernel @add[%i](%x, %y) {
  %sum = kern.add %x, %y
  kern.print "{}"(%sum)
}

// CHECK-LABEL: @mixed_signs
// CHECK: kern.add {{.*}} : si16
kern.instance @mixed_signs = @add[si64](si8, ui8)
// CHECK-LABEL: @signed_with_ui64
// CHECK: kern.add {{.*}} : ui64
kern.instance @signed_with_ui64 = @add[si64](si32, ui64)
// CHECK-LABEL: @integer_with_half
// CHECK: kern.add {{.*}} : f16
kern.instance @integer_with_half = @add[si64](si64, f16)
// CHECK-LABEL: @booleans
// CHECK: kern.add {{.*}} : si64
kern.instance @booleans = @add[si64](i1, i1)
// CHECK-LABEL: @weak_argument[%i: si64](%x: f64, %y: f32)
// CHECK: kern.add {{.*}} : f32
kern.instance @weak_argument = @add[si64](!kern.weak, f32)
