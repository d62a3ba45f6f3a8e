"""Times kern on the CPU beside those peers that are as accurate.

A peer's results decide what it meets: exact kern, kern with fast_math if it fuses or its math is past 4 ulp, or nothing
if the task's judge refuses them.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from harness import BenchmarkError, Options, Result, format_seconds, race, stopwatch
from peers import Peer
from workloads import Task

MODES = {False: "kern", True: "kern fast_math"}
Call = Callable[[], object]


def compare(
    task: Task, forms: Callable[[bool], Mapping[str, Call]], rivals: list[Peer], options: Options
) -> list[Result]:
    """One result for each form of kern's in each mode, beside the fastest peer that it meets, with the worst first.

    `forms` takes whether fast_math is on.
    """
    calls, errors, dropped = {}, {}, []
    meets: dict[bool, list[str]] = {} if rivals else {False: [], True: []}
    for peer in filter(lambda peer: peer.has(task.name), rivals):
        call = peer.bind(task.name, task.extents, task.arguments)
        verdict = task.check(call)
        if not verdict.acceptable:
            dropped.append(f"{peer.name} ({verdict.error})")
            continue
        exact = verdict.exact and (not task.hides_math or peer.has_exact_math)
        meets.setdefault(not exact, []).append(peer.name)
        calls[peer.name], errors[peer.name] = call, f"{verdict.error}; meets {MODES[not exact]}"
    if not meets:
        raise BenchmarkError(f"no peer has a {task.name} that is accurate enough: {'; '.join(dropped)}")

    ours = {}
    for fast_math in meets:
        for form, call in forms(fast_math).items():
            name = ours[form, fast_math] = f"{MODES[fast_math]}: {form}"
            calls[name], errors[name] = call, task.check_kern(call, fast_math).error

    seconds = race({name: stopwatch(call, task.calls_per_turn) for name, call in calls.items()}, options.rounds)
    for name in sorted(seconds, key=seconds.__getitem__):
        options.detail(f"{name:<40}{format_seconds(seconds[name])}   {errors[name]}")

    results = []
    for (form, fast_math), name in ours.items():
        fastest = min(meets[fast_math], key=seconds.__getitem__, default=None)
        results.append(Result(form, seconds[name], fastest, seconds[fastest] if fastest else None, MODES[fast_math]))
    worst, *others = sorted(results, key=lambda result: -result.ratio)
    return [replace(worst, notes=[f"dropped: {'; '.join(dropped)}"] if dropped else []), *others]
