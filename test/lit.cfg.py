"""Configures lit for the .mlir files under test/lit. It tests the tools that are on PATH: `utils/test lit`."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import lit.formats

LLVM_TOOLS = "/usr/lib/llvm-22/bin"  # FileCheck, not, count and split-file


def without_spaces(folder):
    """lit puts paths into RUN lines unquoted, so a folder with a space in its path is reached through a link."""
    if " " not in str(folder):
        return folder
    link = Path(tempfile.mkdtemp(prefix="kern-lit-"), "link")
    link.symlink_to(folder)
    atexit.register(shutil.rmtree, link.parent)
    return link


kern_opt = shutil.which("kern-opt") or lit_config.fatal("kern-opt is not on PATH; run `utils/test lit`")

config.name = "kern"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(without_spaces(Path(__file__).resolve().parents[1]) / "test")
config.test_exec_root = str(without_spaces(Path(kern_opt).resolve().parents[1]) / "test")
config.environment["PATH"] = os.pathsep.join([os.path.dirname(kern_opt), LLVM_TOOLS, os.environ["PATH"]])

# `... | %ptxas -arch=sm_90` assembles its input. Without the CUDA toolkit it only reads it.
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
    config.substitutions.append(("%ptxas", "ptxas - -o %t.cubin"))
else:
    lit_config.note("ptxas is not installed, so PTX is matched but not assembled")
    config.substitutions.append(("%ptxas", "sh -c 'cat >/dev/null' ptxas"))
