// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics

kern.kernel @k[%i]() {
  // expected-error @below {{cannot loop over i64; a loop takes a range, a view or a tuple}}
  kern.for %j in %i {}
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i]() {
  %range = kern.range %i
  // expected-error @below {{cannot unroll a loop whose length is not known at compile time}}
  kern.for unroll %j in %range {}
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i](%zero) {
  // expected-error @below {{the step of a range cannot be 0}}
  %range = kern.range %i, %i, %zero
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const 0)

// -----
kern.kernel @k[%i](%v) {
  // expected-error @below {{is neither true nor false}}
  kern.if %v {}
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>)

// -----
kern.kernel @k[%i](%v) {
  %x = kern.var "x" = %i
  kern.if %i { kern.assign %v to %x }
  // expected-error @below {{on one path}}
  %r = kern.read %x
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](!kern.view<?xf32>)

// -----
kern.kernel @k[%i]() {
  // expected-error @below {{i64 cannot be called}}
  %r = kern.apply %i()
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i](%f) {
  // expected-error @below {{there is no function 'missing'}}
  %r = kern.apply %f()
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const @missing)

// -----
kern.kernel @k[%i]() {
  // expected-error @below {{'k' raises on every path: no way}}
  kern.raise "no way"
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i]() {
  // expected-error @below {{a front end's own words}}
  %r = kern.unsupported "a front end's own words"
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64]()

// -----
// expected-error @below {{cannot stand in a module}}
func.func private @f()
