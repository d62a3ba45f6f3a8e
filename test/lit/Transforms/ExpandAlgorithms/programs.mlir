// An algorithm becomes scratch and launches. Only a target with forward progress gets groups that wait for each other.
// RUN: kern-opt %s --kern-set-target=sm_90 --kern-specialize --kern-expand-algorithms \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ONE --implicit-check-not=kern.scan
// RUN: kern-opt %s --kern-set-target=vulkan --kern-specialize --kern-expand-algorithms \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MANY --implicit-check-not=kern.scan --implicit-check-not=kern.atomic
// RUN: kern-translate %s --to-ptx --target=sm_90 | %ptxas -arch=sm_90
// RUN: not kern-run %s --device cpu --program prefixes 'f32[3]' 'f32[4]' 2>&1 | FileCheck %s --check-prefix=LENGTHS

// CHECK:        kern.program @prefixes
// CHECK:        kern.scratch
// ONE:          kern.launch
// MANY-COUNT-2: kern.launch
// LENGTHS:      programs.mlir:[[#@LINE+2]]{{.*}}3{{.*}}4
kern.program @prefixes(%x: !kern.view<?xf32>, %y: !kern.view<?xf32>) {
  kern.scan inclusive %x into %y : !kern.view<?xf32>, !kern.view<?xf32> by add
  kern.return
}
