// What a kernel calls of libdevice is linked in, so the PTX stands alone.
// REQUIRES: libdevice
// RUN: kern-opt %s --kern-set-target=sm_80 --kern-remap-intrinsics | FileCheck %s --check-prefix=IR
// RUN: kern-translate %s --to-ptx --target=sm_80 | tee %t.ptx | FileCheck %s --implicit-check-not=.extern \
// RUN:   --implicit-check-not='{{[^r]}}sqrt.approx'
// RUN: cat %t.ptx | %ptxas -arch=sm_80
// RUN: sed 's/__nv_[j]0f/__nv_missing/' %s | not kern-translate --to-ptx 2>&1 | FileCheck %s --check-prefix=MISSING -DNAME=__nv_missing
// RUN: sed 's/__nv_[j]0f/__nv_j0/' %s | not kern-translate --to-ptx 2>&1 | FileCheck %s --check-prefix=MISSING -DNAME=__nv_j0

// IR: kern.extern "__nv_erff"
// CHECK: .entry k$fast
// CHECK: sqrt.rn.f32
// MISSING: error: libdevice has no function '[[NAME]]' with these types
kern.kernel @k[%i: si64](%v: !kern.view<?xf32>) {
  %x = kern.load %v[%i] : !kern.view<?xf32>
  %y = kern.erf %x : f32
  %z = kern.extern "__nv_j0f"(%y) : (f32) -> f32
  %h = kern.hypot %z, %x : f32
  kern.store %h, %v[%i] : !kern.view<?xf32>
  kern.return
}
