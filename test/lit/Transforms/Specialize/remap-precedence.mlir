// The rule with the most filters wins, then the newest architecture, then the last written.
// RUN: kern-opt %s --kern-set-target=host --kern-specialize --kern-inline | FileCheck %s -DEXACT=last -DFAST=last
// RUN: kern-opt %s --kern-set-target=sm_70 --kern-specialize --kern-inline | FileCheck %s -DEXACT=cuda -DFAST=fast
// RUN: kern-opt %s --kern-set-target=sm_75 --kern-specialize --kern-inline | FileCheck %s -DEXACT=turing -DFAST=fast
// RUN: kern-opt %s --kern-set-target=sm_90 --kern-specialize --kern-inline | FileCheck %s -DEXACT=ampere -DFAST=fast

kern.func @f(%x) { kern.print "original" }
kern.func @first(%x) { kern.print "first" }
kern.func @last(%x) { kern.print "last" }
kern.func @cuda(%x) { kern.print "cuda" }
kern.func @turing(%x) { kern.print "turing" }
kern.func @ampere(%x) { kern.print "ampere" }
kern.func @fast(%x) { kern.print "fast" }

kern.remap @f(f32) to @fast on "cuda" needs ["fast_math"]
kern.remap @f(f32) to @ampere since "sm_80"
kern.remap @f(f32) to @turing since "sm_75"
kern.remap @f(f32) to @cuda on "cuda"
kern.remap @f(f32) to @first
kern.remap @f(f32) to @last

kern.kernel @k[%i](%x) { kern.call @f(%x) }

// CHECK-LABEL: @exact
// CHECK-NEXT: kern.print "[[EXACT]]"
kern.instance @exact = @k[si64](f32)
// CHECK-LABEL: @with_fast_math
// CHECK-NEXT: kern.print "[[FAST]]"
kern.instance @with_fast_math = @k[si64](f32) attributes {fast_math}
// CHECK-LABEL: @other_type
// CHECK-NEXT: kern.print "original"
kern.instance @other_type = @k[si64](f16)
