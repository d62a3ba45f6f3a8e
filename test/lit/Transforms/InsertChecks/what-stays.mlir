// RUN: kern-opt %s --kern-insert-checks | FileCheck %s
!vec = !kern.view<?xsi64>

// An index from memory is checked in both variants, and once for both of its accesses.
// CHECK-LABEL: kern.kernel @indirect$fast
// CHECK-NOT: kern.assert
// CHECK: %[[AT:.*]] = kern.load unchecked %places[%i]
// CHECK: kern.assert bounds %{{.*}}(%[[AT]],
// CHECK-NOT: kern.assert
// CHECK-LABEL: kern.kernel @indirect$general
kern.kernel @indirect[%i: si64](%places: !vec, %v: !vec) {
  %at = kern.load %places[%i] : !vec
  %x = kern.load %v[%at] : !vec
  kern.store %x, %v[%at] : !vec
  kern.return
}

// CHECK-LABEL: kern.kernel @derived$general
// CHECK: "the step of a slice cannot be 0"
// CHECK: "cannot reshape {} elements into {}"
// CHECK: "index {} is out of bounds for axis 1 of length {}"
kern.kernel @derived[%i: si64](%v: !vec, %n: si64) {
  %every = kern.slice %v[: : %n] axis 0 : !vec to !kern.view<?xsi64, strided<[?]>>
  %square = kern.reshape %v(%n, %n) : !vec to !kern.view<?x?xsi64>
  kern.store %n, %square[%i, %i] : !kern.view<?x?xsi64>
  kern.return
}

// Turning bounds checks off leaves the user's own asserts.
// CHECK-LABEL: kern.kernel @unchecked$general
// CHECK-NEXT: kern.assert %ok, "the user's"
// CHECK-NEXT: kern.store unchecked
kern.kernel @unchecked[%i: si64](%v: !vec, %ok: i1) attributes {unchecked} {
  kern.assert bounds %ok, "a front end's" : i1
  kern.assert %ok, "the user's" : i1
  kern.store %i, %v[%i] : !vec
  kern.return
}
