from each_device import dev, pytest_generate_tests  # noqa: F401
