// What records and classes refuse.
// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics=only-expected

kern.class @C
kern.kernel @k[%i]() {
  %r = kern.record @C ["a"](%i)
  // expected-error @below {{'+' is not defined for C and i64}}
  %s = kern.add %r, %i
}
kern.instance @x = @k[si64]()

// -----

kern.kernel @k[%i]() {
  // expected-error @below {{the operator '@' is not defined for i64 and i64}}
  %s = kern.operator "matmul"(%i, %i)
}
kern.instance @x = @k[si64]()

// -----

kern.class @C
kern.kernel @k[%i]() {
  %r = kern.record @C ["a"](%i)
  // expected-error @below {{cannot compare C with C by '=='}}
  %e = kern.cmp eq, %r, %r
}
kern.instance @x = @k[si64]()

// -----

kern.class @C
kern.kernel @k[%i]() {
  %r = kern.record @C ["a"](%i)
  // expected-error @below {{cannot tell whether C is the same object as C}}
  %e = kern.same %r, %r
}
kern.instance @x = @k[si64]()

// -----

kern.class @C
kern.kernel @k[%i]() {
  %r = kern.record @C ["a"](%i)
  // expected-error @below {{C has no attribute 'größe'}}
  %e = kern.get %r["größe"]
}
kern.instance @x = @k[si64]()

// -----

kern.class @C
kern.kernel @k[%i]() {
  %c = kern.literal @C
  // expected-error @below {{a kernel cannot make a new C}}
  %r = kern.apply %c()
}
kern.instance @x = @k[si64]()

// -----

kern.class @C attributes {frozen}
kern.kernel @k[%i]() {
  %r = kern.record @C ["a"](%i)
  %a = kern.literal "a"
  // expected-error @below {{the fields of C cannot be assigned}}
  %s = kern.update %r[%a] = %i
}
kern.instance @x = @k[si64]()

// -----

kern.func @get(%self) {}
kern.class @C attributes {getters = {a = @get}}
kern.kernel @k[%i]() {
  %r = kern.record @C []()
  %a = kern.literal "a"
  // expected-error @below {{the property 'a' of C can be read, but not assigned}}
  %s = kern.update %r[%a] = %i
}
kern.instance @x = @k[si64]()

// -----

kern.class @E attributes {enumeration}
kern.kernel @k[%i]() {
  // expected-error @below {{the members of E must be known at compile time}}
  %r = kern.record @E ["name"](%i)
}
kern.instance @x = @k[si64]()

// -----

kern.class @E attributes {enumeration}
kern.kernel @k[%i]() {
  %first = kern.literal "A"
  %second = kern.literal "B"
  %a = kern.record @E ["name"](%first)
  %b = kern.record @E ["name"](%second)
  %e = kern.var "e" = %a
  kern.if %i {
    kern.assign %b to %e
  }
  // expected-error @below {{'e' is E.B on one path and E.A on another}}
  %r = kern.read %e
}
kern.instance @x = @k[si64]()

// -----

kern.kernel @k[%i]() {
  %u = kern.unusable "a dict is of no use"
  %t = kern.make(%u, %i)
  %v = kern.get %t[0]
  // expected-error @below {{a dict is of no use}}
  %s = kern.add %v, %i
}
kern.instance @x = @k[si64]()

// -----

kern.kernel @k[%i]() {
  // expected-error @below {{expected a type or a class, but this is i64}}
  %e = kern.extends %i, %i
}
kern.instance @x = @k[si64]()

// -----

kern.kernel @k[%i](%v) {
  %t = kern.literal f32
  // expected-error @below {{'v' must hold f32, but it is View[u8, 2 axes]}}
  kern.refuse "'v' must hold {}, but it is {}"(%t, %v)
}
kern.instance @x = @k[si64](!kern.view<?x?xui8>)

// -----

kern.kernel @k[%i](%n, %t) {
  // expected-error @below {{'k' raises on every path: 100000.0 at ... is no u8}}
  kern.raise "{} at {} is no {}"(%n, %i, %t)
}
kern.instance @x = @k[si64](const 1.0e5, const ui8)

// -----

kern.kernel @k[%i](%n) {
  // expected-error @below {{'k' raises on every path: it is 0}}
  kern.assert %n, "it is {}"(%n)
}
kern.instance @x = @k[si64](const 0)

// -----

kern.func @f(%a, %b) attributes {positional = 1} {}
kern.kernel @k[%i]() {
  // expected-error @below {{'f' takes 1 argument without a keyword, but is given 2}}
  kern.call @f(%i, %i)
}
kern.instance @x = @k[si64]()
