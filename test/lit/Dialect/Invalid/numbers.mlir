// RUN: kern-opt %s --split-input-file --verify-diagnostics

kern.func @f(%n: i32) {
  // expected-error @below {{must be a signed or unsigned integer, or a float, but got 'i32'}}
  %r = kern.add %n, %n : i32
  kern.return
}

// -----
kern.func @f(%n: si32) {
  // expected-error @below {{must be f16, f32 or f64, but got 'si32'}}
  %r = kern.div %n, %n : si32
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{must be a signed or unsigned integer, or i1, but got 'f32'}}
  %r = kern.not %x : f32
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{holds a number, but this is "one"}}
  %r = kern.constant "one" : f32
  kern.return
}

// -----
kern.func @f(%x) {
  // expected-error @below {{must read 'to TYPE' or 'to %type' if generic}}
  %r = "kern.cast"(%x) : (!kern.auto) -> !kern.auto
}

// -----
kern.func @f(%v: !kern.view<?xf32>) {
  // expected-error @below {{cannot convert '!kern.view<?xf32>' to '!kern.view<4xf32>'}}
  %r = kern.cast %v : !kern.view<?xf32> to !kern.view<4xf32>
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{needs two numbers of one width, but has 'f32' and 'si64'}}
  %r = kern.bitcast %x : f32 to si64
  kern.return
}

// -----
kern.func @f(%x) {
  // expected-error @below {{needs 'to %type' for the type of its result}}
  %r = kern.extern "__nv_sinf"(%x)
}

// -----
kern.func @f(%b: i1) {
  // expected-error @below {{takes and gives numbers alone}}
  %r = kern.extern "__nv_sinf"(%b) : (i1) -> f32
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{expected one result}}
  %r = kern.extern "__nv_sinf"(%x) : (f32) -> ()
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{has a '$' that is not '$$' or one of $0 to $1}}
  %r = kern.asm "abs.f32 $0, $2;", "=f,f"(%x) : (f32) -> f32
  kern.return
}

// -----
kern.func @f(%x: f32) {
  // expected-error @below {{has the constraints "=r,r", but its types need "=f,f"}}
  %r = kern.asm "abs.f32 $0, $1;", "=r,r"(%x) : (f32) -> f32
  kern.return
}
