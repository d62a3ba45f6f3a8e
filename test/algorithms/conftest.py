import pytest
from each_device import dev, pytest_generate_tests  # noqa: F401


@pytest.fixture
def fast(dev):  # noqa: F811
    if dev.kind == "debug":
        pytest.skip("too large for the debug device")
    return dev
