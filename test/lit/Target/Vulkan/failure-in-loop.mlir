// A failed check returns from within loops. That is invalid if a loop's body is its continue construct.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

// CHECK:         OpLoopMerge %{{[0-9]+}} %[[CONTINUE:[0-9]+]] None
// CHECK:         %[[BEFORE:[0-9]+]] = OpAtomicExchange %uint %{{[0-9]+}} %uint_1 %uint_0 %uint_1
// CHECK-NEXT:    %[[FIRST:[0-9]+]] = OpIEqual %bool %[[BEFORE]] %uint_0
// CHECK:         OpBranchConditional %[[FIRST]]
// CHECK-COUNT-3: OpStore %{{[0-9]+}} %{{.+}} Aligned 8
// CHECK:         OpReturn
// CHECK:         %[[CONTINUE]] = OpLabel
// CHECK-NEXT:    OpBranch
kern.kernel @chase[%i](%next) {
  %zero = kern.literal 0
  %at = kern.var "at" = %i
  kern.while {
    %here = kern.read %at
    %link = kern.load %next[%here]
    %more = kern.cmp ne, %link, %zero
    kern.condition %more
  } do {
    %here = kern.read %at
    %link = kern.load %next[%here]
    %cycle = kern.cmp eq, %link, %i
    kern.if %cycle {
      kern.raise "the list has a cycle"
    }
    kern.assign %link to %at
  }
  kern.return
}
kern.instance @k = @chase[si64](!kern.view<?xsi64>)
