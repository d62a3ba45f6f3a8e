import pytest

import kern


@pytest.fixture(autouse=True)
def on_cpu():
    with kern.device("cpu"):
        yield
