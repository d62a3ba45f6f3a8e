// An access that a condition guards needs no check in the fast variant. Its other branch gains nothing.
// RUN: kern-opt %s --kern-insert-checks | FileCheck %s
// RUN: kern-run %s --device cpu --kernel guarded --extent 100 'f32[7]'
// RUN: not kern-run %s --device cpu --kernel inverted --extent 8 'f32[7]' 2>&1 | FileCheck %s --check-prefix=FAILS
!vec = !kern.view<?xf32>

// CHECK-LABEL: kern.kernel @guarded$fast
// CHECK-NOT: kern.assert
// CHECK-LABEL: kern.kernel @guarded$general
kern.kernel @guarded[%i: si64](%v: !vec) {
  %x = kern.constant 1.0 : f32
  %n = kern.extent %v[0] : !vec
  %inside = kern.cmp lt, %i, %n : si64
  scf.if %inside {
    kern.store %x, %v[%i] : !vec
  }
  kern.return
}

// FAILS: index 7 is out of bounds for length 7
kern.kernel @inverted[%i: si64](%v: !vec) {
  %x = kern.constant 1.0 : f32
  %n = kern.extent %v[0] : !vec
  %inside = kern.cmp lt, %i, %n : si64
  scf.if %inside {
  } else {
    kern.store %x, %v[%i] : !vec
  }
  kern.return
}
