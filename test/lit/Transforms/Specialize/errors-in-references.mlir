// A change that could not reach its variable is refused, never lost.
// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics=only-expected

kern.func @clear(%point) {
  %p = kern.var "p" = %point {reference}
  %x = kern.literal "x"
  %zero = kern.literal 0
  kern.modify %p[%x] = %zero
}
kern.kernel @k[%i](%p) {
  kern.provide "p" = %p
  %q = kern.provided "p"
  // expected-error @below {{'clear' changes its parameter 'point', but the change cannot reach}}
  kern.call @clear(%q)
}
kern.instance @x = @k[si64](!kern.struct<"P", x: f32>)

// -----

kern.kernel @k[%i](%p) {
  %x = kern.literal "x"
  // expected-error @below {{this changes a copy of P, so the change would be lost}}
  %q = kern.update %p[%x] = %i
}
kern.instance @x = @k[si64](!kern.struct<"P", x: f32>)

// -----

kern.func @reset(%captured) {
  %n = kern.var "n" = %captured
  %zero = kern.literal 0
  // expected-error @below {{cannot change a variable of a function that has returned}}
  kern.assign %zero to %n
}
kern.func @make(%start) {
  %n = kern.var "n" = %start
  %shared = kern.capture %n
  %f = kern.closure @reset(%shared)
  kern.return %f
}
kern.kernel @k[%i]() {
  %f = kern.call @make(%i)
  %r = kern.apply %f()
}
kern.instance @x = @k[si64]()

// -----

kern.kernel @k[%i]() {
  %v = kern.var "v"
  // expected-error @below {{'v' has not been assigned yet}}
  kern.modify %v[%i] = %i
}
kern.instance @x = @k[si64]()

// -----

kern.kernel @k[%i]() {
  // expected-error @below {{nothing is provided as 'p' here}}
  %q = kern.provided "p"
}
kern.instance @x = @k[si64]()

// -----

kern.kernel @k[%i]() {
  kern.provide "p" = %i
  // expected-error @below {{the kernel provides 'p' twice}}
  kern.provide "p" = %i
}
kern.instance @x = @k[si64]()
