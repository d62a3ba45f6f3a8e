"""Kernels in another process, which has neither their module nor their source."""

import pickle

import numpy as np

import kern


@kern.kernel
def importable(i, a):
    a[i] = 1


def test_what_can_be_imported_goes_by_name():
    assert pickle.loads(pickle.dumps([importable, kern.add])) == [importable, kern.add]
    changed = pickle.loads(pickle.dumps(importable.options(checks=False)))
    assert changed._options == importable.options(checks=False)._options


def test_an_array_returns_to_its_device():
    array = pickle.loads(pickle.dumps(kern.device("debug").arange(6)[::-2]))
    assert (array.device.kind, array.tolist()) == ("debug", [5, 3, 1])


def test_a_kernel_brings_its_helpers_structs_captures_and_rules(program, tmp_path):
    program("""
    import pickle

    @kern.struct
    class Pair:
        low: i32
        high: i32 = 7

        def swapped(self):
            return Pair(self.high, self.low)

    def plain(v):
        return v

    kern.remap(plain)(lambda v: v * 10)
    kern.remap(kern.popcount)(lambda v: 1000)
    table = np.array([1, 2, 3], i32)

    @kern.group_kernel
    def work(out, fn):
        i = kern.thread_id()
        out[i] = fn(plain(table[i]) + Pair(0).swapped().low + kern.popcount(i))

    with open("kernel.pickle", "wb") as file:
        pickle.dump(work, file)
    """)
    (tmp_path / "main.py").unlink()
    source = """
    import pickle

    for _ in range(2):
        out = np.zeros(3, i32)
        pickle.load(open("kernel.pickle", "rb"))[1, 3](out, kern.neg)
        print(out)
    """
    assert program(source, name="other.py").stdout == "[-1017 -1027 -1037]\n" * 2


def test_a_local_kernel_survives_in_its_own_process():
    step = 3
    add = pickle.loads(pickle.dumps(kern.kernel(lambda i, a: kern.atomic.add(a, 0, step))))
    total = np.zeros(1, "i4")
    add[5](total)
    assert total[0] == 15
