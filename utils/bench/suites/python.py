"""Each CPU benchmark in Python beside the same kernel in kern IR. A note compares their machine code."""

import re
from collections import Counter
from collections.abc import Iterator

import kern
from harness import Options, Result, race, stopwatch
from ir_kernels import compile_file
from workloads import LANGUAGES, WORKLOADS, Workload, python_kernel

NAMES = list(WORKLOADS)


def mnemonics(assembly: str) -> Counter[str]:
    return Counter(re.findall(r"^\t([a-z]\w*)", assembly, re.MULTILINE))


def compare_code(workload: Workload, form: str, device: kern.Device) -> str:
    compiled = python_kernel(form).compile(*workload.arguments, target=device.target, rank=len(workload.forms[form]))
    ours = mnemonics(str(compiled.code))
    theirs = mnemonics(compile_file(workload.source, f"{form}_f32", device.target, emit="assembly").decode())
    if ours == theirs:
        return f"the same {ours.total()} instructions, but for operands and order"
    ours.subtract(theirs)
    changes = ", ".join(f"{count:+} {name}" for name, count in ours.most_common() if count)
    return f"{theirs.total()} instructions from .mlir; Python has {changes}"


def run(options: Options) -> Iterator[Result]:
    device = kern.device("cpu")
    options.say(f"{device.name}, {device.compute_units} threads; best of {options.rounds} interleaved rounds")
    for name in options.names:
        workload = WORKLOADS[name]()
        for form in workload.forms:
            turns = {}
            for language in LANGUAGES:
                call = workload.bind_kern(form, language)
                workload.check_kern(call, fast_math=False)
                turns[language] = stopwatch(call, workload.calls_per_turn)
            seconds = race(turns, options.rounds)
            note = compare_code(workload, form, device)
            yield Result(form, seconds["py"], "kern from .mlir", seconds["mlir"], notes=[note])
