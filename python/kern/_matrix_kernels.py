"""The matrix product where there is no cuBLAS: in a CPU's registers, or in tiles of a GPU's shared memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _copies, group
from ._language import local, typeof, unroll
from ._numbers import cast
from ._operands import Operands
from ._own_kernels import internal_kernel
from ._threads import group_id, group_size, shared, thread_id

# On a CPU, a gang of two registers keeps 6 rows of sums, which fills 12 of AVX2's 16. A block of rows of `a`, cut to
# _DEPTH, stays in the second cache while all the panels of `b` pass.
_ROWS = 6
_STRIPS = 12
_DEPTH = 512
# On a GPU, each thread keeps a square of sums.
_SQUARE = 4
_STEP = 16


def _store(c: Any, row: Any, column: Any, total: Any, alpha: Any, beta: Any) -> None:
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = alpha * total if beta == 0 else alpha * total + beta * c[row, column]


def _pack(index: Any, panels: Any, b: Any) -> None:
    panel, k, lane = index
    column = panel * panels.shape[2] + lane
    panels[panel, k, lane] = b[k, column] if column < b.shape[1] else b.dtype(0)


def _by_strips(index: Any, c: Any, a: Any, panels: Any, alpha: Any, beta: Any) -> None:
    block, strip, lane = index
    panel = block % len(panels)
    top = (block // len(panels) * _STRIPS + strip) * _ROWS
    if top >= len(a):
        return
    rows = tuple(a[min(top + r, len(a) - 1)] for r in range(_ROWS))
    sums = tuple(panels.dtype(0) for _ in range(_ROWS))
    for k in range(a.shape[1]):
        factor = panels[panel, k, lane]
        sums = tuple(sums[r] + panels.dtype(rows[r][k]) * factor for r in range(_ROWS))
    for r in unroll(range(_ROWS)):
        _store(c, top + r, panel * panels.shape[2] + lane, sums[r], alpha, beta)


def _by_tiles(c: Any, a: Any, b: Any, alpha: Any, beta: Any) -> None:
    dtype, side, y, x = typeof(alpha), group_size(0), thread_id(0), thread_id(1)
    tile = side * _SQUARE
    top, left = group_id(0) * tile, group_id(1) * tile
    # The odd length keeps the threads that write one column in different banks.
    lefts, rights = shared((_STEP, tile + 1), dtype), shared((_STEP, tile), dtype)
    sums = local((_SQUARE, _SQUARE), dtype)
    for start in range(0, len(b), _STEP):
        for turn in unroll(range(_STEP * _SQUARE // side)):
            item = (turn * side + y) * side + x
            row, k = divmod(item, _STEP)
            lefts[k, row] = dtype(a[top + row, start + k]) if top + row < len(a) and start + k < len(b) else dtype(0)
            k, column = divmod(item, tile)
            is_inside = start + k < len(b) and left + column < b.shape[1]
            rights[k, column] = dtype(b[start + k, left + column]) if is_inside else dtype(0)
        group.barrier()
        for k in range(_STEP):
            for r in unroll(range(_SQUARE)):
                for s in unroll(range(_SQUARE)):
                    sums[r, s] += lefts[k, r * side + y] * rights[k, s * side + x]
        group.barrier()
    for r in unroll(range(_SQUARE)):
        for s in unroll(range(_SQUARE)):
            _store(c, top + r * side + y, left + s * side + x, sums[r, s], alpha, beta)


_pack_panels = internal_kernel(_pack, "gemm_pack")
_multiply_strips = internal_kernel(_by_strips, "gemm", fast_math=True)
_multiply_tiles = internal_kernel(_by_tiles, "gemm", grouped=True, fast_math=True)


def _pieces(n: int, size: int) -> int:
    return -(-n // size)


def _on_cores(call: Operands, alpha: Any, a: Any, b: Any, beta: Any, c: Any) -> None:
    dtype, (m, n) = alpha.dtype, c.shape
    width = call.device.warp_size * 4 // max(dtype.itemsize, 4)
    panels = call.new((_pieces(n, width), min(len(b), _DEPTH), width), dtype)
    sums = c
    if c.dtype != dtype and len(b) > _DEPTH:
        sums = call.new(c.shape, dtype)
        _copies.assign(sums, c, call.stream)
    strips = _pieces(m, _ROWS)
    extents = _pieces(strips, _STRIPS) * len(panels), min(strips, _STRIPS), width
    for start in range(0, max(len(b), 1), _DEPTH):
        part, scale = slice(start, start + _DEPTH), beta if start == 0 else dtype.type(1)
        _pack_panels[len(panels), min(len(b) - start, _DEPTH), width](panels, b[part], stream=call.stream)
        _multiply_strips[extents](sums, a[:, part], panels, alpha, scale, stream=call.stream)
    if sums is not c:
        _copies.assign(c, sums, call.stream)


def multiply(call: Operands, alpha: Any, a: Any, b: Any, beta: Any, c: Any) -> None:
    dtype = np.dtype(np.float32) if c.dtype == np.float16 else c.dtype
    alpha, beta = cast(alpha, dtype), cast(beta, dtype)
    if call.device.kind == "cpu":
        return _on_cores(call, alpha, a, b, beta, c)
    side = 16 if call.device.max_group_size >= 256 and call.device.shared_bytes >= 20 << 10 else 8
    groups = tuple(_pieces(extent, side * _SQUARE) for extent in c.shape)
    _multiply_tiles[groups, (side, side)](c, a, b, alpha, beta, stream=call.stream)
