// RUN: kern-opt %s --kern-specialize | FileCheck %s --implicit-check-not=kern.instance --implicit-check-not=kern.cast

kern.kernel @triple[%i](%v) {
  %three = kern.literal 3
  %x = kern.load %v[%i]
  %y = kern.mul %x, %three
  kern.store %y, %v[%i]
}

// CHECK-LABEL: kern.kernel @triple_si8
// CHECK: kern.mul {{.*}} : si8
kern.instance @triple_si8 = @triple[si64](!kern.view<?xsi8>)

// CHECK-LABEL: kern.kernel @triple_si16
// CHECK: kern.mul {{.*}} : si16
kern.instance @triple_si16 = @triple[si64](!kern.view<?xsi16>)

// CHECK-LABEL: kern.kernel @triple_si32
// CHECK: kern.mul {{.*}} : si32
kern.instance @triple_si32 = @triple[si64](!kern.view<?xsi32>)

// CHECK-LABEL: kern.kernel @triple_si64
// CHECK: kern.mul {{.*}} : si64
kern.instance @triple_si64 = @triple[si64](!kern.view<?xsi64>)

// CHECK-LABEL: kern.kernel @triple_ui8
// CHECK: kern.mul {{.*}} : ui8
kern.instance @triple_ui8 = @triple[si64](!kern.view<?xui8>)

// CHECK-LABEL: kern.kernel @triple_ui16
// CHECK: kern.mul {{.*}} : ui16
kern.instance @triple_ui16 = @triple[si64](!kern.view<?xui16>)

// CHECK-LABEL: kern.kernel @triple_ui32
// CHECK: kern.mul {{.*}} : ui32
kern.instance @triple_ui32 = @triple[si64](!kern.view<?xui32>)

// CHECK-LABEL: kern.kernel @triple_ui64
// CHECK: kern.mul {{.*}} : ui64
kern.instance @triple_ui64 = @triple[si64](!kern.view<?xui64>)

// CHECK-LABEL: kern.kernel @triple_f16
// CHECK: kern.mul {{.*}} : f16
kern.instance @triple_f16 = @triple[si64](!kern.view<?xf16>)

// CHECK-LABEL: kern.kernel @triple_f32
// CHECK: kern.mul {{.*}} : f32
kern.instance @triple_f32 = @triple[si64](!kern.view<?xf32>)

// CHECK-LABEL: kern.kernel @triple_f64
// CHECK: kern.mul {{.*}} : f64
kern.instance @triple_f64 = @triple[si64](!kern.view<?xf64>)
