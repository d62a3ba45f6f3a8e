// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics

kern.func @f(%n) {
  kern.if %n {
    // expected-error @below {{'f' calls itself at run time; kernels have no stack}}
    kern.call @f(%n)
  }
}
kern.kernel @k[%i]() {
  // expected-note @below {{in 'f'}}
  kern.call @f(%i)
}
// expected-note @below {{in 'k'}}
kern.instance @main = @k[si64]()

// -----
kern.func @f(%n: si64) {
  // expected-error @below {{'f' calls itself at run time}}
  kern.call @f(%n) : (si64) -> ()
  kern.return
}
kern.kernel @k[%i: si64]() {
  // expected-note @below {{in 'f'}}
  kern.call @f(%i) : (si64) -> ()
  kern.return
}
