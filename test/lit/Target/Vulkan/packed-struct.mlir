// Vulkan takes no access that is aligned to less than its size, so a packed field goes in pieces.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not="OpLoad %float"

// CHECK-COUNT-4: OpLoad %uchar %{{[0-9]+}} Aligned 1
// CHECK:         OpShiftLeftLogical %uint %{{[0-9]+}} %uint_24
// CHECK:         OpFNegate %float
// CHECK-COUNT-4: OpStore %{{[0-9]+}} %{{[0-9]+}} Aligned 1
!packed = !kern.struct<"Packed", tag: ui8 at 0, value: f32 at 1, size 5>

kern.kernel @negate[%i](%records) {
  %values = kern.field %records["value"]
  %x = kern.load %values[%i]
  %y = kern.neg %x
  kern.store %y, %values[%i]
  kern.return
}
kern.instance @k = @negate[si64](!kern.view<?x!packed>)
