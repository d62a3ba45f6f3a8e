"""Configures lit for the .mlir files under test/lit. It tests the tools that are on PATH: `utils/test lit`."""

import os
import re
import shutil
from pathlib import Path

import lit.formats

LLVM_TOOLS = "/usr/lib/llvm-22/bin"  # FileCheck, not, count and split-file

kern_opt = shutil.which("kern-opt") or lit_config.fatal("kern-opt is not on PATH; run `utils/test lit`")

config.name = "kern"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(Path(__file__).resolve().parent)
config.test_exec_root = str(Path(kern_opt).resolve().parents[1] / "test")
config.environment["PATH"] = os.pathsep.join([os.path.dirname(kern_opt), LLVM_TOOLS, os.environ["PATH"]])

# `... | %ptxas -arch=sm_90` assembles its input. Without the CUDA toolkit it only reads it.
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
    config.substitutions.append(("%ptxas", "ptxas - -o %t.cubin"))
else:
    lit_config.note("ptxas is not installed, so PTX is matched but not assembled")
    config.substitutions.append(("%ptxas", "sh -c 'cat >/dev/null' ptxas"))

# Compiles OpenCL C 1.2 to LLVM IR.
config.substitutions.append(("%clang_cl", "clang -x cl -cl-std=CL1.2 --target=spir64 -Werror -S -emit-llvm -o -"))

cache = Path(config.test_exec_root).with_name("CMakeCache.txt")
if cache.exists() and re.search(rb"(?m)^KERN_LIBDEVICE:\w+=.*\.bc$", cache.read_bytes()):
    config.available_features.add("libdevice")

# lit puts paths into RUN lines unquoted. A test runs in the folder that holds its Output folder.
if " " in config.test_source_root + config.test_exec_root:
    config.substitutions += [(r"%s\b", '"%s"'), (r"%S\b", '"%S"'), (r"%t\b", "Output/%basename_t.tmp")]
