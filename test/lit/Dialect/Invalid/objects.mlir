// Ill-formed classes, records, references and hidden arguments.
// RUN: kern-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has @absent for "m", which is no kern.func}}
kern.class @C attributes {methods = {m = @absent}}

// -----

// expected-error @below {{has two fields named "a"}}
kern.class @C attributes {fields = ["a", "a"]}

// -----

// expected-error @below {{cannot be both a tuple and an enumeration}}
kern.class @C attributes {tuple, enumeration}

// -----

// expected-error @below {{has no option "frozn"}}
kern.class @C attributes {frozn}

// -----

kern.func @f(%x) {
  // expected-error @below {{there is no kern.class @C}}
  %r = kern.record @C ["a"](%x)
}

// -----

kern.class @C
kern.func @f(%x) {
  // expected-error @below {{has 2 fields, but 1 values}}
  %r = kern.record @C ["a", "b"](%x)
}

// -----

kern.func @f(%x) {
  %y = kern.neg %x
  // expected-error @below {{is a reference, so it must start as a parameter}}
  %v = kern.var "v" = %y {reference}
}

// -----

kern.func @f(%x) {
  // expected-error @below {{needs the result of a kern.var}}
  kern.modify %x[%x] = %x
}

// -----

kern.func @f(%x) {
  %v = kern.var "v"
  // expected-error @below {{needs a key}}
  kern.modify %v[] = %x
}

// -----

kern.func @f(%x) {
  %v = kern.var "v"
  // expected-error @below {{serves kern.closure alone}}
  %c = kern.capture %v
  kern.return %c
}

// -----

kern.func @f(%x) {
  // expected-error @below {{must stand directly in the body of a kernel or program}}
  kern.provide "x" = %x
}

// -----

kern.func @f(%x) {
  // expected-error @below {{spreads argument 1}}
  %r = kern.apply %x(%x) {spread = array<i64: 1>}
}

// -----

kern.func @f(%x) {
  // expected-error @below {{has 2 '{}' in its text, but 1 values}}
  kern.raise "{} and {}"(%x)
}

// -----

kern.func @f(%x) {
  // expected-error @below {{has a stray brace}}
  kern.refuse "{"
}

// -----

// expected-error @below {{must be the position of a generic parameter}}
kern.func @f(%x) attributes {variadic = 1} {}

// -----

// expected-error @below {{has fewer parameters}}
kern.func @f(%x) attributes {positional = 2} {}
