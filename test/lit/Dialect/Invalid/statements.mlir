// RUN: kern-opt %s --split-input-file --verify-diagnostics

kern.func @f() {
  // expected-error @below {{cannot hold 1 : i32}}
  %c = "kern.literal"() <{value = 1 : i32}> : () -> !kern.auto
}

// -----

kern.func @f() {
  // expected-error @below {{cannot hold 0xFFF0000000004000 : f64}}
  %c = "kern.literal"() <{value = 0xFFF0000000004000 : f64}> : () -> !kern.auto
}

// -----
kern.func @f() {
  // expected-error @below {{an integer literal has at most 255 bits}}
  %c = kern.literal 0x8000000000000000000000000000000000000000000000000000000000000000
}

// -----
kern.func @f() {
  %v = kern.var "v"
  // expected-error @below {{the variable "v" is used as a value; read it with kern.read}}
  kern.return %v
}

// -----
kern.func @f(%x) {
  // expected-error @below {{needs the result of a kern.var}}
  %v = kern.read %x
}

// -----
kern.func @f(%x) {
  // expected-error @below {{needs the result of a kern.var}}
  kern.assign %x to %x
}

// -----
kern.func @f(%x) {
  // expected-error @below {{has more keywords than arguments}}
  %r = kern.apply %x() keywords ["k"]
}

// -----
kern.func @f(%x) {
  // expected-error @below {{takes 1 to 3 operands, but has 4}}
  %r = kern.range %x, %x, %x, %x
}

// -----
kern.func @f() {
  // expected-error @below {{needs a kern.condition at the end of its first region}}
  kern.while {} do {}
}

// -----
kern.func @f(%x) {
  // expected-error @below {{has a kern.condition in its body}}
  kern.while { kern.condition %x } do { kern.condition %x }
}

// -----
kern.func @f(%x) {
  // expected-error @below {{needs a body with one generic argument}}
  "kern.for"(%x) ({ kern.break }) : (!kern.auto) -> ()
}

// -----
kern.func @f() {
  // expected-error @below {{stands outside the body of a loop}}
  kern.break
}

// -----
kern.func @f(%x) {
  kern.while {
    // expected-error @below {{stands outside the body of a loop}}
    kern.if %x { kern.continue }
    kern.condition %x
  } do {}
  // The condition is no part of the body.
}

// -----
kern.func @f() {
  // expected-error @below {{has a stray brace in its text}}
  kern.print "{0}"
}

// -----
kern.func @f(%x) {
  // expected-error @below {{in its text, but 1 values}}
  kern.print "{} {}"(%x)
}

// -----
kern.func @f(%v: !kern.view<f32>) {
  // expected-error @below {{can show numbers alone, not '!kern.view<f32>'}}
  kern.print "{}"(%v) : !kern.view<f32>
  kern.return
}

// -----
kern.func @f(%b: i1) {
  // expected-error @below {{can quote 3 numbers at most}}
  kern.assert %b, "{} {} {} {}"(%b, %b, %b, %b) : i1, i1, i1, i1, i1
  kern.return
}
