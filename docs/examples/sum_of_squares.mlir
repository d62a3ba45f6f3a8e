// A program, with an algorithm.
//
//   kern-run sum_of_squares.mlir --program sum_of_squares x.npy 'f32[]:total.npy'
kern.program @sum_of_squares(%x: !kern.view<?xf32>, %total: !kern.view<f32>) {
  kern.reduce %x into %total : !kern.view<?xf32>, !kern.view<f32> by add map(%v: f32) {
    %square = kern.mul %v, %v : f32
    kern.yield %square : f32
  }
  kern.return
}
