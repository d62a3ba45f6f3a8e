// RUN: kern-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has types but no indices in brackets, so it needs a group_shape}}
kern.kernel @k(%n: si64) {
  kern.return
}

// -----
// expected-error @below {{a group has 1 to 3 axes}}
kern.kernel @k(%n: si64) attributes {group_shape = array<i64: 4, 0>} {
  kern.return
}

// -----
// expected-error @below {{takes group_size if it has indices in brackets}}
kern.kernel @k[%i]() attributes {group_shape = array<i64: 4>} {
}

// -----
kern.kernel @k() {
}
// expected-error @below {{needs a group shape with 2 axes}}
kern.instance @i = @k[si64, si64]() attributes {group_shape = array<i64: 4>}

// -----
kern.func @f(%n: si64) {
  // expected-error @below {{takes one extent for each '?'}}
  %a = kern.shared(%n) : !kern.view<?x?xf32, shared>
  kern.return
}

// -----
kern.func @f(%v: f32) {
  // expected-error @below {{cannot combine 'f32' by xor}}
  %r = kern.warp.reduce %v by xor : f32
  kern.return
}

// -----
kern.func @f(%v: f32) {
  // expected-error @below {{needs @f to be a concrete function from}}
  %r = kern.group.scan %v by @f() : f32
  kern.return
}

// -----
kern.func @f(%a: !kern.view<f64, align 4>, %v: f64) {
  // expected-error @below {{multiples of their size}}
  %r = kern.atomic add %a[], %v : !kern.view<f64, align 4>
  kern.return
}

// -----
kern.func @f(%a: !kern.view<f32>, %v: f32) {
  // expected-error @below {{compare_exchange takes 2 values}}
  %r = kern.atomic compare_exchange %a[], %v : !kern.view<f32>
  kern.return
}

// -----
kern.func @f(%a: !kern.view<?xf32, strided<[2]>>, %i: si64) {
  // expected-error @below {{cannot give}}
  %w = kern.window %a[%i] : !kern.view<?xf32, strided<[2]>> to !kern.view<4xf32>
  kern.return
}

// -----
kern.func @f(%a: !kern.view<4xf32>, %b: !kern.view<2xf32, shared>) {
  // expected-error @below {{with one element type and one length}}
  kern.copy_async %a, %b : !kern.view<4xf32> to !kern.view<2xf32, shared>
  kern.return
}
