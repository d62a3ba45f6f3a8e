// A counter that steps by four aligns the accesses that it indexes, so neighbours are merged.
// RUN: kern-translate %s --to-ptx --target=sm_90 | FileCheck %s

// CHECK: ld.shared.v2
kern.kernel @k(%x: !kern.view<?xf32>) attributes {group_shape = array<i64: 64>, unchecked} {
  %t = kern.thread_id axis 0 : si64
  %s = kern.shared() : !kern.view<4096xf32, shared>
  %v = kern.load %x[%t] : !kern.view<?xf32>
  kern.store %v, %s[%t] : !kern.view<4096xf32, shared>
  kern.group.barrier
  %z = arith.constant 0 : i64
  %four = arith.constant 4 : i64
  %m = arith.constant 4096 : i64
  %one = kern.constant 1 : si64
  %r = scf.for %j = %z to %m step %four iter_args(%a = %v) -> f32 : i64 {
    %j0 = kern.bitcast %j : i64 to si64
    %j1 = kern.add %j0, %one : si64
    %p = kern.load %s[%j0] : !kern.view<4096xf32, shared>
    %q = kern.load %s[%j1] : !kern.view<4096xf32, shared>
    %b = kern.add %a, %p : f32
    %c = kern.add %b, %q : f32
    scf.yield %c : f32
  }
  kern.store %r, %x[%t] : !kern.view<?xf32>
  kern.return
}
