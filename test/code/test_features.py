"""A kernel that needs what its target lacks is refused at its line, and a module asks for no more than it uses."""

import re
import subprocess

import numpy as np
import pytest

import kern
from kern import f16, f32, f64, i16, i32, u8, u64

SOURCE = """
import kern

@kern.kernel
def needy(i, x, y):
    y[i] += 1
    {}
"""
NEEDS = [
    ("f64", f64, "x[i] = 1.5"),
    ("f64", f32, "x[i] = kern.sin(kern.f64(x[i]))"),
    ("i8", u8, "x[i] += 1"),
    ("i8", bool, "x[i] = y[i] > 0"),
    ("i16", i16, "y[i] = x[i]"),
    ("i16", f16, "x[i] = 2"),
    ("i64_atomics", u64, "kern.atomic.min(x, 0, i)"),
]


def compile_for(target, dtype, statement):
    return kern.source(SOURCE.format(statement))["needy"].compile(np.zeros(4, dtype), np.zeros(4, i32), target=target)


@pytest.mark.parametrize("target", ["vulkan", "opencl", "opencl+spirv"])
@pytest.mark.parametrize(("feature", "dtype", "statement"), NEEDS)
def test_a_missing_feature_is_named_with_its_line(target, feature, dtype, statement):
    with pytest.raises(kern.CompileError, match=f"needs the feature {feature},") as caught:
        compile_for(f"{target}-{feature}", dtype, statement)
    assert caught.value.line == 7


@pytest.mark.parametrize(
    ("target", "always"),
    [
        ("vulkan-float_controls", {"Shader", "Int64", "PhysicalStorageBufferAddresses"}),
        ("opencl+spirv", {"Kernel", "Addresses", "Int64", "Int8"}),
    ],
)
@pytest.mark.parametrize(
    ("dtype", "statement", "more"),
    [
        (f32, "x[i] = kern.sin(x[i]) / kern.sqrt(x[0]) + kern.pow(x[1], x[2]); print(x[i], i)", set()),
        (f32, "kern.atomic.max(x, 0, x[i])", set()),
        (f64, "x[i] *= 3", {"Float64"}),
        (u64, "kern.atomic.min(x, 0, i)", {"Int64Atomics"}),
    ],
)
def test_a_module_asks_only_for_what_it_uses(target, always, dtype, statement, more):
    code = compile_for(target, dtype, statement).code
    text = subprocess.run(["spirv-dis", "-"], input=code, capture_output=True, check=True).stdout.decode()
    assert set(re.findall(r"OpCapability (\w+)", text)) == always | more
