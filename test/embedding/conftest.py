"""kern as `cmake --install` gives it, moved to another folder, and the examples built against that."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples/embedding"


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", metafunc.config.getoption("--device") or ["cpu", "opencl", "vulkan"])


@pytest.fixture(scope="session")
def run():
    def run(*command, status=0, **environment):
        """Gives stdout, or stderr where a failure is expected."""
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture(scope="session")
def tree():
    return Path(shutil.which("kern-opt")).parents[1]


@pytest.fixture(scope="session")
def prefix(run, tree, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", tree, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "größe 2")
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def built(run, prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    settings = {"PREFIX_PATH": prefix, "C_COMPILER": "clang-22", "CXX_COMPILER": "clang++-22"}
    settings |= dict.fromkeys(["C_FLAGS", "CXX_FLAGS"], "-Wall -Wextra -Wpedantic -Werror")
    settings |= {"EXPORT_COMPILE_COMMANDS": "ON"}
    run("cmake", "-GNinja", "-S", EXAMPLES, "-B", folder, *(f"-DCMAKE_{name}={to}" for name, to in settings.items()))
    run("cmake", "--build", folder)
    yield folder
    shutil.rmtree(folder)
