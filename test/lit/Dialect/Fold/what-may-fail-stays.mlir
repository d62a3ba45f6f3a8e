// RUN: kern-opt %s --canonicalize --cse | FileCheck %s

// Any generic op may be a type error, so none is folded, merged or deleted.
// CHECK-LABEL: @generic
// CHECK-COUNT-2: kern.add %x
kern.func @generic(%x) {
  %zero = kern.literal 0
  %a = kern.add %x, %zero
  %b = kern.add %x, %zero
}

// CHECK-LABEL: @unused_loads
// CHECK-NEXT: kern.load %v[%i]
// CHECK-NEXT: kern.return
kern.func @unused_loads(%v: !kern.view<?xf32>, %i: si64) {
  %a = kern.load %v[%i] : !kern.view<?xf32>
  %b = kern.load unchecked %v[%i] : !kern.view<?xf32>
  kern.return
}
