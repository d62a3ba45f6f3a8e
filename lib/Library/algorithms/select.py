"""Select. `parts` holds the output for what is kept, and perhaps one for the rest. `keep` also takes the position."""

import select_cores
import select_groups
import tuning

import kern


def write_zero(i, count):
    count[i] = 0


def run(target, x, parts, count, keep):
    kern.dispatch(write_zero, int(len(x) == 0), count)
    if tuning.family(target) == "cores":
        select_cores.run(target, x, parts, count, keep)
    elif tuning.family(target) == "single pass":
        select_groups.in_one_pass(target, x, parts, count, keep)
    else:
        select_groups.in_two_passes(target, x, parts, count, keep)
