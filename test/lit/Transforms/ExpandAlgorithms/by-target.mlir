// What a target has no instruction for becomes library code.
// RUN: kern-opt %s --kern-set-target=sm_75 --kern-specialize --kern-expand-algorithms | FileCheck %s --check-prefix=OLD
// RUN: kern-opt %s --kern-set-target=sm_80 --kern-specialize --kern-expand-algorithms | FileCheck %s --check-prefix=NEW

// OLD-COUNT-5: kern.warp.shuffle_xor
// OLD:         kern.group.barrier
// OLD:         kern.atomic unchecked compare_exchange
// NEW-NOT:     kern.warp.shuffle_xor
// NEW:         kern.warp.reduce %{{.*}} by add : si32
// NEW:         kern.group.barrier
kern.kernel @k(%x: !kern.view<f32>, %v: si32) attributes {group_shape = array<i64: 64>} {
  %sum = kern.group.reduce %v by add : si32
  %real = kern.cast %sum : si32 to f32
  %old = kern.atomic max %x[], %real : !kern.view<f32>
  kern.return
}
