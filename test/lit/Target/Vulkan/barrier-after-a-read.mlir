// A barrier keeps a read of global memory before a write that follows it.
// RUN: kern-translate %s --to-spirv --target=vulkan | spirv-dis | FileCheck %s --check-prefix=VULKAN
// RUN: kern-translate %s --to-spirv --target=opencl+spirv | spirv-dis | FileCheck %s --check-prefix=OPENCL

// AcquireRelease (8) and WorkgroupMemory (256), with UniformMemory (64) or CrossWorkgroupMemory (512).
// VULKAN: OpControlBarrier %uint_2 %uint_2 %uint_328
// OPENCL: OpControlBarrier %uint_2 %uint_2 %uint_776
kern.kernel @rev(%x: !kern.view<64xsi32>) attributes {group_shape = array<i64: 64>} {
  %t = kern.thread_id axis 0 : si64
  %last = kern.constant 63 : si64
  %j = kern.sub %last, %t : si64
  %v = kern.load %x[%j] : !kern.view<64xsi32>
  kern.group.barrier
  kern.store %v, %x[%t] : !kern.view<64xsi32>
  kern.return
}
