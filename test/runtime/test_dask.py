"""kern.dask, on threads and on a cluster of processes."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kern

X = np.random.default_rng(0).integers(-50, 50, 1000, "i4")
BLOCKS = da.from_array(X, ((0, 1, 400, 0, *[1] * 70, 529),))


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("KERN_DEVICE", "cpu")


def same(lazy, want):
    assert lazy.dtype == want.dtype
    assert_array_equal(lazy.compute(), want, strict=True)


def last_odd(a, b):
    return b if b % 2 else a


def test_each_algorithm_gives_what_it_gives_on_one_array():
    table = kern.device().array(np.arange(100, dtype="f4"))
    for options in [{}, {"op": kern.min}, {"map": lambda v: table[v + 50]}, {"op": last_odd, "identity": 0}]:
        same(kern.dask.reduce(BLOCKS, **options), kern.reduce(X, **options))
        for exclusive in (False, True):
            same(kern.dask.scan(BLOCKS, **options, exclusive=exclusive), kern.scan(X, **options, exclusive=exclusive))
    same(kern.dask.transform(lambda a, b: a < b, BLOCKS, X[::-1]), X < X[::-1])
    same(kern.dask.histogram(BLOCKS, 7, (-40, 41)), np.histogram(X, 7, (-40, 41))[0])
    kept = kern.dask.select(BLOCKS, lambda v: v > 20)
    same(kept, X[X > 20])
    same(kern.dask.scan(kept), np.cumsum(X[X > 20]))


def test_blocks_of_several_axes_keep_c_order():
    square = np.zeros((4, 4), "i4")
    square[0, 3], square[1, 0] = 3, 5
    same(kern.dask.reduce(da.from_array(square, 2), last_odd), np.int32(5))
    same(kern.dask.reduce(da.from_array(square, 2)), np.int64(8))


def test_nothing_gives_the_identity():
    same(kern.dask.reduce(BLOCKS[:0], kern.mul), np.int64(1))
    with pytest.raises(kern.LaunchError, match="no identity"):
        kern.dask.reduce(BLOCKS[:0], last_odd).compute()


def test_mistakes_show_before_any_work_is_sent():
    with pytest.raises(kern.LaunchError, match="one axis"):
        kern.dask.scan(BLOCKS.reshape(10, 100))
    with pytest.raises(kern.LaunchError, match="one shape"):
        kern.dask.transform(max, BLOCKS, BLOCKS[1:])
    with pytest.raises(kern.CompileError, match="no_such_name"):
        kern.dask.select(BLOCKS, lambda v: no_such_name)  # noqa: F821


def test_a_cluster_loses_a_worker_midway(program):
    program("""
    import signal, time
    import dask.array as da
    from distributed import Client, LocalCluster

    @kern.struct
    class Line:
        a: u32
        b: u32

    def compose(f, g):
        return Line(f.a * g.a, f.b * g.a + g.b)

    def as_line(v):
        return Line(v | 1, v)

    def on_which_device(v):
        return 0

    kern.remap(on_which_device, device="debug")(lambda v: 1)

    def die_once(block, marker):
        if len(block) and block[0] == 20_000 and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    if __name__ == "__main__":
        options = {"n_workers": 3, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(**options) as cluster, Client(cluster) as client:
            x = np.arange(40_000, dtype=u32)
            blocks = da.from_array(x, 2500)
            for worker, kind in enumerate([0, 1, 0]):
                where = kern.dask.transform(on_which_device, blocks[:9], device=["cpu", "debug"])
                assert (client.compute(where, workers=[worker]).result() == kind).all()

            risky = blocks.map_blocks(die_once, os.path.abspath("died"), meta=x[:0])
            prefixes, total, counts, kept = da.compute(
                kern.dask.scan(risky, compose, map=as_line),
                kern.dask.reduce(risky, map=lambda v: i64(v) * v),
                kern.dask.histogram(risky, 4, (0, 40_000)),
                kern.dask.select(risky, lambda v: v % 7 == 0),
            )
            assert os.path.exists("died")
            assert prefixes.tobytes() == kern.scan(x, compose, map=as_line).tobytes()
            assert isinstance(prefixes[0], Line)
            assert (total, counts.tolist(), kept.tolist()) == (sum(v * v for v in range(40_000)), [10_000] * 4,
            x[::7].tolist())
    """)
