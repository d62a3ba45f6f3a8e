// An affine access costs the fast variant nothing: the program compares its ends with the extent, once.
// RUN: kern-opt %s --kern-insert-checks | FileCheck %s --implicit-check-not=kern.assert
// RUN: kern-run %s --device cpu --kernel k --extent 50 'f32[100]' 1
// RUN: not kern-run %s --device cpu --kernel k --extent 50 'f32[100]' 2 2>&1 | FileCheck %s --check-prefix=HIGH
// RUN: not kern-run %s --device cpu --kernel k --extent 50 'f32[100]' -1 2>&1 | FileCheck %s --check-prefix=LOW
!vec = !kern.view<?xf32>

// CHECK-LABEL: kern.program @k[
// CHECK: scf.if
// CHECK-NEXT: kern.launch @k$fast
// CHECK-NEXT: else
// CHECK-NEXT: kern.launch @k$general
// CHECK-LABEL: kern.kernel @k$fast
// CHECK: kern.store unchecked
// CHECK-LABEL: kern.kernel @k$general
// CHECK: kern.assert bounds %{{.*}}, "index {} is out of bounds for length {}"
// CHECK-NEXT: kern.store unchecked
kern.kernel @k[%i: si64](%v: !vec, %offset: si64) {
  %x = kern.constant 1.0 : f32
  %two = kern.constant 2 : si64
  %even = kern.mul %i, %two : si64
  %at = kern.add %even, %offset : si64
  // HIGH: index 100 is out of bounds for length 100
  // LOW: index -1 is out of bounds for length 100
  kern.store %x, %v[%at] : !vec
  kern.return
}
