// RUN: kern-opt %s --split-input-file --kern-set-target=sm_90 --kern-expand-algorithms --verify-diagnostics

kern.kernel @k[%i: si64]() {
  // expected-error @below {{needs a kernel with explicit groups}}
  kern.group.barrier
  kern.return
}

// -----
kern.kernel @k() attributes {group_shape = array<i64: 2, 2>} {
  // expected-error @below {{the launch has 2 axes, so name one}}
  %t = kern.thread_id : si64
  kern.print "{}"(%t) : si64
  kern.return
}

// -----
// expected-error @below {{a group of 2048 threads is too large; sm_90 allows 1024}}
kern.kernel @k() attributes {group_shape = array<i64: 64, 32>} {
  kern.return
}
