"""`pytest --ptx`: what a test compiled for its device is then compiled for CUDA, in both variants, and assembled."""

import os
import pickle
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TARGET = "sm_90"
accepted = set()


def pytest_addoption(parser):
    parser.addoption("--ptx", action="store_true", help=f"also compile each kernel for {TARGET}, and give it to ptxas")


def pytest_configure(config):
    if config.getoption("--ptx"):
        if not shutil.which("ptxas"):
            raise pytest.UsageError("--ptx needs ptxas on PATH; `utils/test cases` provides one")
        runpy.run_path(str(HERE / "sitecustomize.py"))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(HERE)]))


def assemble(job, folder):
    from kern import _cache

    path = folder / "kernel.ptx"
    path.write_bytes(_cache.compile_job(job, TARGET, emit="ptx"))
    assert b".entry" in path.read_bytes(), f"{path} holds no kernel"
    done = subprocess.run(["ptxas", f"-arch={TARGET}", path, "-o", os.devnull], capture_output=True, text=True)
    assert done.returncode == 0, f"ptxas refuses {path}:\n{done.stderr}"


@pytest.fixture(autouse=True)
def kernels_become_ptx(request, tmp_path_factory):
    if not request.config.getoption("--ptx"):
        yield
        return
    folder = tmp_path_factory.mktemp("jobs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERN_TEST_JOBS", str(folder))
        yield
    jobs = {pickle.loads(path.read_bytes()) for path in folder.iterdir()} - accepted
    for job in jobs:
        assemble(job, folder)
    accepted.update(jobs)
    request.node.user_properties.append(("ptx", len(jobs)))
    shutil.rmtree(folder)


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("--ptx"):
        reports = (report for reports in terminalreporter.stats.values() for report in reports)
        ends = (report for report in reports if getattr(report, "when", None) == "teardown")
        count = sum(dict(report.user_properties).get("ptx", 0) for report in ends)
        terminalreporter.write_line(f"ptxas accepted {count} kernels for {TARGET}")
