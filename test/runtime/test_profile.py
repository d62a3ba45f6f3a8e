"""`kern.profile`, and what other tools see of a kernel."""

import itertools
import json
import os
import subprocess
import threading

import numpy as np
import pytest

import kern


@kern.kernel
def größe(i, a):
    a[i] += 1


@pytest.mark.parametrize("name", ["cpu", "opencl", "vulkan"])
def test_the_table_and_the_trace(name, tmp_path):
    dev = kern.device(name)
    a, stream = dev.zeros(1000, "u2"), dev.stream()
    dev.synchronize()
    with kern.profile() as profile:
        for _ in range(3):
            größe[1000](a, stream=stream)
        stream.synchronize()
        kern.scan(a, out=a)
    größe[1000](a)
    rows = {(row.name, row.kind): row for row in profile.rows}
    assert (rows["größe", "kernel"][2:4], rows["scan", "kernel"].calls) == ((dev.id, 3), 1)
    assert rows["größe", "compile"].device == "host"
    assert all(0 < row.seconds < 600 for row in profile.rows)
    assert ["größe", "kernel", dev.id, "3"] in [line.split()[:4] for line in str(profile).splitlines()]

    profile.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_bytes())["traceEvents"]
    spans = [event for event in events if event.get("cat") == "kernel"]
    assert [span["name"] for span in spans] == ["größe"] * 3 + ["scan"]
    assert len({span["tid"] for span in spans}) == 2
    assert all(one["ts"] + one["dur"] <= other["ts"] for one, other in itertools.pairwise(spans[:3]))


def test_a_profile_hears_one_thread_or_all():
    a = kern.device("cpu").zeros(1, "i1")
    größe[1](a)
    with kern.profile() as own, kern.profile(all_threads=True) as every:
        größe[1](a)
        other = threading.Thread(target=größe[1], args=[a])
        other.start()
        other.join()
    assert ([row.calls for row in own.rows], [row.calls for row in every.rows]) == ([1], [2])


WAVE = """
    def height(i):
        return kern.sin(f32(i))

    @kern.kernel
    def wave(i, a):
        a[i] = height(i)

    wave[100](np.zeros(100, f32))
"""


def test_gdb_stops_at_a_kernels_line(program):
    commands = ["set breakpoint pending on", "break main.py:7", "run", "bt 1", "kill"]
    under = ["env", "-u", "LD_PRELOAD", "gdb", "-batch", "-nx", *(f"-ex={command}" for command in commands), "--args"]
    if preloaded := os.environ.get("LD_PRELOAD"):
        under.insert(4, f"-ex=set environment LD_PRELOAD {preloaded}")
    frame = program(WAVE, under).stdout.partition("#0 ")[2].splitlines()[0]
    assert "wave$" in frame and frame.endswith("main.py:7")


def test_under_perf_the_code_is_a_file_with_names_and_lines(program, tmp_path):
    done = program(WAVE + "    print(open('/proc/self/maps').read())", PERF_BUILDID_DIR="unused")
    (library,) = (tmp_path / "cache").glob("*/*.so")
    assert str(library) in done.stdout
    dump = subprocess.run(["objdump", "-dl", library], capture_output=True, text=True, check=True).stdout
    assert "<wave$" in dump and "main.py:7" in dump and "main.py:11" in dump


@pytest.mark.parametrize("folder", ["plain", 'ünï "quoted"\\ \n'])
def test_ptx_has_lines_whatever_the_file_is_called(folder, tmp_path):
    path = tmp_path / folder / "k.py"
    path.parent.mkdir()
    path.write_text("def k(i, a):\n    a[i] = 7\n")
    names = {}
    exec(compile(path.read_text(), str(path), "exec"), names)
    ptx = kern.kernel(names["k"]).compile(np.zeros(1, "i4"), target="sm_90").code
    assert ".loc\t1 2 " in ptx and "k.py" in ptx and ", debug" not in ptx
    (tmp_path / "k.ptx").write_text(ptx)
    command = ["ptxas", "-arch=sm_90", "-lineinfo", tmp_path / "k.ptx", "-o", os.devnull]
    subprocess.run(command, check=True, env=os.environ | {"LD_PRELOAD": ""})
