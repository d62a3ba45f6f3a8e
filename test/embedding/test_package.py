"""The installed package: its files, pkg-config, the plugin, the language server, and other copies of LLVM."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples"
MLIR_OPT = "/usr/lib/llvm-22/bin/mlir-opt"


def test_no_description_names_where_it_was_built_or_installed(prefix):
    texts = {path.name: path.read_text() for path in prefix.rglob("*") if path.suffix in (".cmake", ".pc")}
    assert "KernConfig.cmake" in texts
    assert [name for name, text in texts.items() if str(ROOT) in text or str(prefix.parent) in text] == []


@pytest.mark.parametrize("library", ["runtime", "compiler"])
def test_the_libraries_export_their_own_names_alone(run, prefix, library):
    names = run("nm", "-D", "--defined-only", "--format=just-symbols", prefix / f"lib/libkern-{library}.so").split()
    assert {name[:5] for name in names} == {"kern_"}


def test_pkg_config_and_the_wrappers_in_cpp17(run, prefix, tmp_path):
    (tmp_path / "kern").symlink_to(prefix)  # pkg-config has its own way to write other letters.
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "kern-compiler",
        "kern-runtime",
        PKG_CONFIG_PATH=str(tmp_path / "kern/lib/pkgconfig"),
    )
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run(
        "c++",
        "-std=c++17",
        *warnings,
        Path(__file__).with_name("wrappers.cpp"),
        *shlex.split(flags),
        "-o",
        tmp_path / "a",
    )
    assert run(tmp_path / "a", LD_LIBRARY_PATH=str(prefix / "lib")).splitlines() == [
        "0 3 6 9",
        "read-only: 5",
        "no entry: 5",
        "too large: 5",
        "no device: 3",
        "mine.lang:7:2",
    ]


@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]])
def test_a_header_compiles_whatever_the_names_are(run, prefix, tmp_path, compiler):
    (tmp_path / "a.mlir").write_text(
        """kern.kernel @"größe */ \\22"[%i: si64](%int: f16, %stream: !kern.view<?x3xui8, strided<[?, ?]>>) {
          kern.return
        }
        kern.kernel @"größe ?"[%i: si64, %j: si64](%a.b: ui64, %a_b: i1, %c: !kern.view<f64>) { kern.return }
        kern.program @load() { kern.return }""",
        encoding="utf-8",
    )
    run(prefix / "bin/kern-translate", tmp_path / "a.mlir", "--to-artifact", "-o", tmp_path / "a.kern")
    run(prefix / "bin/kern-translate", tmp_path / "a.kern", "--to-header", "--name=k", "-o", tmp_path / "k.h")
    (tmp_path / "a.c").write_text('#include "k.h"\n')
    run(
        *compiler,
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        "-fsyntax-only",
        "-I",
        prefix / "include",
        tmp_path / "a.c",
    )
    assert (tmp_path / "k.h").read_text(encoding="ascii").count("static inline") == 4


def test_the_runtime_installs_alone(run, tree, tmp_path):
    run("cmake", "--install", tree, "--prefix", tmp_path / "kern", "--component", "runtime")
    project = "cmake_minimum_required(VERSION 3.25)\nproject(A C)\nfind_package(Kern REQUIRED {})"
    configure = "cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path / 'kern'}"
    (tmp_path / "CMakeLists.txt").write_text(project.format(""))
    run(*configure)
    (tmp_path / "CMakeLists.txt").write_text(project.format("COMPONENTS compiler"))
    assert "component 'compiler' is not installed" in " ".join(run(*configure, status=1).split())


@pytest.mark.parametrize("target", ["x86-64-v3", "sm_90", "opencl", "vulkan"])
@pytest.mark.parametrize("example", ["wave", "sum_of_squares"])
def test_the_plugin_makes_what_kern_opt_makes(run, prefix, example, target):
    plugin, source = prefix / "lib/kern/KernPlugin.so", EXAMPLES / f"{example}.mlir"
    loading = f"--load-dialect-plugin={plugin}", f"--load-pass-plugin={plugin}"
    passes = f"--pass-pipeline=builtin.module(kern-compile{{target={target}}})"
    assert run(MLIR_OPT, *loading, passes, source) == run(prefix / "bin/kern-opt", passes, source)


def test_the_language_server_reports_a_fault_of_the_dialect(prefix):
    document = {"uri": "file:///a.mlir", "languageId": "mlir", "version": 1}
    document["text"] = "kern.func @f() {\n  %x = kern.call @absent()\n}\n"
    calls = [
        {"id": 0, "method": "initialize", "params": {"rootPath": "/", "capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0"} | call) for call in calls]
    given = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    done = subprocess.run(
        prefix / "bin/kern-lsp-server", input=given.encode(), capture_output=True, timeout=60, check=True
    )
    replies = [json.loads(part.partition(b"\r\n\r\n")[2]) for part in done.stdout.split(b"Content-Length")[1:]]
    (fault,) = replies[1]["params"]["diagnostics"]
    assert ("absent" in fault["message"], fault["range"]["start"]["line"]) == (True, 1)


@pytest.mark.parametrize("order", ["numba,cpu,opencl,vulkan", "cpu,vulkan,opencl,numba", "vulkan,opencl,numba,cpu"])
def test_kern_runs_beside_other_copies_of_llvm(run, tmp_path, order):
    (tmp_path / "main.py").write_text("""
import sys
import numpy as np

def wave(i, out, turn):
    out[i] = i * i + turn

for turn, name in enumerate(sys.argv[1].split(",") * 2):
    out = np.zeros(4, "i4")
    if name == "numba":
        import numba
        numba.njit(wave)(3, out, turn)
    else:
        import kern
        with kern.device(name):
            kern.kernel(wave)[4](out, kern.const(turn))
    print(out[3], end=" ")
maps = open("/proc/self/maps").read()
print(*(name in maps for name in ("libllvmlite", "libpocl", "libvulkan_lvp", "libkern-compiler")))
""")
    output = run(sys.executable, tmp_path / "main.py", order, KERN_CACHE_SIZE="0")
    assert output == "9 10 11 12 13 14 15 16 True True True True\n"
