// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics

kern.func @f(%x) {}
kern.kernel @k[%i]() {
  // expected-error @below {{'f' takes 1 argument, but is given 2}}
  kern.call @f(%i, %i)
}
// expected-note @below {{in 'k'}}
kern.instance @main = @k[si64]()

// -----
kern.func @f(%x) {}
kern.kernel @k[%i]() {
  // expected-error @below {{'f' is missing the argument 'x'}}
  kern.call @f()
}
// expected-note @below {{in 'k'}}
kern.instance @main = @k[si64]()

// -----
kern.func @f(%x: f32) { kern.return }
kern.kernel @k[%i]() {
  // expected-error @below {{'f' takes f32 for 'x', but is given i64}}
  kern.call @f(%i)
}
// expected-note @below {{in 'k'}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i](%type) {
  // expected-error @below {{'S' has no parameter 'y'}}
  %r = kern.apply %type(%i) keywords ["y"]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const !kern.struct<"S", x: f32>)

// -----
kern.kernel @k[%i](%type) {
  // expected-error @below {{'S' is given 'x' twice}}
  %r = kern.apply %type(%i, %i) keywords ["x"]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const !kern.struct<"S", x: f32>)
