"""The device under test, for each `--device`."""

import pytest

import kern


def pytest_generate_tests(metafunc):
    if "dev" in metafunc.fixturenames:
        metafunc.parametrize("dev", metafunc.config.getoption("--device") or ["cpu"], indirect=True)


@pytest.fixture
def dev(request):
    with kern.device(request.param) as device:
        yield device
        device.synchronize()
