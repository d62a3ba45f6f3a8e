"""Gives each test the fixture `dev`, once for each `--device`: `pytest test/run --device cpu --device cuda`."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption("--device", action="append", help="a device to run kernels on; repeatable; the default is cpu")


def pytest_generate_tests(metafunc):
    if "dev" in metafunc.fixturenames:
        metafunc.parametrize("dev", metafunc.config.getoption("device", None) or ["cpu"], indirect=True)


@pytest.fixture
def dev(request, tmp_path):
    from harness import Device

    return Device(request.param, tmp_path)
