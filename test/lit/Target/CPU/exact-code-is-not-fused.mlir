// RUN: kern-translate %S/../../../../docs/examples/saxpy.mlir --to-assembly --target=x86-64-v3 \
// RUN:   | FileCheck %s --check-prefix=EXACT --implicit-check-not=vfmadd
// RUN: kern-translate %S/../../../../docs/examples/saxpy.mlir --to-assembly --target=x86-64-v3 --fast-math \
// RUN:   | FileCheck %s --check-prefix=FAST

// EXACT: vmulps
// EXACT: vaddps
// FAST: vfmadd{{[0-9]+}}ps
