// What kern cannot import is refused where it stands.
// RUN: kern-opt %s --split-input-file --verify-diagnostics --kern-import-upstream -o /dev/null

func.func @wide(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{gives the host a value from memory}}
  %v = memref.load %x[%c0] : memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c0, %gy = %c0, %gz = %c0) threads(%tx, %ty, %tz) in (%sx = %c0, %sy = %c0, %sz = %c0) {
    memref.store %v, %x[%bx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// -----

func.func @threads(%n: index) {
  // expected-error @+1 {{needs a possible number of threads that is constant}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.printf "here\n"
    gpu.terminator
  }
  return
}

// -----

// expected-error @+1 {{a program returns nothing}}
func.func @gives(%n: index) -> index {
  return %n : index
}

// -----

// expected-error @+1 {{a function cannot call itself}}
func.func @again() {
  func.call @again() : () -> ()
  return
}

// -----

// expected-error @+1 {{'outside' has no body}}
func.func private @outside()
func.func @calls() {
  func.call @outside() : () -> ()
  return
}

// -----

gpu.module @m {
  // expected-error @+1 {{cannot pass an argument of the type 'vector<4xf32>'}}
  gpu.func @k(%v: vector<4xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: memref<f32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    // expected-error @+1 {{'memref.extract_aligned_pointer_as_index' op is not supported}}
    %address = memref.extract_aligned_pointer_as_index %x : memref<f32> -> index
    gpu.printf "%d\n", %address : index
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-warning @+1 {{so its groups get 64 threads along x}}
  gpu.func @k() kernel {
    gpu.return
  }
}
