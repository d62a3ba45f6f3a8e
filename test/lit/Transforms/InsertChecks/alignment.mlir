// On CUDA the fast variant also takes the rows that it streams through to be aligned. The CPU needs no such promise.
// RUN: kern-opt %s --kern-set-target=sm_80 --kern-insert-checks | FileCheck %s --implicit-check-not=kern.address
// RUN: kern-opt %s --kern-set-target=host --kern-insert-checks | FileCheck %s --check-prefix=CPU
!strided = !kern.view<?xf32, strided<[?]>>

// CHECK: kern.address %to
// CHECK: kern.kernel @k$fast{{.*}} {aligned = array<i64: 1>
// CPU-NOT: {{kern.address|aligned =}}
kern.kernel @k[%i: si64](%from: !strided, %to: !kern.view<?xf32>) {
  %x = kern.load %from[%i] : !strided
  kern.store %x, %to[%i] : !kern.view<?xf32>
  kern.return
}
