// RUN: kern-opt %s --split-input-file --verify-diagnostics

kern.func @f() {
  // expected-error @below {{there is no kern.func @missing}}
  kern.call @missing()
}

// -----
kern.func @f() {
  // expected-error @below {{has one result at most in a generic function}}
  %a, %b = kern.call @f() : () -> (!kern.auto, !kern.auto)
}

// -----
kern.func @g() {}
kern.func @f() -> () {
  // expected-error @below {{a concrete function cannot call the generic function @g}}
  kern.call @g()
  kern.return
}

// -----
// expected-note @below {{declared here}}
kern.func @f(%x: f32) {
  // expected-error @below {{@f is '(f32) -> ()', but is called as '() -> ()'}}
  kern.call @f()
  kern.return
}

// -----
// expected-error @below {{there is no generic kern.kernel @missing}}
kern.instance @main = @missing[si64]()

// -----
// expected-error @below {{an index is si64, not 'i32'}}
kern.instance @main = @k[i32]()

// -----
kern.kernel @k[%i](%n) {}
// expected-error @below {{a kernel cannot take i32; integers are si8 to si64 or ui8 to ui64}}
kern.instance @main = @k[si64](i32)

// -----
kern.kernel @k[%i, %j]() {}
// expected-error @below {{the index space of 'k' has 2 axes, not 1}}
kern.instance @main = @k[si64]()

// -----
kern.kernel @k[%i](%a, %b) {}
// expected-error @below {{'k' takes 2 arguments ("a", "b"), but 1 are given}}
kern.instance @main = @k[si64](f32)

// -----
kern.kernel @k[%i]() {}
kern.program @p(%n: si64) {
  // expected-error @below {{@k is not a concrete kernel or an instance}}
  kern.launch @k[%n]()
  kern.return
}

// -----
kern.kernel @k[%i: si64]() { kern.return }
kern.program @p(%n: si64) {
  // expected-error @below {{@k has 1 axes, but is launched with 2}}
  kern.launch @k[%n, %n]()
  kern.return
}

// -----
kern.kernel @k[%i: si64](%x: f32) { kern.return }
kern.program @p(%n: si64) {
  // expected-error @below {{@k takes ('f32'), but is launched with ('si64')}}
  kern.launch @k[%n](%n) : si64
  kern.return
}

// -----
// expected-error @below {{replaces a function or a numeric op, but "kern.load" is neither}}
kern.remap "kern.load" to @f

// -----
// expected-error @below {{unknown kind of target "gpu"}}
kern.remap "kern.sin" to @f on "gpu"

// -----
// expected-error @below {{unknown architecture "ampere"}}
kern.remap "kern.sin" to @f since "ampere"

// -----
// expected-error @below {{there is no kern.func @missing}}
kern.remap "kern.sin" to @missing
