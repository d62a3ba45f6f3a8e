// y = a * x + y, for any numeric type.
//
//   kern-run saxpy.mlir --kernel saxpy --extent 1000 2.5 x.npy y.npy:result.npy

// The body runs once for each index %i. No value has a type, so the kernel is generic: kern-run compiles it for the
// types of the arguments that it is given.
kern.kernel @saxpy[%i](%a, %x, %y) {
  %xi = kern.load %x[%i]
  %yi = kern.load %y[%i]
  %scaled = kern.mul %a, %xi
  %sum = kern.add %scaled, %yi
  kern.store %sum, %y[%i]
  kern.return
}

// An instance names the types ahead of time, for a tool that sees no arguments:
//
//   kern-translate saxpy.mlir --to-ptx
kern.instance @saxpy_f32 = @saxpy[si64](f32, !kern.view<?xf32>, !kern.view<?xf32>)
