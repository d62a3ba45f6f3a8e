// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics

kern.kernel @k[%i](%v) {
  // expected-error @below {{the view has 1 axis, but is given 2 indices}}
  %r = kern.load %v[%i, %i]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>)

// -----
kern.kernel @k[%i](%v, %x) {
  // expected-error @below {{must be an integer, but it is f32}}
  %r = kern.load %v[%x]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>, f32)

// -----
kern.kernel @k[%i](%x) {
  // expected-error @below {{f32 cannot be indexed}}
  %r = kern.load %x[%i]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](f32)

// -----
kern.kernel @k[%i](%v) {
  // expected-error @below {{has no axis 1}}
  %r = kern.extent %v[1]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>)

// -----
kern.kernel @k[%i](%v, %zero) {
  // expected-error @below {{the step of a slice cannot be 0}}
  %r = kern.slice %v[: : %zero] axis 0
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>, const 0)

// -----
kern.kernel @k[%i](%v) {
  // expected-error @below {{the order must name each of the view's 2 axes once}}
  %r = kern.transpose %v order [0, 2]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?x?xf32>)

// -----
kern.kernel @k[%i](%type) {
  // expected-error @below {{the extents of a local array must be compile-time integers}}
  %r = kern.local(%i, %type)
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const f32)

// -----
kern.kernel @k[%i](%t, %two) {
  // expected-error @below {{index 2 is out of bounds for length 2}}
  %r = kern.load %t[%two]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](tuple<f32, f32>, const 2)

// -----
kern.kernel @k[%i](%t) {
  // expected-error @below {{the index must be known at compile time}}
  %r = kern.load %t[%i]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](tuple<f32, !kern.view<f32>>)

// -----
kern.kernel @k[%i](%p) {
  // expected-error @below {{P has no attribute 'z'; its fields are x}}
  %r = kern.get %p["z"]
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.struct<"P", x: f32>)

// -----
kern.kernel @k[%i](%t) {
  // expected-error @below {{cannot unpack 1 value into 2}}
  %a, %b = kern.unpack %t into 2
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](tuple<f32>)
