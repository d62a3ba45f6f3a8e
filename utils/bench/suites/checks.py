"""What bounds checks cost on the CPU: each kernel with them beside itself without."""

from collections.abc import Iterator

import kern
from harness import Options, Result, race, stopwatch
from workloads import WORKLOADS

NAMES = list(WORKLOADS)


def run(options: Options) -> Iterator[Result]:
    device = kern.device("cpu")
    options.say(f"{device.name}, {device.compute_units} threads; best of {options.rounds} interleaved rounds")
    for name in options.names:
        workload = WORKLOADS[name]()
        for form in workload.forms:
            turns = {}
            for checks in (True, False):
                call = workload.bind_kern(form, "py", checks=checks)
                workload.check_kern(call, fast_math=False)
                turns[checks] = stopwatch(call, workload.calls_per_turn)
            seconds = race(turns, options.rounds)
            yield Result(form, seconds[True], "kern without checks", seconds[False])
