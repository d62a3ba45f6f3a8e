"""The programs of docs/examples/embedding."""

import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples/embedding"
DOTNET = ROOT / "build/dotnet/lib/dotnet/dotnet"
PRICES = "8 10 10 16 16 16\n0 0 10 0 25 12.5\n1 1 1 2 3 4\n"


def test_tiny(run, built, device):
    assert run(built / "tiny", EXAMPLES / "prices.tiny", device) == PRICES


def test_tiny_is_tiny():
    assert len((EXAMPLES / "tiny.cpp").read_text(encoding="utf-8").splitlines()) < 500


def test_tiny_reads_a_file_from_windows(run, built, tmp_path):
    path = tmp_path / "größe.tiny"
    path.write_text((EXAMPLES / "prices.tiny").read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert run(built / "tiny", path, "cpu") == PRICES


def test_tiny_scans_many_tiles_with_an_operator_that_does_not_commute(run, built, device, tmp_path):
    items = [(k * 7919) % 1000 for k in range(50_000)]
    lines = [f"int x = {items}", "def first(a, b) = a", "def last(a, b) = b", "int y = scan first x", "print y"]
    (tmp_path / "a").write_text("\n".join([*lines, "int y = scan last x", "print y"]))
    assert run(built / "tiny", tmp_path / "a", device).split() == [*map(str, [items[0]] * len(items) + items)]


def test_diagnostics_have_the_places_of_the_language(run, built, tmp_path):
    (path := tmp_path / "a").write_text("def odd(v) = v & 1\nfloat x = [1.5]\nint y = 2 * odd(x)\n")
    fault, call = run(built / "tiny", path, "cpu", status=1).splitlines()
    assert fault.startswith(f"{path}:1:16: ")
    assert call == f"{path}:3:13: in the call of odd with f32"


def test_ahead_of_time(run, built, device):
    assert run(built / "ahead", device).endswith(" the first 100 odd numbers add up to 1333300\n")


def test_ahead_of_time_needs_a_small_runtime_alone(run, built, prefix, tmp_path):
    run("strip", "-o", tmp_path / "libkern-runtime.so", prefix / "lib/libkern-runtime.so")
    assert (prefix / "lib/libkern-runtime.so").stat().st_size < 2_000_000
    loaded = run(built / "ahead", "cpu", LD_LIBRARY_PATH=str(tmp_path))
    assert loaded.startswith("cpu: ")
    needed = run("ldd", built / "ahead", LD_LIBRARY_PATH=str(tmp_path))
    assert str(tmp_path) in needed
    assert not any(name in needed for name in ("compiler", "LLVM", "MLIR"))


def test_from_mlir(run, built, device):
    output = run(built / "from_mlir", device)
    assert "nvvm.kernel" in output
    assert output.endswith("\n0, 1, 4, 9, 16\n")


@pytest.fixture(scope="module")
def assembly(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dotnet")
    for name in ("Saxpy.cs", "Saxpy.csproj"):
        shutil.copy(EXAMPLES / name, folder)
    quiet = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_HOME": str(folder), "DOTNET_NOLOGO": "1"}
    run(DOTNET, "build", folder, "--disable-build-servers", "--source", folder, "-o", folder / "out", **quiet)
    return folder / "out/Saxpy.dll"


def test_c_sharp(run, prefix, assembly, device):
    assert run(DOTNET, assembly, device, LD_LIBRARY_PATH=str(prefix / "lib")) == "1 3.5 6 8.5\n"


def test_they_pass_the_linter(run, built):
    assert "3 sources" in run(sys.executable, ROOT / "utils/lint/tidy.py", built, EXAMPLES)
