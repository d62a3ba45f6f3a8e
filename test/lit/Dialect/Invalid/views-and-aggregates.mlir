// RUN: kern-opt %s --split-input-file --verify-diagnostics

kern.func @f(%x: f32) {
  // expected-error @below {{cannot make 'tuple<f64>' from ('f32')}}
  %t = "kern.make"(%x) : (f32) -> tuple<f64>
  kern.return
}

// -----
kern.func @f(%t: tuple<f32>) {
  // expected-error @below {{'tuple<f32>' has no item 1}}
  %x = kern.get %t[1] : tuple<f32>
  kern.return
}

// -----
kern.func @f(%t: tuple<f32>) {
  // expected-error @below {{needs an item 0 : i64 of type 'f64' in 'tuple<f32>'}}
  %x = "kern.get"(%t) <{key = 0}> : (tuple<f32>) -> f64
  kern.return
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<?x?xf32>) {
  // expected-error @below {{has 1 indices, but the view has 2 axes}}
  %x = kern.load %v[%i] : !kern.view<?x?xf32>
  kern.return
}

// -----
kern.func @f(%v: !kern.view<f32, constant>, %x: f32) {
  // expected-error @below {{cannot write to constant memory}}
  kern.store %x, %v[] : !kern.view<f32, constant>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<?xf32>) {
  // expected-error @below {{asks for axis -1, but the view has 1 axes}}
  %n = kern.extent %v[-1] : !kern.view<?xf32>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<f32>) {
  // expected-error @below {{cannot be applied to '!kern.view<f32>'}}
  %r = kern.subview %v[%i] axis 0 : !kern.view<f32> to !kern.view<f32>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<?xf32>) {
  // expected-error @below {{gives '!kern.view<?xf32, strided<[?]>>', not '!kern.view<?xf32>'}}
  %r = kern.slice %v[: : %i] axis 0 : !kern.view<?xf32> to !kern.view<?xf32>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<2x2xf32>) {
  // expected-error @below {{cannot be applied to}}
  %r = kern.transpose %v order [0, 0] : !kern.view<2x2xf32> to !kern.view<2x2xf32>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<f32>) {
  // expected-error @below {{cannot be applied to}}
  %r = kern.reinterpret %v : !kern.view<f32> to !kern.view<ui8>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%v: !kern.view<f32>) {
  // expected-error @below {{cannot be applied to}}
  %r = kern.field %v["x"] : !kern.view<f32> to !kern.view<f32>
  kern.return
}

// -----
kern.func @f(%n) {
  // expected-error @below {{must read '(%shape, %type)' if generic}}
  %a = kern.local(%n)
}

// -----
kern.kernel @k[%i: si64]() {
  // expected-error @below {{gives a dense, local view with static extents}}
  %a = kern.local : !kern.view<?xf32, local>
  kern.return
}

// -----
kern.kernel @k[%i: si64]() {
  // expected-error @below {{holds 1 to 2^20 numbers}}
  %t = kern.table dense<> : tensor<0xf32>
  kern.return
}

// -----
kern.kernel @k[%i: si64]() {
  // expected-error @below {{gives a dense, constant view of its values}}
  %t = "kern.table"() <{values = dense<1.0> : tensor<2xf32>}> : () -> !kern.view<2xf32>
  kern.return
}
