// Vulkan counts and finds bits in 32-bit integers only.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

// CHECK-LABEL:   %wide_fast = OpFunction
// CHECK-COUNT-2: OpBitCount %uint
// CHECK-COUNT-2: OpExtInst %uint %{{[0-9]+}} FindUMsb
// CHECK:         OpISub %uint %uint_63
// CHECK-LABEL:   %narrow_fast = OpFunction
// CHECK:         OpBitCount %uint
// CHECK:         OpISub %uint %uint_7
kern.kernel @count[%i](%x) {
  %v = kern.load %x[%i]
  %ones = kern.popcount %v
  %leading = kern.clz %v
  %trailing = kern.ctz %v
  %some = kern.add %ones, %leading
  %all = kern.add %some, %trailing
  kern.store %all, %x[%i]
  kern.return
}
kern.instance @wide = @count[si64](!kern.view<?xsi64>)
kern.instance @narrow = @count[si64](!kern.view<?xui8>)
