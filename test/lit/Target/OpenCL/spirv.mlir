// SPIR-V for OpenCL: buffers, then words, then shared memory; and a table that is not copied for each thread.
// RUN: kern-translate %s --to-spirv --target=opencl -o %t.spv && spirv-val --target-env opencl1.2 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

// CHECK:      OpMemoryModel Physical64 OpenCL
// CHECK:      OpEntryPoint Kernel %[[FAST:[^ ]+]] "kpick_Sfast"
// CHECK:      OpExecutionMode %[[FAST]] ContractionOff
// CHECK-NEXT: OpExecutionMode %[[FAST]] LocalSize 4 1 1
// CHECK:      %[[TABLE:.+]] = OpConstantComposite %{{.+}} %ulong_8589934593 %ulong_17179869187
// CHECK-NEXT: OpVariable %{{.+}} UniformConstant %[[TABLE]]
// CHECK:      OpTypeFunction %void %_ptr_CrossWorkgroup_uchar {{.*}}%ulong %_ptr_Workgroup_ulong{{$}}
kern.kernel @pick(%x: !kern.view<?xsi32>) attributes {group_shape = array<i64: 4>} {
  %t = kern.thread_id : si64
  %table = kern.table dense<[1, 2, 3, 4]> : tensor<4xsi32>
  %v = kern.load %table[%t] : !kern.view<4xsi32, constant>
  kern.store %v, %x[%t] : !kern.view<?xsi32>
  kern.return
}
