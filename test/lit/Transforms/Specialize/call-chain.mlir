// An error names each call that led to it, with the types of its arguments.
// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics

kern.func @inner(%x) {
  // expected-error @below {{takes integers, but an operand is f32}}
  %r = kern.popcount %x
}
kern.func @outer(%x, %n) {
  // expected-note @below {{in 'inner', specialized here for (f32)}}
  kern.call @inner(%x)
}
kern.kernel @k[%i](%x) {
  // expected-note @below {{in 'outer', specialized here for (f32, i64)}}
  kern.call @outer(%x, %i)
}
kern.instance @fine = @k[si64](ui8)
// expected-note @below {{in 'k', specialized here for (f32)}}
kern.instance @faulty = @k[si64](f32)
