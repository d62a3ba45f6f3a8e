// RUN: kern-opt %s --split-input-file --verify-diagnostics

kern.program @p(%x: !kern.view<?xf32>) {
  // expected-error @below {{needs one operator}}
  kern.scan inclusive %x into %x : !kern.view<?xf32>, !kern.view<?xf32>
  kern.return
}

// -----
kern.program @p(%x: !kern.view<?xf32>) {
  // expected-error @below {{needs its identity}}
  kern.scan exclusive %x into %x : !kern.view<?xf32>, !kern.view<?xf32> combine(%l: f32, %r: f32) {
    kern.yield %r : f32
  }
  kern.return
}

// -----
kern.program @p(%x: !kern.view<?xf32>, %total: !kern.view<f64>) {
  // expected-error @below {{needs 'map' to take}}
  kern.reduce %x into %total : !kern.view<?xf32>, !kern.view<f64> by add map(%v: f32) {
    kern.yield %v : f32
  }
  kern.return
}

// -----
kern.program @p(%x: !kern.view<?x?xf32>) {
  // expected-error @below {{needs one axis in its keys}}
  kern.sort %x into %x : !kern.view<?x?xf32>, !kern.view<?x?xf32>
  kern.return
}

// -----
kern.program @p(%x: !kern.view<?xf32>, %counts: !kern.view<?xsi64>) {
  // expected-error @below {{give it a 'bin'}}
  kern.histogram %x into %counts : !kern.view<?xf32>, !kern.view<?xsi64>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%x: !kern.view<?xf32>) {
  // expected-error @below {{program}}
  kern.sort %x into %x : !kern.view<?xf32>, !kern.view<?xf32>
  kern.return
}
