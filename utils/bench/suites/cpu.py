"""kern on the CPU, with bounds checks on, beside ISPC, OpenMP and Numba.

A peer's results decide what it meets: exact kern, kern with fast_math if it fuses or its math is past 4 ulp, or nothing
if it is off by more than 1e-4. Each line gives the worse of those two comparisons, with the fastest peer in it,
for the slower of the kernel in Python and in .mlir.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import kern
import peers
from harness import BenchmarkError, Options, Result, format_seconds, race, stopwatch
from workloads import LANGUAGES, WORKLOADS, Workload

NAMES = ["saxpy", "wave", "mandelbrot", "black_scholes", "stencil"]
MODES = {False: "kern", True: "kern fast_math"}


def compare(workload: Workload, rivals: list[peers.Peer], options: Options) -> Result:
    calls, errors = {}, {}
    meets: dict[bool, list[str]] = {}  # The peers for kern with and without fast_math.
    dropped = []
    for peer in rivals:
        call = peer.bind(workload.name, workload.extents, workload.arguments)
        verdict = workload.check(call)
        if not verdict.acceptable:
            dropped.append(f"{peer.name} ({verdict.error})")
            continue
        exact = verdict.exact and (not workload.hides_math or peer.has_exact_math)
        meets.setdefault(not exact, []).append(peer.name)
        calls[peer.name], errors[peer.name] = call, f"{verdict.error}; meets {MODES[not exact]}"
    if not meets:
        raise BenchmarkError(f"no peer is accurate enough on {workload.name}: {'; '.join(dropped)}")

    forms = {f"{form}.{language}": (form, language) for form in workload.forms for language in LANGUAGES}
    for fast_math in meets:
        for form in forms:
            name = f"{MODES[fast_math]}: {form}"
            calls[name] = workload.bind_kern(*forms[form], fast_math=fast_math)
            errors[name] = workload.check_kern(calls[name], fast_math).error

    seconds = race({name: stopwatch(call, workload.calls_per_turn) for name, call in calls.items()}, options.rounds)
    for name in sorted(seconds, key=seconds.__getitem__):
        options.detail(f"{name:<40}{format_seconds(seconds[name])}   {errors[name]}")

    def worst_comparison(form: str) -> Result:
        results = []
        for fast_math, names in meets.items():
            mode, fastest = MODES[fast_math], min(names, key=seconds.__getitem__)
            results.append(Result(form, seconds[f"{mode}: {form}"], fastest, seconds[fastest], mode))
        return max(results, key=lambda result: result.ratio)

    worst, *others = sorted(map(worst_comparison, forms), key=lambda result: -result.ratio)
    rest = (f"{other.name} takes {other.kern_seconds * 1e3:.2f} ms, ratio {other.ratio:.3f}" for other in others)
    notes = [f"that is {worst.name}; {'; '.join(rest)}"]
    if dropped:
        notes.append(f"dropped: {'; '.join(dropped)}")
    return replace(worst, name=workload.name, notes=notes)


def run(options: Options) -> Iterator[Result]:
    device = kern.device("cpu")
    with tempfile.TemporaryDirectory() as folder:
        rivals = peers.build(options.peers, device.compute_units, Path(folder))
    options.say(f"{device.name}, {device.compute_units} threads; best of {options.rounds} interleaved rounds")
    for name in options.names:
        yield compare(WORKLOADS[name](), rivals, options)
