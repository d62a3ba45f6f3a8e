// The atomics of OpenCL C 1.2 are relaxed, and its fences hold only within a group.
// RUN: kern-translate %s --to-opencl-c | tee %t.cl | FileCheck %s
// RUN: %clang_cl %t.cl | FileCheck %s --check-prefix=OLD
// RUN: %clang_cl -cl-std=CL2.0 %t.cl | FileCheck %s --check-prefix=NEW
// RUN: %clang_cl -cl-std=CL3.0 %t.cl | FileCheck %s --check-prefix=NEW
// RUN: %clang_cl --target=nvptx64-nvidia-nvcl -Xclang -cl-ext=+all -D__NV_CL_C_VERSION %t.cl \
// RUN:   | FileCheck %s --check-prefix=NVIDIA

// OLD:    call {{.*}}mem_fence
// NEW:    call {{.*}}atomic_work_item_fence
// NVIDIA: asm sideeffect "membar.gl;", "~{memory}"

// CHECK:       cl_khr_int64_extended_atomics : enable
// CHECK-LABEL: __kernel void kpublishes
// CHECK:       *(volatile __global any_uint *)
// CHECK:       fence_device();
// CHECK-NEXT:  atom_min((volatile __global ulong *)
// CHECK:       atomic_max((volatile __global int *)
// CHECK-NEXT:  fence_device();
kern.kernel @publishes[%i: si64](%x: !kern.view<2xsi32>, %flag: !kern.view<1xui64>, %a: si32, %b: ui64) {
  %zero = kern.constant 0 : si64
  %one = kern.constant 1 : si64
  kern.store %a, %x[%zero] : !kern.view<2xsi32>
  %0 = kern.atomic min %flag[%zero], %b order release : !kern.view<1xui64>
  %1 = kern.atomic max %x[%one], %a order acquire : !kern.view<2xsi32>
  kern.return
}

// A barrier orders global memory for its group, with no need for volatile.
// CHECK:      __attribute__((reqd_work_group_size(6, 1, 1)))
// CHECK-NEXT: __kernel void kmeets
// CHECK:      __local uint4 *shared) {
// CHECK:      *(__global any_uint *)
// CHECK:      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
// CHECK:      = *(__global any_uint *)
// CHECK:      mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
// CHECK-NEXT: atomic_xchg((volatile __local uint *)
kern.kernel @meets(%x: !kern.view<3xsi32>, %a: si32) attributes {group_shape = array<i64: 2, 3>} {
  %zero = kern.constant 0 : si64
  %column = kern.thread_id axis 1 : si64
  %cell = kern.shared() : !kern.view<1xsi32, shared>
  kern.store %a, %x[%column] : !kern.view<3xsi32>
  kern.group.barrier
  %first = kern.load %x[%zero] : !kern.view<3xsi32>
  %0 = kern.atomic store %cell[%zero], %first order release scope group : !kern.view<1xsi32, shared>
  kern.return
}
