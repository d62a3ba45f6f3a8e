// A stage that is run too early names the one that is missing.
// RUN: not kern-opt %s --kern-remap-intrinsics 2>&1 | FileCheck %s -DFIRST=--kern-specialize
// RUN: not kern-opt %s --kern-inline 2>&1 | FileCheck %s -DFIRST=--kern-specialize
// RUN: not kern-opt %s --kern-insert-checks 2>&1 | FileCheck %s -DFIRST=--kern-specialize
// RUN: not kern-opt %s --convert-kern-to-gpu 2>&1 | FileCheck %s -DFIRST=--kern-insert-checks
// RUN: not kern-opt %s --kern-specialize --kern-inline --convert-kern-to-gpu 2>&1 | FileCheck %s -DFIRST=--kern-insert-checks
// RUN: not kern-opt %s --kern-specialize --kern-insert-checks --convert-kern-to-gpu 2>&1 | FileCheck %s -DFIRST=--kern-inline
// RUN: not kern-opt %s --kern-specialize --kern-inline --kern-insert-checks --convert-kern-to-gpu 2>&1 \
// RUN:   | FileCheck %s -DFIRST=--kern-remap-intrinsics
// RUN: not kern-opt %s --kern-map-index-space 2>&1 | FileCheck %s -DFIRST=--kern-set-target
// RUN: not kern-opt %s --kern-set-target=host --kern-lower-to-target 2>&1 | FileCheck %s -DFIRST=--convert-kern-to-gpu
// DEFINE: %{low} = --kern-specialize --kern-remap-intrinsics --kern-inline --kern-insert-checks --convert-kern-to-gpu
// RUN: not kern-opt %s --kern-set-target=host %{low} --kern-lower-to-target 2>&1 | FileCheck %s -DFIRST=--kern-map-index-space
// RUN: not kern-opt %s --kern-set-target=sm_80 %{low} --kern-lower-to-target 2>&1 | FileCheck %s -DFIRST=--kern-map-index-space

// CHECK: error: {{.*}}[[FIRST]]
kern.func @f(%x, %v, %i) {
  %y = kern.exp %x
  kern.store %y, %v[%i]
}
kern.kernel @k[%i](%x, %v) { kern.call @f(%x, %v, %i) }
kern.instance @main = @k[si64](f32, !kern.view<?xf32>)
