// RUN: kern-opt %s --kern-set-target=host --kern-remap-intrinsics --kern-inline \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PORTABLE --implicit-check-not=kern.tanh --implicit-check-not=kern.asm
// RUN: kern-opt %s --kern-remap-intrinsics --kern-inline \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PORTABLE --implicit-check-not=kern.tanh --implicit-check-not=kern.asm
// RUN: kern-opt %s --kern-set-target=sm_80 --kern-remap-intrinsics --kern-inline \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CUDA --implicit-check-not=kern.tanh --implicit-check-not=kern.asm

// CHECK-LABEL: @exact
// PORTABLE-NOT: kern.extern
kern.kernel @exact[%i: si64](%x: f32) {
  %y = kern.tanh %x : f32
  kern.print "{}"(%y) : f32
  kern.return
}

// CHECK-LABEL: @fast
// CUDA: kern.asm "tanh.approx.f32
kern.kernel @fast[%i: si64](%x: f32) {
  %y = kern.tanh fast %x : f32
  kern.print "{}"(%y) : f32
  kern.return
}

// CHECK-LABEL: @primitive
// CHECK-NEXT: kern.sqrt %x : f32
kern.kernel @primitive[%i: si64](%x: f32) {
  %y = kern.sqrt %x : f32
  kern.print "{}"(%y) : f32
  kern.return
}
