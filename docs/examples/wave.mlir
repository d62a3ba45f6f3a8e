// out[i] = sin(0.1f * i). Math needs nothing enabled, and is within 4 ulp on every target.
//
//   kern-run wave.mlir --kernel wave --extent 1000 'f32[1000]:wave.npy'

kern.kernel @wave[%i](%out) {
  // A literal has no width of its own, and beside an integer it would be f64. The cast keeps the work in f32.
  %tenth = kern.literal 0.1
  %frequency = kern.cast %tenth to f32
  %angle = kern.mul %frequency, %i
  %height = kern.sin %angle
  kern.store %height, %out[%i]
  kern.return
}

kern.instance @wave_f32 = @wave[si64](!kern.view<?xf32>)
