// An address that all lanes share is read once. One that comes from memory is gathered.
// RUN: kern-opt %s --kern-set-target=x86-64-v3 --kern-insert-checks --convert-kern-to-gpu --kern-simplify \
// RUN:   --kern-map-index-space | FileCheck %s
// RUN: kern-translate %s --to-assembly --target=x86-64-v3 | FileCheck %s --check-prefix=V3
// RUN: kern-translate %s --to-assembly --target=x86-64-v4 | FileCheck %s --check-prefix=V4
!vec = !kern.view<?xf32>

// CHECK-LABEL: gpu.func @k$fast
// V3: vgather
// V4: vgather
// V4: vscatter
kern.kernel @k[%i: si64](%places: !kern.view<?xsi32>, %scale: !kern.view<f32>, %from: !vec, %to: !vec) {
  // CHECK: kern.mem.load {{.*}}, i64 -> f32
  %factor = kern.load %scale[] : !kern.view<f32>
  // CHECK: kern.mem.load {{.*}}, i64 -> vector<16xi32>
  %place = kern.load %places[%i] : !kern.view<?xsi32>
  %at = kern.cast %place : si32 to si64
  // CHECK: kern.mem.load {{.*}}, vector<16xi64> -> vector<16xf32>
  %x = kern.load %from[%at] : !vec
  %y = kern.mul %x, %factor : f32
  kern.store %y, %to[%at] : !vec
  kern.return
}
// CHECK-LABEL: gpu.func @k$general
