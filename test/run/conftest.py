"""Gives each test the fixture `dev`, once for each `--device`: `pytest test/run --device cpu --device cuda`."""

import pytest

pytest.register_assert_rewrite("harness")


def pytest_generate_tests(metafunc):
    if "dev" in metafunc.fixturenames:
        metafunc.parametrize("dev", metafunc.config.getoption("device", None) or ["cpu"], indirect=True)


@pytest.fixture
def dev(request, tmp_path):
    from harness import Device

    return Device(request.param, tmp_path)


@pytest.fixture
def devices(dev):
    return [*filter(None, [dev, dev.plainer()])]
