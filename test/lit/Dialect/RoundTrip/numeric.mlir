// RUN: bash %S/Inputs/round-trip.sh %s | FileCheck %s

// CHECK-LABEL: kern.func @generic(%x, %y, %m, %n) {
// CHECK: kern.add %x, %y{{$}}
// CHECK: kern.div fast %x, %y{{$}}
// CHECK: kern.cast %x to f16
kern.func @generic(%x, %y, %m, %n) {
  %neg = kern.neg %x
  %abs = kern.abs %x
  %sqrt = kern.sqrt %x
  %floor = kern.floor %x
  %ceil = kern.ceil %x
  %trunc = kern.trunc %x
  %rint = kern.rint %x
  %sin = kern.sin %x
  %cos = kern.cos %x
  %tan = kern.tan %x
  %asin = kern.asin %x
  %acos = kern.acos %x
  %atan = kern.atan %x
  %sinh = kern.sinh %x
  %cosh = kern.cosh %x
  %tanh = kern.tanh %x
  %asinh = kern.asinh %x
  %acosh = kern.acosh %x
  %atanh = kern.atanh %x
  %exp = kern.exp %x
  %exp2 = kern.exp2 %x
  %expm1 = kern.expm1 %x
  %log = kern.log %x
  %log2 = kern.log2 %x
  %log10 = kern.log10 %x
  %log1p = kern.log1p %x
  %cbrt = kern.cbrt %x
  %rsqrt = kern.rsqrt %x
  %erf = kern.erf %x
  %erfc = kern.erfc %x
  %gamma = kern.gamma %x
  %lgamma = kern.lgamma %x
  %isnan = kern.isnan %x
  %isinf = kern.isinf %x
  %isfinite = kern.isfinite %x
  %signbit = kern.signbit %x
  %frexp = kern.frexp %x
  %modf = kern.modf %x
  %add = kern.add %x, %y
  %sub = kern.sub %x, %y
  %mul = kern.mul %x, %y
  %div = kern.div %x, %y
  %floordiv = kern.floordiv %x, %y
  %mod = kern.mod %x, %y
  %pow = kern.pow %x, %y
  %min = kern.min %x, %y
  %max = kern.max %x, %y
  %fmin = kern.fmin %x, %y
  %fmax = kern.fmax %x, %y
  %copysign = kern.copysign %x, %y
  %nextafter = kern.nextafter %x, %y
  %fmod = kern.fmod %x, %y
  %ieee_remainder = kern.ieee_remainder %x, %y
  %atan2 = kern.atan2 %x, %y
  %hypot = kern.hypot %x, %y
  %not = kern.not %m
  %popcount = kern.popcount %m
  %clz = kern.clz %m
  %ctz = kern.ctz %m
  %and = kern.and %m, %m
  %or = kern.or %m, %m
  %xor = kern.xor %m, %m
  %shl = kern.shl %m, %m
  %shr = kern.shr %m, %m
  %mul_hi = kern.mul_hi %m, %m
  %fma = kern.fma %x, %y, %x
  %ldexp = kern.ldexp %x, %n
  %fast1 = kern.exp fast %x
  %fast2 = kern.div fast %x, %y
  %fast3 = kern.fma fast %x, %y, %x
  %fast4 = kern.isnan fast %x
  %eq = kern.cmp eq, %x, %y
  %ne = kern.cmp ne, %x, %y
  %lt = kern.cmp lt, %x, %y
  %le = kern.cmp le, %x, %y
  %gt = kern.cmp gt, %x, %y
  %ge = kern.cmp ge, %x, %y
  %where = kern.where %lt, %x, %y
  %type = kern.typeof %x
  %named = kern.cast %x to f16
  %computed = kern.cast %m to %type
  %bits = kern.bitcast %x to ui32
  %back = kern.bitcast %bits to %type
  %asm = kern.asm "abs.f32 $0, $1;", "=f,f"(%x) to %type
  %extern = kern.extern "__nv_cbrtf"(%x) to %type
}

// CHECK-LABEL: kern.func @concrete(%x: f32, %y: f32, %m: ui16, %n: si64) {
// CHECK: kern.add %x, %y : f32
// CHECK: kern.constant 18446744073709551615 : ui64
// CHECK: kern.cast %m : ui16 to f64
kern.func @concrete(%x: f32, %y: f32, %m: ui16, %n: si64) {
  %neg = kern.neg %x : f32
  %abs = kern.abs %x : f32
  %sqrt = kern.sqrt %x : f32
  %floor = kern.floor %x : f32
  %ceil = kern.ceil %x : f32
  %trunc = kern.trunc %x : f32
  %rint = kern.rint %x : f32
  %sin = kern.sin %x : f32
  %cos = kern.cos %x : f32
  %tan = kern.tan %x : f32
  %asin = kern.asin %x : f32
  %acos = kern.acos %x : f32
  %atan = kern.atan %x : f32
  %sinh = kern.sinh %x : f32
  %cosh = kern.cosh %x : f32
  %tanh = kern.tanh %x : f32
  %asinh = kern.asinh %x : f32
  %acosh = kern.acosh %x : f32
  %atanh = kern.atanh %x : f32
  %exp = kern.exp %x : f32
  %exp2 = kern.exp2 %x : f32
  %expm1 = kern.expm1 %x : f32
  %log = kern.log %x : f32
  %log2 = kern.log2 %x : f32
  %log10 = kern.log10 %x : f32
  %log1p = kern.log1p %x : f32
  %cbrt = kern.cbrt %x : f32
  %rsqrt = kern.rsqrt %x : f32
  %erf = kern.erf %x : f32
  %erfc = kern.erfc %x : f32
  %gamma = kern.gamma %x : f32
  %lgamma = kern.lgamma %x : f32
  %isnan = kern.isnan %x : f32
  %isinf = kern.isinf %x : f32
  %isfinite = kern.isfinite %x : f32
  %signbit = kern.signbit %x : f32
  %frexp = kern.frexp %x : f32
  %modf = kern.modf %x : f32
  %add = kern.add %x, %y : f32
  %sub = kern.sub %x, %y : f32
  %mul = kern.mul %x, %y : f32
  %div = kern.div %x, %y : f32
  %floordiv = kern.floordiv %x, %y : f32
  %mod = kern.mod %x, %y : f32
  %pow = kern.pow %x, %y : f32
  %min = kern.min %x, %y : f32
  %max = kern.max %x, %y : f32
  %fmin = kern.fmin %x, %y : f32
  %fmax = kern.fmax %x, %y : f32
  %copysign = kern.copysign %x, %y : f32
  %nextafter = kern.nextafter %x, %y : f32
  %fmod = kern.fmod %x, %y : f32
  %ieee_remainder = kern.ieee_remainder %x, %y : f32
  %atan2 = kern.atan2 %x, %y : f32
  %hypot = kern.hypot %x, %y : f32
  %not = kern.not %m : ui16
  %popcount = kern.popcount %m : ui16
  %clz = kern.clz %m : ui16
  %ctz = kern.ctz %m : ui16
  %and = kern.and %m, %m : ui16
  %or = kern.or %m, %m : ui16
  %xor = kern.xor %m, %m : ui16
  %shl = kern.shl %m, %m : ui16
  %shr = kern.shr %m, %m : ui16
  %mul_hi = kern.mul_hi %m, %m : ui16
  %fma = kern.fma %x, %y, %x : f32
  %ldexp = kern.ldexp %x, %n : f32
  %fast1 = kern.exp fast %x : f32
  %fast2 = kern.div fast %x, %y : f32
  %fast3 = kern.fma fast %x, %y, %x : f32
  %fast4 = kern.isnan fast %x : f32
  %eq = kern.cmp eq, %x, %y : f32
  %ne = kern.cmp ne, %x, %y : f32
  %lt = kern.cmp lt, %x, %y : f32
  %le = kern.cmp le, %x, %y : f32
  %gt = kern.cmp gt, %x, %y : f32
  %ge = kern.cmp ge, %x, %y : f32
  %where = kern.where %lt, %x, %y : f32
  %most = kern.constant 18446744073709551615 : ui64
  %nan = kern.constant 0x7E00 : f16
  %true = kern.constant true
  %undefined = kern.undefined : tuple<f32, i1>
  %wide = kern.cast %m : ui16 to f64
  %weak = kern.cast %x : f32 to f64 {weak}
  %bits = kern.bitcast %x : f32 to i32
  %asm = kern.asm "abs.f32 $0, $1;", "=f,f"(%x) : (f32) -> f32
  %extern = kern.extern "__nv_cbrtf"(%x) : (f32) -> f32
  kern.return
}
