"""Scan. It is inclusive if `identity` is None."""

import folding
import scan_cores
import scan_groups
import tuning


def run(target, x, out, map, op, neutral, identity):
    fold = folding.make(map, op, neutral, out.dtype)
    if tuning.family(target) == "cores":
        scan_cores.run(target, x, out, fold, identity)
    elif tuning.family(target) == "single pass":
        scan_groups.in_one_pass(target, x, out, fold, identity)
    else:
        scan_groups.in_two_passes(target, x, out, fold, identity)
