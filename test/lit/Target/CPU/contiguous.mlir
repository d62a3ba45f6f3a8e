// A gang is two registers wide. Full gangs have no mask, and the last one masks every access.
// DEFINE: %{map} = --kern-insert-checks --convert-kern-to-gpu --kern-simplify --kern-map-index-space
// RUN: kern-opt %s --kern-set-target=x86-64-v3 %{map} | FileCheck %s -DN=16
// RUN: kern-opt %s --kern-set-target=x86-64-v4 %{map} | FileCheck %s -DN=32
// RUN: kern-translate %s --to-assembly --target=x86-64-v3 | FileCheck %s --check-prefix=V3 --implicit-check-not=zmm --implicit-check-not=gather
// RUN: kern-translate %s --to-assembly --target=x86-64-v4 | FileCheck %s --check-prefix=V4 --implicit-check-not=gather
// RUN: kern-translate %s --to-assembly --target=x86-64-v2 | FileCheck %s --check-prefix=V2 --implicit-check-not=ymm
!vec = !kern.view<?xf32>

// CHECK-LABEL: gpu.func @square$fast
// CHECK: scf.for {{.*}} step %c[[N]]_i64
// CHECK: kern.mem.load %{{.*}}] align 4 : <global>, i64 -> vector<[[N]]xf32>
// CHECK: kern.mem.store %{{.*}}] align 4 : vector<[[N]]xf32>, <global>, i64
// CHECK: scf.if
// CHECK: kern.mem.load %{{.*}}] if %{{.*}}, i64 -> vector<[[N]]xf32>
// CHECK: kern.mem.store %{{.*}}] if %
// CHECK-LABEL: gpu.func @square$general

// V2: mulps
// V3: vmulps %ymm
// V3: vmaskmovps
// V4: vmulps %zmm
// V4: vmovups %zmm{{.*}} {%k
kern.kernel @square[%i: si64](%v: !vec) {
  %x = kern.load %v[%i] : !vec
  %y = kern.mul %x, %x : f32
  kern.store %y, %v[%i] : !vec
  kern.return
}
