"""kern, installed by pip in a clean virtual environment outside the checkout, with nothing else on PATH.

The wheel is packed from the checkout's build. With --cold, pip instead builds kern from its sources and from git.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# What every Linux system that runs NumPy has.
SYSTEM_LIBRARIES = {"libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1", "ld-linux-x86-64.so.2"}
SCRIPT = """
import numpy as np, kern

@kern.kernel
def wave(i, out):
    out[i] = kern.sin(kern.f32(0.1) * i)

out = np.zeros(1000, "f4")
wave[1000](out)
np.testing.assert_allclose(out, np.sin(np.float32(0.1) * np.arange(1000, dtype="f4")), atol=1e-6)
assert ".entry" in wave.compile(out, target="sm_90").code
print(open("/proc/self/maps").read())
"""


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return Path(run(ROOT / "utils/wheel", tmp_path_factory.mktemp("wheel")).strip())


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    """The unpacked source distribution."""
    folder = tmp_path_factory.mktemp("sdist")
    script = "import sys; from scikit_build_core.build import build_sdist; build_sdist(sys.argv[1])"
    run(sys.executable, "-c", script, folder, cwd=ROOT)
    with tarfile.open(*folder.iterdir()) as archive:
        archive.extractall(folder)
    return next(path for path in folder.iterdir() if path.is_dir())


class Installation:
    def __init__(self, folder, requirement, cwd):
        self.folder = folder.resolve()
        run(sys.executable, "-m", "venv", folder)
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        run(folder / "bin/python", "-m", "pip", "install", requirement, cwd=cwd, env=environment)
        (self.package,) = self.folder.glob("lib/python3*/site-packages/kern")
        self.options = {"cwd": folder, "env": {"PATH": str(folder / "bin"), "HOME": str(folder), "KERN_DEVICE": "cpu"}}

    def run(self, *command, **options):
        return run(*command, **self.options, **options)


def pytest_generate_tests(metafunc):
    if "installed" in metafunc.fixturenames:
        ways = ["sources", "git"] if metafunc.config.getoption("--cold") else ["wheel"]
        metafunc.parametrize("installed", ways, indirect=True, scope="module")


@pytest.fixture(scope="module")
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean") / "a venv"
    if request.param == "wheel":
        yield Installation(folder, request.getfixturevalue("wheel"), folder.parent)
    elif request.param == "sources":
        yield Installation(folder, ".", request.getfixturevalue("sdist"))
    else:
        yield Installation(folder, f"git+{ROOT.as_uri()}", folder.parent)
    shutil.rmtree(folder)


def test_the_wheel_is_under_40_mb(wheel):
    assert wheel.stat().st_size < 40e6


def test_the_wheel_holds_the_package_its_stubs_and_the_notices(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    sources = {str(path.relative_to(ROOT / "python")) for path in (ROOT / "python/kern").rglob("*.py*")}
    assert {name for name in sources if "__pycache__" not in name} <= names
    assert {"kern/py.typed", "kern/__init__.pyi", "kern/_native.pyi"} <= names
    assert any(name.endswith(".dist-info/licenses/docs/notices.md") for name in names)
    assert {
        f"kern/licenses/{name}.txt"
        for name in ("Apache-2.0", "llvm", "libzstd", "zlib", "spirv-cross", "nanobind", "numpy")
    } <= names
    assert all(re.match(r"kern/|kern_compute-.*\.dist-info/", name) for name in names)


def configure(sources, tree, *options):
    """As pip's build does: without a preset, and with the compilers that built Python in the environment."""
    command = ["cmake", "-G", "Ninja", "-S", sources, "-B", tree, f"-DPython_EXECUTABLE={sys.executable}", *options]
    return subprocess.run(command, env=os.environ | {"CC": "gcc", "CXX": "g++"}, capture_output=True, text=True)


def test_the_sdist_configures_without_a_preset(sdist, tmp_path):
    assert not (sdist / "build").exists()
    done = configure(sdist, tmp_path, "-DKERN_BUILD_TESTS=OFF")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"^CMAKE_CXX_COMPILER:\w+=.*clang\+\+", (tmp_path / "CMakeCache.txt").read_text(), re.MULTILINE)
    run("ninja", "-C", tmp_path, "-n", "-t", "commands", "kern-python", "kern-run")


def test_a_build_without_mlir_says_what_to_install(sdist, tmp_path):
    done = configure(sdist, tmp_path, "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON")
    assert done.returncode != 0
    assert re.search(r"cannot find MLIR 22.*apt-get install .*libmlir-22-dev", done.stderr, re.DOTALL)


def test_a_kernel_runs_and_loads_nothing_from_the_checkout_or_llvm(installed):
    (installed.folder / "wave_script.py").write_text(SCRIPT)
    maps = installed.run("python", "wave_script.py")
    assert f"{installed.package}/lib/libkern-compiler.so" in maps
    assert not re.search(rf"{re.escape(str(ROOT))}/|libLLVM|libMLIR", maps)


def test_binaries_need_only_each_other_and_the_system(installed):
    binaries = [*installed.package.rglob("*.so"), *installed.package.glob("bin/*")]
    assert len(binaries) == 7
    for binary in binaries:
        dynamic = run("readelf", "--dynamic", binary)
        assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)) <= SYSTEM_LIBRARIES | {path.name for path in binaries}
        assert set(re.findall(r"PATH\).*\[(.*)\]", dynamic)) <= {"$ORIGIN/lib", "$ORIGIN/../lib"}


def test_the_tools_are_on_path(installed):
    source = shutil.copy(ROOT / "docs/examples/wave.mlir", installed.folder)
    assert "f32" in installed.run("kern-opt", "--kern-specialize", input=Path(source).read_text())
    installed.run("kern-run", source, "--kernel", "wave", "--extent", "8", "f32[8]:wave.npy")
    assert installed.run("python", "-c", "import numpy; print(f'{numpy.load(\"wave.npy\")[5]:.4f}')") == "0.4794\n"
    assert "USAGE" in installed.run("kern-lsp-server", "--help")
    # The same PTX as the checkout's shows that the same library went in, with libdevice if there is one.
    translate = [source, "--to-ptx", "--target=sm_90"]
    assert installed.run("kern-translate", *translate) == run(ROOT / "build/default/bin/kern-translate", *translate)


def test_a_tool_keeps_its_status_and_signals(installed):
    command = ["kern-run", "absent.mlir", "--kernel", "k", "--extent", "1"]
    done = subprocess.run(command, **installed.options, capture_output=True)
    assert (done.returncode, b"absent.mlir" in done.stderr) == (1, True)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        done = subprocess.run(["kern-opt", ROOT / "docs/examples/wave.mlir"], **installed.options, stdout=closed)
    assert done.returncode == -signal.SIGPIPE


def test_the_version_and_the_devices_are_listed(installed):
    version = installed.run("python", "-c", "import importlib.metadata as m; print(m.version('kern-compute'))").strip()
    assert re.match(rf"kern {re.escape(version)}\n.*cpu:0 .*the default", installed.run("python", "-m", "kern"), re.S)
