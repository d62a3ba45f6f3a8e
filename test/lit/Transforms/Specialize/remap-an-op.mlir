// A rule holds in generic and concrete code, at any depth, but not within its own replacement.
// RUN: kern-opt %s --kern-specialize --kern-inline | FileCheck %s --implicit-check-not=kern.abs

kern.func @safe_root(%x) {
  %positive = kern.abs %x
  %root = kern.sqrt %positive
  kern.return %root
}
kern.remap "kern.sqrt" to @safe_root

// CHECK-LABEL: @concrete
// CHECK-NEXT: %[[ABS:.*]] = kern.abs %x
// CHECK-NEXT: kern.sqrt %[[ABS]]
kern.kernel @concrete[%i: si64](%x: f32) {
  %root = kern.sqrt %x : f32
  kern.print "{}"(%root) : f32
  kern.return
}

kern.func @helper(%x) {
  %root = kern.sqrt %x
  kern.print "{}"(%root)
}
kern.kernel @k[%i](%x) { kern.call @helper(%x) }
// CHECK-LABEL: @generic
// CHECK-NEXT: %[[ABS:.*]] = kern.abs %x
// CHECK-NEXT: kern.sqrt %[[ABS]]
kern.instance @generic = @k[si64](f64)
