// The call tree has 2^40 leaves, so its size must be found without building it.
// RUN: not kern-opt %s --kern-specialize --kern-inline 2>&1 | FileCheck %s

// CHECK: error: with its calls inlined, the kernel has more than 1000000 ops
kern.func @tree(%depth, %x) {
  kern.if %depth {
    %one = kern.literal 1
    %lower = kern.sub %depth, %one
    kern.call @tree(%lower, %x)
    kern.call @tree(%lower, %x)
  }
  kern.print "{}"(%x)
}
kern.kernel @k[%i](%depth) { kern.call @tree(%depth, %i) }
kern.instance @main = @k[si64](const 40)
