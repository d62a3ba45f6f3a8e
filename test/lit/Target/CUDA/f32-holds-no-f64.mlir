// Most cards are slow at f64, so an f32 kernel holds none: not in any math function, nor for a weak argument.
// RUN: kern-translate %s --to-ptx --target=sm_86 | tee %t.ptx | FileCheck %s --implicit-check-not=.f64
// RUN: cat %t.ptx | %ptxas -arch=sm_86 -O0

// CHECK: .entry main$fast
kern.kernel @k[%i](%scale, %v) {
  %x = kern.load %v[%i]
  %scaled = kern.mul %x, %scale
  %sqrt = kern.sqrt %scaled
  %sin = kern.sin %sqrt
  %cos = kern.cos %sin
  %tan = kern.tan %cos
  %asin = kern.asin %tan
  %acos = kern.acos %asin
  %atan = kern.atan %acos
  %sinh = kern.sinh %atan
  %cosh = kern.cosh %sinh
  %tanh = kern.tanh %cosh
  %asinh = kern.asinh %tanh
  %acosh = kern.acosh %asinh
  %atanh = kern.atanh %acosh
  %exp = kern.exp %atanh
  %exp2 = kern.exp2 %exp
  %expm1 = kern.expm1 %exp2
  %log = kern.log %expm1
  %log2 = kern.log2 %log
  %log10 = kern.log10 %log2
  %log1p = kern.log1p %log10
  %cbrt = kern.cbrt %log1p
  %rsqrt = kern.rsqrt %cbrt
  %erf = kern.erf %rsqrt
  %erfc = kern.erfc %erf
  %gamma = kern.gamma %erfc
  %lgamma = kern.lgamma %gamma
  %pow = kern.pow %lgamma, %x
  %atan2 = kern.atan2 %pow, %x
  %hypot = kern.hypot %atan2, %x
  %floordiv = kern.floordiv %hypot, %x
  %mod = kern.mod %floordiv, %x
  %fmod = kern.fmod %mod, %x
  %ieee_remainder = kern.ieee_remainder %fmod, %x
  %nextafter = kern.nextafter %ieee_remainder, %x
  kern.store %nextafter, %v[%i]
}
kern.instance @main = @k[si64](!kern.weak, !kern.view<?xf32>)
