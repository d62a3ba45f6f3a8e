"""The matrix product: by cuBLAS on CUDA, and otherwise by kernels of kern's own."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from . import _copies, _matrix_kernels, _native, _struct
from ._devices import Stream
from ._errors import unburied
from ._operands import Operands

__all__ = ["gemm"]


def _by_cublas(call: Operands, alpha: Any, a: Any, b: Any, beta: Any, c: Any) -> bool:
    if call.device.kind != "cuda" or c.dtype.kind != "f" or a.size == 0:
        return False

    def suited(x: Any, is_read: bool = True) -> Any:
        """The array itself, or a dense copy."""
        dense, step = sorted(x.strides)
        length = x.shape[x.strides.index(dense)]
        is_plain = x._dense or (dense == x.itemsize and step >= length * dense) or (1 in x.shape and dense > 0)
        if is_plain and x.dtype == c.dtype and _native.is_aligned(x):
            return x
        copy = call.new(x.shape, c.dtype)
        if is_read:
            _copies.assign(copy, x, call.stream, fresh=True)
        return copy

    result = suited(c, beta != 0)
    if not _native.gemm(call.stream, alpha, suited(a), suited(b), beta, result):
        return False
    if result is not c:
        _copies.assign(c, result, call.stream)
    return True


@unburied
def gemm(a: Any, b: Any, out: Any = None, alpha: Any = 1, beta: Any = 0, *, stream: Stream | None = None) -> Any:
    """`alpha * a @ b + beta * out`, at full precision. With a `beta` of 0, `out` is not read.

    It computes in NumPy's common type of the three arrays, but `f16` in `f32`. The order of the sums is unspecified.
    """
    call = Operands("blas.gemm", stream, {"a": a, "b": b}, out)
    (a, b), (out,) = call.inputs, call.outs
    for position in range(2):
        call.require_kind(position, "iuf", "numbers")
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        call.refuse(f"arrays of the shapes {a.shape} and {b.shape} have no matrix product")
    shape, dtype = (a.shape[0], b.shape[1]), np.result_type(a.dtype, b.dtype)
    if out is not None:
        call.check_out(out, shape)
        dtype = dtype if out.dtype.names else np.result_type(dtype, out.dtype)
    if not all(isinstance(x, numbers.Real if dtype.kind == "f" else numbers.Integral) for x in (alpha, beta)):
        call.refuse(
            f"`alpha` and `beta` must be numbers that suit {_struct.describe(dtype)}, but are {alpha!r} and {beta!r}"
        )
    if out is None and beta != 0:
        call.refuse("`beta` scales `out`, so it needs one")

    c = call.output(out, shape, dtype)
    if c is not out and beta != 0:
        _copies.assign(c, out, call.stream)
    if alpha == 0:  # As in BLAS, a NaN in the factors then does not count.
        a, b = a[:, :0], b[:0]
    if c.size != 0 and not _by_cublas(call, alpha, a, b, beta, c):
        _matrix_kernels.multiply(call, alpha, a, b, beta, c)
    return call.result(c, out)
