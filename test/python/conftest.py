"""Devices for the tests of arrays and launches."""

import pytest

import kern


@pytest.fixture(scope="session")
def apart():
    """The CPU, treated like a device that has its own memory: every copy that a GPU needs is made, and kernels run."""
    return kern.Device._open("cpu", shares_host_memory=False)


@pytest.fixture(params=["in-place", "apart"])
def any_device(request, apart):
    with kern.device("cpu") if request.param == "in-place" else apart as device:
        yield device
        device.synchronize()
