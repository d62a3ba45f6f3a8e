"""Triton, on PyTorch's arrays."""

import torch
import triton
import triton.language as tl

from latency import SIZE, SMALL

x, y, out = torch.ones(SMALL).cuda(), torch.zeros(SMALL).cuda(), torch.zeros(SIZE).cuda()
torch.cuda.synchronize()


@triton.jit
def saxpy_kernel(n, a, x, y, block: tl.constexpr):
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def saxpy(count):
    for _ in range(count):
        saxpy_kernel[(1,)](SMALL, 2.0, x, y, 32)
    torch.cuda.synchronize()


def wave():
    @triton.jit
    def kernel(n, out, block: tl.constexpr):
        i = tl.program_id(0) * block + tl.arange(0, block)
        tl.store(out + i, tl.sin(0.1 * i.to(tl.float32)), i < n)

    kernel[(triton.cdiv(SIZE, 256),)](SIZE, out, 256)
    torch.cuda.synchronize()


def results():
    return y.cpu().numpy(), out.cpu().numpy()
