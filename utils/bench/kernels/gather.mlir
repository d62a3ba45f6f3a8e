// y[i] = x[indices[i]]. No analysis can prove the second load to be in bounds, so its check stays.

kern.kernel @gather[%i](%x, %indices, %y) {
  %index = kern.load %indices[%i]
  %value = kern.load %x[%index]
  kern.store %value, %y[%i]
  kern.return
}

kern.instance @gather_f32 = @gather[si64](!kern.view<?xf32>, !kern.view<?xsi32>, !kern.view<?xf32>)
