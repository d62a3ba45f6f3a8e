// Upstream's ops get the library's definitions, so no target needs a libm.
// RUN: kern-opt %s --kern-set-target=host --kern-remap-intrinsics \
// RUN:   | FileCheck %s --implicit-check-not=math.exp --implicit-check-not=math.powf --implicit-check-not=arith.remf

// CHECK-LABEL: kern.kernel @k
// CHECK-COUNT-3: kern.call
// CHECK: math.floor
kern.kernel @k[%i: si64](%x: f32) {
  %a = math.exp %x : f32
  %b = math.powf %a, %x : f32
  %c = arith.remf %b, %x : f32
  %d = math.floor %c : f32
  kern.print "{}"(%d) : f32
  kern.return
}
