// PoCL masks every access under a test that differs between threads, unless a part of it is the same for the row.
// RUN: kern-translate %s --to-opencl-c | FileCheck %s

// CHECK:      [[LAST:v[0-9]+]] = v{{[0-9]+}} - 1u;
// CHECK:      = v{{[0-9]+}} + [[LAST]];
// CHECK:      bool [[ROW:v[0-9]+]] = v{{[0-9]+}} < [[END:v[0-9]+]];
// CHECK-NEXT: bool [[OWN:v[0-9]+]] = v{{[0-9]+}} < [[END]];
// CHECK-NEXT: bool [[EITHER:v[0-9]+]] = [[ROW]] | [[OWN]];
// CHECK-NEXT: if ([[EITHER]]) {
kern.kernel @k[%i: si64](%x: !kern.view<?xsi64>) {
  kern.store %i, %x[%i] : !kern.view<?xsi64>
  kern.return
}
