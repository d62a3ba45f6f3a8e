"""`.save` and `kern.load`."""

import pickle
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import kern
from kern import f32, i32

FIXTURES = Path(__file__).with_name("fixtures")
OFFSETS = np.array([100, 200, 300], i32)


@kern.struct
class Step:
    scale: i32
    shift: i32


@dataclass
class State:
    values: object
    pair: tuple


@kern.kernel
def advance(i, state, fn, step, named, times=2):
    state.values[i] = fn(state.values[i] * step.scale + step.shift) * times + state.pair[1] + named["last"] + OFFSETS[i]


def arguments():
    return State(np.arange(3, dtype=i32), (0.5, 7)), Step(10, 1), {"last": 1000}


def save_advance(path):
    """This wrote the fixture, which must stay as it is."""
    state, *rest = arguments()
    advance.compile(state, kern.neg, *rest, target="x86-64-v2").save(path)


@pytest.fixture(autouse=True)
def on_the_cpu():
    with kern.device("cpu"):
        yield


@pytest.fixture
def saved(tmp_path):
    save_advance(tmp_path / "größe.kern")
    return tmp_path / "größe.kern"


def test_nested_arguments_defaults_and_captured_arrays(saved):
    for loaded in (
        kern.load(saved),
        kern.load(FIXTURES / "format1.kern"),
        pickle.loads(pickle.dumps(kern.load(saved))),
    ):
        assert repr(loaded) == "<kernel advance(state, step, named, times, OFFSETS=) loaded for x86-64-v2>"
        state, step, named = arguments()
        loaded[3](state, step, named, OFFSETS=OFFSETS)
        assert state.values.tolist() == [1105, 1185, 1265]
        loaded[1](state, Step(0, 5), times=3, named={"last": 0}, OFFSETS=-OFFSETS)
        assert state.values[0] == -108


def test_wrong_arguments_are_named(saved):
    loaded, (state, step, named) = kern.load(saved), arguments()
    swapped = np.zeros((), [("shift", i32), ("scale", i32)])[()]
    for given, message in [
        ((state, step), "but is given 2 by position"),
        ((state, kern.neg, step, named, 2), "Compile-time arguments are left out"),
        ((state, swapped, named), "`step` .* does not have the fields"),
        ((state, step, {}), r"`named\['last'\]` .* must be a number or an array"),
        ((State(np.zeros(3, f32), (0.5, 7)), step, named), "got an array of f32"),
    ]:
        with pytest.raises(kern.LaunchError, match=message):
            loaded[3](*given, OFFSETS=OFFSETS)


def test_a_group_kernel_keeps_its_size(tmp_path):
    @kern.group_kernel
    def sizes(a):
        a[kern.global_id()] = kern.group_size()

    sizes.compile(OFFSETS, group_size=3).save(tmp_path / "k")
    with pytest.raises(kern.LaunchError, match=r"compiled for groups of \(3,\)"):
        kern.load(tmp_path / "k")[1, 2](OFFSETS.copy())


def test_another_device_is_refused_with_both_targets(saved, tmp_path):
    state, *rest = arguments()
    with kern.device("debug"), pytest.raises(kern.ArtifactError, match=r"größe.kern: .*x86-64-v2.*debug:0"):
        kern.load(saved)[3](state, *rest, OFFSETS=OFFSETS)
    advance.compile(state, kern.neg, *rest, target="sm_90").save(tmp_path / "cuda.kern")
    with pytest.raises(kern.ArtifactError, match=r"cuda \(sm_90\), but the device is cpu:0 \(x86-64"):
        kern.load(tmp_path / "cuda.kern")[3](state, *rest, OFFSETS=OFFSETS)


def test_a_failed_save_names_the_file_and_leaves_nothing(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(IsADirectoryError, match="taken'$"):
        save_advance(tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_an_artifact_from_kern_translate(tmp_path):
    source = Path(__file__).parents[1] / "tools/kernels.mlir"
    subprocess.run(["kern-translate", source, "--to-artifact", "-o", tmp_path / "all.kern"], check=True)
    with pytest.raises(kern.ArtifactError, match="fill_all.*name one"):
        kern.load(tmp_path / "all.kern")
    out = np.zeros(2, "u1")
    kern.load(tmp_path / "all.kern", "fill_all")(7, out)
    assert out.tolist() == [7, 7]


def test_an_artifact_for_several_targets_runs_on_those_that_are_present(tmp_path):
    source, path = Path(__file__).parents[2] / "docs/examples/saxpy.mlir", tmp_path / "many.kern"
    subprocess.run(
        ["kern-translate", source, "--to-artifact", "--target=sm_90,x86-64-v2,debug", "-o", path], check=True
    )
    saxpy, y = kern.load(path), np.ones(3, f32)
    for name in ("cpu", "debug"):
        with kern.device(name):
            saxpy[3](2, np.arange(3, dtype=f32), y)
    assert y.tolist() == [1, 5, 9]
    with kern.device("opencl"), pytest.raises(kern.ArtifactError, match=r"sm_90.*x86-64-v2.*opencl"):
        saxpy[3](2, y, y)
