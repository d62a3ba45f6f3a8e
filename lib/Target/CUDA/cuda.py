"""CUDA's remap rules: hardware approximations under fast_math, and libdevice where it is accurate and short.

The rules for fast_math name an architecture, if only the oldest, because that filter makes them win over libdevice and
over the portable fast versions.
"""

from exponentials import LN_2, LOG2_E
from logarithms import LOG10_E
from powers import with_special_cases

import kern
from kern import f32, f64


@kern.remap(kern.div, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_div(x, y):
    return kern.asm("div.approx.ftz.f32 $0, $1, $2;", "=f,f,f", f32, x, y)


@kern.remap(kern.sqrt, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_sqrt(x):
    return kern.asm("sqrt.approx.ftz.f32 $0, $1;", "=f,f", f32, x)


@kern.remap(kern.rsqrt, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_rsqrt(x):
    return kern.asm("rsqrt.approx.ftz.f32 $0, $1;", "=f,f", f32, x)


@kern.remap(kern.sin, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_sin(x):
    return kern.asm("sin.approx.ftz.f32 $0, $1;", "=f,f", f32, x)


@kern.remap(kern.cos, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_cos(x):
    return kern.asm("cos.approx.ftz.f32 $0, $1;", "=f,f", f32, x)


@kern.remap(kern.exp2, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_exp2(x):
    return kern.asm("ex2.approx.ftz.f32 $0, $1;", "=f,f", f32, x)


@kern.remap(kern.log2, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_log2(x):
    return kern.asm("lg2.approx.ftz.f32 $0, $1;", "=f,f", f32, x)


@kern.remap(kern.tanh, types=(f32,), device="cuda", since="sm_75", needs=("fast_math",))
def fast_tanh(x):
    return kern.asm("tanh.approx.f32 $0, $1;", "=f,f", f32, x)


@kern.remap(kern.tan, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_tan(x):
    return fast_div(fast_sin(x), fast_cos(x))


@kern.remap(kern.exp, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_exp(x):
    return fast_exp2(x * LOG2_E)


@kern.remap(kern.log, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_log(x):
    return fast_log2(x) * LN_2


@kern.remap(kern.log10, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_log10(x):
    return fast_log2(x) * (LN_2 * LOG10_E)


@kern.remap(kern.pow, types=(f32,), device="cuda", since="sm_50", needs=("fast_math",))
def fast_pow(x, y):
    return with_special_cases(x, y, fast_exp2(y * fast_log2(abs(x))))


# NVIDIA states errors as a distance from the correctly rounded result, so only a bound of 3 ulp ensures 4 from the
# exact one. That leaves out erfc, gamma, lgamma, and asin, acosh, tan and pow in f32. libdevice's sin and cos inline a
# reduction for huge arguments that is slow to compile. Its other functions work as the portable ones do.


@kern.remap(kern.acos, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.acos, types=(f64,), device="cuda", needs=("libdevice",))
def acos(x):
    return kern.extern("__nv_acosf", f32, x) if isinstance(x, f32) else kern.extern("__nv_acos", f64, x)


@kern.remap(kern.atan, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.atan, types=(f64,), device="cuda", needs=("libdevice",))
def atan(x):
    return kern.extern("__nv_atanf", f32, x) if isinstance(x, f32) else kern.extern("__nv_atan", f64, x)


@kern.remap(kern.atan2, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.atan2, types=(f64,), device="cuda", needs=("libdevice",))
def atan2(x, y):
    return kern.extern("__nv_atan2f", f32, x, y) if isinstance(x, f32) else kern.extern("__nv_atan2", f64, x, y)


@kern.remap(kern.sinh, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.sinh, types=(f64,), device="cuda", needs=("libdevice",))
def sinh(x):
    return kern.extern("__nv_sinhf", f32, x) if isinstance(x, f32) else kern.extern("__nv_sinh", f64, x)


@kern.remap(kern.cosh, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.cosh, types=(f64,), device="cuda", needs=("libdevice",))
def cosh(x):
    return kern.extern("__nv_coshf", f32, x) if isinstance(x, f32) else kern.extern("__nv_cosh", f64, x)


@kern.remap(kern.tanh, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.tanh, types=(f64,), device="cuda", needs=("libdevice",))
def tanh(x):
    return kern.extern("__nv_tanhf", f32, x) if isinstance(x, f32) else kern.extern("__nv_tanh", f64, x)


@kern.remap(kern.asinh, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.asinh, types=(f64,), device="cuda", needs=("libdevice",))
def asinh(x):
    return kern.extern("__nv_asinhf", f32, x) if isinstance(x, f32) else kern.extern("__nv_asinh", f64, x)


@kern.remap(kern.atanh, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.atanh, types=(f64,), device="cuda", needs=("libdevice",))
def atanh(x):
    return kern.extern("__nv_atanhf", f32, x) if isinstance(x, f32) else kern.extern("__nv_atanh", f64, x)


@kern.remap(kern.cbrt, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.cbrt, types=(f64,), device="cuda", needs=("libdevice",))
def cbrt(x):
    return kern.extern("__nv_cbrtf", f32, x) if isinstance(x, f32) else kern.extern("__nv_cbrt", f64, x)


@kern.remap(kern.hypot, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.hypot, types=(f64,), device="cuda", needs=("libdevice",))
def hypot(x, y):
    return kern.extern("__nv_hypotf", f32, x, y) if isinstance(x, f32) else kern.extern("__nv_hypot", f64, x, y)


@kern.remap(kern.rsqrt, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.rsqrt, types=(f64,), device="cuda", needs=("libdevice",))
def rsqrt(x):
    return kern.extern("__nv_rsqrtf", f32, x) if isinstance(x, f32) else kern.extern("__nv_rsqrt", f64, x)


@kern.remap(kern.erf, types=(f32,), device="cuda", needs=("libdevice",))
@kern.remap(kern.erf, types=(f64,), device="cuda", needs=("libdevice",))
def erf(x):
    return kern.extern("__nv_erff", f32, x) if isinstance(x, f32) else kern.extern("__nv_erf", f64, x)


@kern.remap(kern.exp, types=(f32,), device="cuda", needs=("libdevice",))
def exp(x):
    return kern.extern("__nv_expf", f32, x)


@kern.remap(kern.exp2, types=(f32,), device="cuda", needs=("libdevice",))
def exp2(x):
    return kern.extern("__nv_exp2f", f32, x)


@kern.remap(kern.asin, types=(f64,), device="cuda", needs=("libdevice",))
def asin(x):
    return kern.extern("__nv_asin", f64, x)


@kern.remap(kern.acosh, types=(f64,), device="cuda", needs=("libdevice",))
def acosh(x):
    return kern.extern("__nv_acosh", f64, x)


@kern.remap(kern.log, types=(f64,), device="cuda", needs=("libdevice",))
def log(x):
    return kern.extern("__nv_log", f64, x)


@kern.remap(kern.log1p, types=(f64,), device="cuda", needs=("libdevice",))
def log1p(x):
    return kern.extern("__nv_log1p", f64, x)
