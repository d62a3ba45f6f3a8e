"""Ctrl-C, and forking beside other threads."""

import pytest

SPIN = """
    import signal, threading, time

    @kern.kernel
    def spin(i, a, rounds):
        state = u32(i + 1)
        for _ in range(rounds):
            state = (state ^ state >> 15) * 69069
        a[i] = state != 0

    def press_soon():
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
"""


@pytest.mark.parametrize("device", ["cpu", "debug"])
def test_ctrl_c_ends_a_kernel_and_the_device_works_on(program, device):
    source = """
    for a in (np.zeros(1, i32), kern.device().zeros(1000, i32)):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # As a notebook does for each cell.
        time.sleep(0.02)
        spin[len(a)](a, 1)
        try:
            press_soon()
            spin[len(a)](a, 1 << 60)
        except KeyboardInterrupt:
            a.fill(0)
            spin[len(a)](a, 1)
            print(sum(a.tolist()))
    """
    assert program(SPIN + source, KERN_DEVICE=device).stdout == "1\n1000\n"


def test_under_the_programs_own_handler_a_kernel_runs_to_its_end(program):
    source = """
    a, presses = np.zeros(1, i32), []
    spin[1](a, 1)
    signal.signal(signal.SIGINT, lambda *_: presses.append(1))
    press_soon()
    while not presses:
        a[0] = 0
        spin[1](a, 10_000_000)
        assert a[0] == 1
    """
    program(SPIN + source)


def test_a_child_compiles_though_its_parent_was_compiling(program):
    source = """
    def compile_for_ever():
        for n in range(1 << 30):
            kern.source(f"import kern\\n@kern.kernel\\ndef k(i, a): a[i] = {n}")["k"][1](np.zeros(1, i64))

    spin[1](np.zeros(1, i32), 1)
    threading.Thread(target=compile_for_ever, daemon=True).start()
    for turn in range(12):
        time.sleep(0.007 * turn)
        if (child := os.fork()) == 0:
            signal.alarm(60)
            a = np.zeros(1, i64)
            spin[1](a, 1)
            os._exit(int(a[0] != 1))
        assert os.waitpid(child, 0)[1] == 0
    """
    program(SPIN + source, KERN_CACHE_SIZE="0")
