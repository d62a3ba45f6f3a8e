// A kernel with one index serves any number of axes.
// RUN: kern-opt %s --kern-specialize | FileCheck %s

kern.kernel @copy[%i](%from, %to) {
  %x = kern.load %from[%i]
  kern.store %x, %to[%i]
}

// CHECK: kern.kernel @main[%i0: si64, %i1: si64]
// CHECK: kern.load %from[%i0, %i1]
kern.instance @main = @copy[si64, si64](!kern.view<?x?xf32>, !kern.view<?x?xf32>)
