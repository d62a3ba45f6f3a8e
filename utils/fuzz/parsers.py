"""Fuzzes what reads users' bytes, with libFuzzer under AddressSanitizer and UndefinedBehaviorSanitizer.

    utils/run python utils/fuzz/parsers.py --seconds 600

`compiler` also takes each valid module through the pipeline. Inputs that reach new code are kept in build/fuzz/NAME for
the next run. One that fails is saved beside that folder, and `build/sanitize/bin/kern-fuzz --parser=NAME FILE` repeats
it.
"""

import argparse
import hashlib
import io
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "build/fuzz"
MOST_BYTES = 6000


def texts() -> Iterator[bytes]:
    """The modules of the lit tests and the examples, valid or not, without their comments."""
    for path in sorted([*ROOT.glob("test/lit/**/*.mlir"), *ROOT.glob("docs/examples/*.mlir")]):
        for part in path.read_bytes().split(b"// -----"):
            text = re.sub(rb"\s*//.*", b"", part).strip()
            yield from [text] if len(text) <= MOST_BYTES else re.split(rb"(?<=\n\})\n", text)


def outputs(inputs: Iterable[bytes], *command: str) -> Iterator[bytes]:
    """What a tool makes of the inputs that it accepts."""
    results = (subprocess.run(command, input=text, capture_output=True) for text in inputs)
    return (result.stdout for result in results if result.returncode == 0)


def bytecodes() -> Iterator[bytes]:
    """Most lose their checksums, which would keep every change from the reader."""
    for number, code in enumerate(outputs(texts(), "kern-opt", "--emit-bytecode")):
        yield code.replace(b"kern", b"MLIR", 1) if number % 10 else code


def artifacts() -> Iterator[bytes]:
    entries = [text for text in texts() if b"kern.instance" in text or b"kern.program" in text]
    yield from outputs(entries, "kern-translate", "--to-artifact", "--target=opencl")
    yield from outputs(entries[::8], "kern-translate", "--to-artifact", "--target=debug,vulkan")


def arrays() -> Iterator[bytes]:
    for number, dtype in enumerate(["?", "i1", "<u2", ">i4", "<i8", ">f2", "<f4", ">f8", "c8", "i4,f4", "U2"]):
        for shape in [(), (5,), (2, 3), (0, 2), (2, 1, 3)]:
            file = io.BytesIO()
            np.lib.format.write_array(file, np.ones(shape, dtype, "F" if number % 2 else "C"), (number % 3 + 1, 0))
            yield file.getvalue()


def command_lines() -> Iterator[bytes]:
    for line in [
        "a.mlir --kernel saxpy --extent 3,4 2.5 -7 true f16=1e-3 u64=18446744073709551615 x.npy x.npy:y.npy",
        "a.kern --program=scan --device cuda:1 --time --fast-math --no-checks f32[512,0x10]:y.npy bool[] -- -inf",
        "--kernel=k --group-size 8,8 --extent=9223372036854775807 - i8=-128 nan a:b:c.npy",
        "--list-devices --help",
    ]:
        yield line.replace(" ", "\n").encode()


SEEDS: dict[str, Callable[[], Iterable[bytes]]] = {
    "syntax": texts,
    "bytecode": bytecodes,
    "artifact": artifacts,
    "npy": arrays,
    "arguments": command_lines,
    "compiler": lambda: outputs(texts(), "kern-opt"),
}


def write_dictionary() -> Path:
    """The words of the dialect's syntax."""
    pattern = re.compile(rb"[!#]?kern\.[\w.]+|\b(?:[su]i|f)\d\d?\b|\b[a-z_]+(?=[(<]| =)")
    words = sorted({word for text in texts() for word in pattern.findall(text)})
    (path := FOLDER / "dictionary").write_bytes(b"".join(b'"%s"\n' % word for word in words))
    return path


def is_ours(command: list[str], crash: Path) -> bool:
    """Whether the input still fails, and in kern's code, other than where that asks MLIR to read an attribute."""
    whole_stacks = os.environ | {"ASAN_OPTIONS": "fast_unwind_on_malloc=0"}
    report = subprocess.run([*command, crash], capture_output=True, env=whole_stacks).stderr
    innermost = re.search(rb"#\d+ .*/(lib/[A-Z]|include/kern/).*|^Fault: ", report, re.MULTILINE)
    return innermost is not None and b"readNamedAttributes" not in innermost[0]


def fuzz(name: str, seconds: int, dictionary: Path) -> bool:
    corpus, log = FOLDER / name, FOLDER / f"{name}.log"
    corpus.mkdir(exist_ok=True)
    for seed in SEEDS[name]():
        if len(seed) <= MOST_BYTES:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    command = [f"{ROOT}/build/sanitize/bin/kern-fuzz", f"--parser={name}", str(corpus), f"-artifact_prefix={corpus}-"]
    command += [f"-max_total_time={seconds}", f"-max_len={MOST_BYTES}", "-timeout=60", "-print_final_stats=1"]
    command += [f"-dict={dictionary}"] * (name in ("syntax", "bytecode", "compiler"))
    # MLIR's reader trusts the counts in a file, so that run goes on after a fault, and the faults are sorted later.
    command += ["-fork=1", "-ignore_crashes=1", "-timeout=2", "-malloc_limit_mb=256"] * (name == "bytecode")
    with log.open("wb") as file:
        status = subprocess.run(command, stderr=file).returncode
    if name == "bytecode":
        faults = [path for path in FOLDER.glob("bytecode-crash-*") if is_ours(command[:2], path)]
        status, log = len(faults), next(iter(faults), log)
    if status != 0:
        print(f"{name}: a fault; see {log}", flush=True)
        return False
    inputs, edges = re.findall(rb"#(\d+)\W.*?cov: (\d+)", log.read_bytes())[-1]
    print(f"{name}: {int(inputs):,} inputs, {int(edges):,} edges", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(SEEDS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=60, help="for each (default: 60)")
    options = parser.parse_args()
    for name in set(options.names) - set(SEEDS):
        parser.error(f"there is no parser '{name}'")
    subprocess.run([ROOT / "utils/install", "test"], check=True)
    subprocess.run([ROOT / "utils/build", "sanitize", "kern-fuzz"], check=True)
    FOLDER.mkdir(exist_ok=True)
    dictionary = write_dictionary()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return int(
            not all(list(pool.map(lambda name: fuzz(name, options.seconds, dictionary), options.names or SEEDS)))
        )


if __name__ == "__main__":
    sys.exit(main())
