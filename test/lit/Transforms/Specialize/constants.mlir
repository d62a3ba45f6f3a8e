// Recursion on a compile-time value unfolds.
// RUN: kern-opt %s --kern-specialize --kern-inline | FileCheck %s --implicit-check-not=kern.mul --implicit-check-not=scf.

kern.func @power(%x, %n) {
  %one = kern.literal 1
  %last = kern.cmp eq, %n, %one
  kern.if %last {
    kern.return %x
  }
  %fewer = kern.sub %n, %one
  %rest = kern.call @power(%x, %fewer)
  %product = kern.mul %rest, %x
  kern.return %product
}
kern.kernel @k[%i](%x, %n) {
  %y = kern.call @power(%x, %n)
  kern.print "{}"(%y)
}

// CHECK-LABEL: kern.kernel @fourth[%i: si64](%x: f32)
// CHECK-COUNT-3: kern.mul
kern.instance @fourth = @k[si64](f32, const 4)
// CHECK-LABEL: kern.kernel @folded[%i: si64]()
// CHECK: kern.print "1267650600228229401496703205376"
kern.instance @folded = @k[si64](const 2, const 100)
