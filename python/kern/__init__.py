"""Data-parallel kernels for CPUs and GPUs.

@kern.kernel
def wave(i, out):
    out[i] = kern.sin(kern.f32(0.1) * i)

out = kern.device().empty(1000, kern.f32)
wave[1000](out)
"""

# A name's module is imported at its first use. So a program pays only for what it uses, and the translator can run
# where there is neither NumPy nor the native module. __init__.pyi lists the same names for editors.
_HOMES = {
    "_errors": (
        "Error CompileError LaunchError KernelError OperatorError ArtifactError DeviceError OutOfMemoryError "
        "PerformanceWarning"
    ),
    "_devices": "Device Stream Event device devices",
    "_arrays": "Array",
    "_kernel": "Kernel kernel parallel_for",
    "_group_kernel": "GroupKernel group_kernel",
    "_threads": (
        "thread_id group_id group_size group_count global_id shared fence load_vector store_vector copy_async "
        "wait_copies prefetch"
    ),
    "_algorithms": "reduce scan sort sort_pairs argsort histogram bincount select partition unique unique_consecutive",
    "_elementwise": "transform gather scatter",
    "_remap": "remap",
    "_compiled": "CompiledKernel",
    "_loaded": "LoadedKernel load",
    "_sharing": "from_dlpack",
    "_profile": "Profile ProfileRow profile",
    "_cache": "CacheInfo cache_info",
    "_source": "source",
    "_struct": "struct FixedArray",
    "_language": "const Const View Number Integer Float typeof unroll local asm",
    "_numbers": "i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64",
    "_math": (
        "add sub mul div floordiv mod pow neg abs min max fmin fmax fmod ieee_remainder fma and_ or_ xor not_ shl shr "
        "mul_hi popcount clz ctz sqrt rsqrt cbrt hypot floor ceil trunc rint copysign nextafter ldexp frexp modf "
        "isnan isinf isfinite signbit sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 "
        "expm1 log log2 log10 log1p erf erfc gamma lgamma where bitcast"
    ),
}
_SUBMODULES = ("atomic", "blas", "dask", "group", "linalg", "random", "warp")

_home_of = {name: module for module, names in _HOMES.items() for name in names.split()}

# `from kern import *` leaves `random` and `dask` in place, and Python's own functions, which work in kernels too.
__all__ = sorted({*_home_of, *_SUBMODULES} - {"abs", "max", "min", "pow", "random", "dask"})


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _home_of:
        value = getattr(import_module(f"{__name__}.{_home_of[name]}"), name)
    elif name in _SUBMODULES:
        value = import_module(f"{__name__}.{name}")
    elif name == "__version__":
        value = import_module(f"{__name__}._native").version
    else:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}{_advice(name)}")
    globals()[name] = value
    return value


def _advice(name: str) -> str:
    """For the names that NumPy, Numba and Triton have taught."""
    short = name.replace("uint", "u").replace("int", "i").replace("float", "f").replace("arc", "a")
    ours = {"jit": "kernel", "njit": "kernel", "prange": "parallel_for", "constexpr": "Const"}.get(name, short)
    if name in ("array", "empty", "zeros", "full", "arange", "synchronize"):
        return f"; use kern.device().{name}"
    return f"; use kern.{ours}" if ours in _home_of else ""


def __dir__() -> list[str]:
    return sorted({*globals(), *_home_of, *_SUBMODULES, "__version__"})
