"""The options that the folders of tests share, and a disk cache that starts empty."""

import os
import shutil
import tempfile


def pytest_configure(config):
    os.environ["KERN_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="kern-cache-")
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


def pytest_addoption(parser):
    parser.addoption("--device", action="append", help="a device to run kernels on; repeatable; the default is cpu")
    parser.addoption("--huge", action="store_true", help="run the tests that need more than 2 GiB")
    parser.addoption("--cold", action="store_true", help="run the tests in which pip compiles all of kern")
