// RUN: kern-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{wholly generic or wholly concrete, but the parameter "x" has none}}
kern.func @f(%x, %y: f32) { kern.return }

// -----
// expected-error @below {{wholly generic or wholly concrete, but the parameter "x" has a type}}
kern.kernel @k[%i](%x: f32) {}

// -----
// expected-error @below {{cannot have 'i32' as the type of "n"; integers are si8 to si64}}
kern.kernel @k[%i: si64](%n: i32) { kern.return }

// -----
// expected-error @below {{an index is si64}}
kern.kernel @k[%i: index]() { kern.return }

// -----
// expected-error @below {{takes views of global memory alone}}
kern.kernel @k[%i: si64](%v: !kern.view<4xf32, local>) { kern.return }

// -----
// expected-error @below {{whose maximum value is 3}}
kern.kernel @k[%a, %b, %c, %d]() {}

// -----
// expected-error @below {{attribute 'group_size' failed to satisfy constraint}}
kern.kernel @k[%i]() attributes {group_size = 0} {}

// -----
// expected-error @below {{needs a name for each parameter}}
kern.func @f(%x) attributes {names = []} {}

// -----
// expected-error @below {{has a default for "y", which must be a parameter}}
kern.func @f(%x) attributes {defaults = {y = @f}} {}

// -----
// expected-error @below {{is concrete, so it must end with kern.return}}
kern.func @f(%x: f32) {}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{gives ('f32'), but () is declared}}
  kern.return %x : f32
}

// -----
kern.kernel @k[%i]() {
  // expected-error @below {{a kernel returns no value; store it in a view instead}}
  kern.return %i
}

// -----
kern.func @f() {
  // expected-error @below {{a generic function has no typed constants; cast a kern.literal instead}}
  %c = kern.constant 1.0 : f32
}

// -----
kern.func @f() {
  // expected-error @below {{has types, but stands in a generic function}}
  %c = arith.constant 1 : i32
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{is generic, but stands in a concrete function}}
  %c = kern.literal 1
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{is not supported; kern takes its own ops, arith, math, scf.if, scf.for and scf.while}}
  scf.execute_region { scf.yield }
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{uses the type 'vector<4xf32>', which kern does not have}}
  %c = arith.constant dense<1.0> : vector<4xf32>
  kern.return
}

// -----
kern.func @f() {
  // expected-error @below {{cannot stand inside a function}}
  kern.remap @f to @f
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<f32>) {
  // expected-error @below {{stands in a kern.program alone}}
  %a = kern.address %v : !kern.view<f32>
  kern.return
}

// -----
// expected-error @below {{unknown target "sm_9"; the targets are host,}}
module attributes {kern.target = "sm_9"} {}

// -----
// expected-error @below {{the dialect has no attribute "kern.taget"}}
module attributes {kern.taget = "host"} {}
