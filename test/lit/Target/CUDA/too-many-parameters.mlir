// The parameters of a kernel have 4 KiB. The compiler must say so, rather than leave it to the driver.
// RUN: not kern-translate %s --to-ptx 2>&1 | FileCheck %s

// CHECK: :[[@LINE+1]]:1: error: {{.*}}{{parameter|argument}}
kern.kernel @k[%i](%weights, %out) {
  %x = kern.load %weights[%i]
  kern.store %x, %out[%i]
}
kern.instance @main = @k[si64](!kern.array<600xf64>, !kern.view<?xf64>)
