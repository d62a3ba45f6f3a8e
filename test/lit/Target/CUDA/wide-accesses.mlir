// A thread of the fast variant takes as many elements as fill 128 bits, if its accesses are contiguous.
// RUN: kern-opt %s --kern-set-target=sm_80 --kern-specialize --kern-insert-checks --convert-kern-to-gpu --kern-simplify \
// RUN:   --kern-map-index-space | FileCheck %s --check-prefix=IR
// RUN: kern-translate %s --to-ptx --target=sm_80 -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: cat %t.ptx | %ptxas -arch=sm_80

kern.kernel @copy[%i](%from, %to) {
  %x = kern.load %from[%i]
  kern.store %x, %to[%i]
}

// IR: gpu.func @single$fast{{.*}} kern.low.width = 4
// IR: kern.mem.load {{.*}} align 16 {{.*}} -> vector<4xf32>
// IR: gpu.func @single$general{{.*}} kern.low.width = 1
// CHECK-LABEL: .entry single$fast
// CHECK: ld.global.{{v4.b32|v2.b64}}
// CHECK: st.global.{{v4.b32|v2.b64}}
// CHECK-LABEL: .entry single$general
// CHECK-NOT: global.v
kern.instance @single = @copy[si64](!kern.view<?xf32>, !kern.view<?xf32>)

// IR: gpu.func @rows$fast{{.*}} kern.low.width = 2
// CHECK-LABEL: .entry rows$fast
// CHECK: ld.global.v2.b64
kern.instance @rows = @copy[si64, si64](!kern.view<?x?xf64>, !kern.view<?x?xf64>)

// IR: gpu.func @half$fast{{.*}} kern.low.width = 8
// CHECK-LABEL: .entry half$fast
// CHECK: ld.global.{{v4.b32|v2.b64}}
kern.instance @half = @copy[si64](!kern.view<?xf16>, !kern.view<?xf16>)

// IR: gpu.func @strided$fast{{.*}} kern.low.width = 1
// CHECK-LABEL: .entry strided$fast
// CHECK-NOT: global.v
kern.instance @strided = @copy[si64](!kern.view<?xf32, strided<[2]>>, !kern.view<?xf32>)
