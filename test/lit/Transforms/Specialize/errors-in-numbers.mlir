// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics

kern.kernel @k[%i](%x, %big) {
  // expected-error @below {{the integer 256 does not fit in u8; use a wider type}}
  %r = kern.add %x, %big
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](ui8, const 256)

// -----
kern.kernel @k[%i](%v) {
  // expected-error @below {{takes numbers, but an operand is}}
  %r = kern.add %v, %i
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>)

// -----
kern.kernel @k[%i](%x) {
  // expected-error @below {{takes integers, but an operand is f32}}
  %r = kern.shl %x, %i
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](f32)

// -----
kern.kernel @k[%i]() {
  // expected-error @below {{a bitcast needs two numbers of one width}}
  %r = kern.bitcast %i to f32
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i](%text) {
  // expected-error @below {{cannot compare}}
  %r = kern.cmp lt, %i, %text
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const "a")

// -----
kern.kernel @k[%i]() {
  // expected-error @below {{expected a type, but this is i64}}
  %r = kern.cast %i to %i
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i](%v) {
  // expected-error @below {{cannot convert}}
  %r = kern.cast %v to f32
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>)

// -----
kern.kernel @k[%i](%n) {
  // expected-error @below {{a compile-time integer has at most 255 bits}}
  %r = kern.pow %n, %n
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const 1000)
