// Kernels for the tests of kern-run.

kern.kernel @nothing[%i](%x) {
  kern.return
}

kern.kernel @copy[%i](%from, %to) {
  %value = kern.load %from[%i]
  kern.store %value, %to[%i]
  kern.return
}

kern.kernel @fill[%i](%value, %out) {
  kern.store %value, %out[%i]
  kern.return
}

kern.kernel @show[%i](%value) {
  kern.print "value {}"(%value)
  kern.return
}

kern.kernel @show_each[%i](%x) {
  %value = kern.load %x[%i]
  kern.print "{} {}"(%i, %value)
  kern.return
}

kern.instance @copy_f32 = @copy[si64](!kern.view<?xf32>, !kern.view<?xf32>)
kern.instance @fill_u8 = @fill[si64](ui8, !kern.view<?xui8>)

kern.program @fill_all(%value: ui8, %out: !kern.view<?xui8>) {
  %n = kern.extent %out[0] : !kern.view<?xui8>
  kern.launch @fill_u8[%n](%value, %out) : ui8, !kern.view<?xui8>
  kern.return
}
