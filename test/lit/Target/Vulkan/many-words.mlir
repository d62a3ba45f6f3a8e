// A device may have only 128 bytes of push constants. A kernel with more words is given their address.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not="Offset 128"

// CHECK-LABEL: %k_general = OpFunction
// CHECK:       %[[MEMBER:[0-9]+]] = OpAccessChain %_ptr_PushConstant_ulong %k_general_words %uint_0
// CHECK-NEXT:  %[[WORDS:[0-9]+]] = OpLoad %ulong %[[MEMBER]]
// CHECK-NOT:   PushConstant
// CHECK:       OpIAdd %ulong %[[WORDS]] %ulong_128
// CHECK-NOT:   PushConstant
// CHECK:       OpFunctionEnd
!cube = !kern.view<?x?x?xf32>

kern.kernel @k[%i: si64, %j: si64, %l: si64](%x: !cube, %y: !cube) {
  %v = kern.load %x[%i, %j, %l] : !cube
  kern.store %v, %y[%l, %j, %i] : !cube
  kern.return
}
