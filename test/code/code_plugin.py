"""Gives other people's tools the code of what each test compiled, in both variants.

--ptx     every kernel is compiled for CUDA, and assembled by ptxas
--spirv   a kernel for OpenCL or Vulkan passes spirv-val, and one for Vulkan also compiles as GLSL with glslang
"""

import os
import pickle
import re
import runpy
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CUDA = "sm_90"
TOOLS = {"--ptx": ["ptxas"], "--spirv": ["spirv-val", "glslangValidator"]}
ENVIRONMENTS = {"vulkan": "vulkan1.1", "opencl": "opencl1.2"}
INT64_ATOMICS = struct.pack("<HHI", 17, 2, 12)  # OpCapability, of two words.
accepted = set()


def pytest_addoption(parser):
    parser.addoption("--ptx", action="store_true", help=f"also compile each kernel for {CUDA}, and give it to ptxas")
    parser.addoption("--spirv", action="store_true", help="also validate each kernel's SPIR-V, and compile its GLSL")


def wanted_tools(config):
    return [tool for option, tools in TOOLS.items() if config.getoption(option) for tool in tools]


def pytest_configure(config):
    for tool in wanted_tools(config):
        if not shutil.which(tool):
            raise pytest.UsageError(f"{tool} is not on PATH; `utils/test cases` provides one")
    if wanted_tools(config):
        runpy.run_path(str(HERE / "sitecustomize.py"))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(HERE)]))


def write_code(job, target, emit, path):
    from kern import _cache

    path.write_bytes(_cache.compile_job(job, target, emit=emit))
    return path


def require(tool, path, *options):
    # A tool that runs away must fail one test, and not take the machine's memory.
    # A preloaded sanitizer is left behind, because its shadow memory alone is past the limit.
    limited = ["prlimit", f"--as={4 << 30}", "--cpu=300", tool]
    done = subprocess.run(
        [*limited, *options, path], env=os.environ | {"LD_PRELOAD": ""}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{tool} {' '.join(options)} refuses {path}:\n{done.stdout}{done.stderr}"


def assemble(job, target, folder):
    path = write_code(job, target, "ptx", folder / "kernel.ptx")
    assert b".entry" in path.read_bytes(), f"{path} holds no kernel"
    require("ptxas", path, f"-arch={target}", "-o", os.devnull)


def validate(job, target, folder):
    path = write_code(job, target, "spirv", folder / "kernel.spv")
    environment = ENVIRONMENTS[kind_of(target)]
    # OpenCL allows this capability with cl_khr_int64_base_atomics, which spirv-val does not know.
    if kind_of(target) == "opencl" and INT64_ATOMICS in path.read_bytes():
        environment = "spv1.0"
    require("spirv-val", path, "--target-env", environment)


def compile_glsl(job, target, folder):
    path = write_code(job, target, "glsl", folder / "kernel.comp")
    numbers = re.findall(r"^#(?:el)?if KERN_KERNEL == (\d+)", path.read_text(), re.MULTILINE)
    assert numbers, f"{path} holds no kernel"
    for number in numbers:
        options = ["--target-env", ENVIRONMENTS["vulkan"], f"-DKERN_KERNEL={number}", "-o", os.devnull]
        require("glslangValidator", path, *options)


CHECKS = {"ptxas": assemble, "spirv-val": validate, "glslangValidator": compile_glsl}


def kind_of(target):
    return re.split("[-+]", target)[0]


def checks_for(job, target):
    yield "ptxas", job, CUDA
    if kind_of(target) in ENVIRONMENTS:
        yield "spirv-val", job, target
    if kind_of(target) == "vulkan":
        yield "glslangValidator", job, target


@pytest.fixture(autouse=True)
def code_is_accepted(request, tmp_path_factory):
    if not (tools := wanted_tools(request.config)):
        yield
        return
    folder = tmp_path_factory.mktemp("jobs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERN_TEST_JOBS", str(folder))
        yield
    checks = {check for path in folder.iterdir() for check in checks_for(*pickle.loads(path.read_bytes()))}
    for tool, job, target in checks - accepted:
        if tool in tools:
            CHECKS[tool](job, target, folder)
            accepted.add((tool, job, target))
            request.node.user_properties.append(("accepted by", tool))
    shutil.rmtree(folder)


def pytest_terminal_summary(terminalreporter, config):
    reports = (report for reports in terminalreporter.stats.values() for report in reports)
    ends = (report for report in reports if getattr(report, "when", None) == "teardown")
    counts = Counter(tool for report in ends for name, tool in report.user_properties if name == "accepted by")
    for tool in wanted_tools(config):
        terminalreporter.write_line(f"{tool} accepted {counts[tool]} kernels")
