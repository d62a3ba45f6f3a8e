"""Times kern beside its peers: utils/run python utils/bench/run.py SUITE [NAME...]"""

import argparse
import json
import sys
from pathlib import Path

import kern
from harness import BenchmarkError, Options
from suites import (
    algorithms,
    checks,
    compiling,
    cpu,
    cuda,
    groups,
    latency,
    portable,
    programs,
    python,
    scaling,
    streams,
)

SUITES = {
    "cpu": cpu,
    "programs": programs,
    "python": python,
    "latency": latency,
    "checks": checks,
    "compile": compiling,
    "scaling": scaling,
    "cuda": cuda,
    "groups": groups,
    "portable": portable,
    "algorithms": algorithms,
    "streams": streams,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Times kern beside its peers, and checks every result.")
    suites = parser.add_subparsers(dest="suite", required=True)
    for name, suite in SUITES.items():
        about = suite.__doc__ or ""
        command = suites.add_parser(name, help=about.partition("\n")[0], description=about)
        command.add_argument("names", nargs="*", metavar="NAME", help=f"run only these: {', '.join(suite.NAMES)}")
        command.add_argument("--rounds", type=int, default=9, help="the turns that each contestant gets (default: 9)")
        output = command.add_mutually_exclusive_group()
        output.add_argument("--verbose", action="store_true", help="show every contestant")
        output.add_argument("--json", action="store_true", help="print only the list of results")
        if suite in (cpu, programs):
            command.add_argument("--peers", help="use only these, and install nothing: ispc,openmp,numba, or none")
        if suite is portable:
            command.add_argument("--device", help="an OpenCL or Vulkan device of this machine; installs nothing")
        if suite in (groups, latency, algorithms, streams, programs):
            command.add_argument("--device", help="cpu or cuda (default: the fastest present)")
        if suite in (groups, latency, algorithms, streams):
            command.add_argument("--peers", choices=["none"], help="time kern alone, and install nothing")
        if suite is scaling:
            command.add_argument("--sizes", type=int, nargs="+", metavar="POWER", help="statements, as powers of ten")
        if suite is algorithms:
            command.add_argument("--sizes", type=int, nargs="+", metavar="POWER", help="lengths, as powers of two")
            command.add_argument("--plot", type=Path, metavar="FILE", help="draw the results, as .svg or .png")
    arguments = parser.parse_args()

    suite = SUITES[arguments.suite]
    for name in arguments.names:
        if name not in suite.NAMES:
            parser.error(f"{arguments.suite} has no benchmark '{name}', only {', '.join(suite.NAMES)}")
    if arguments.rounds < 1:
        parser.error("--rounds is at least 1")
    options = Options(
        names=arguments.names or suite.NAMES,
        rounds=arguments.rounds,
        device=getattr(arguments, "device", None),
        peers=getattr(arguments, "peers", None),
        verbose=arguments.verbose,
        quiet=arguments.json,
        sizes=getattr(arguments, "sizes", None) or (),
        plot=getattr(arguments, "plot", None),
    )

    results = []
    for result in suite.run(options):
        options.say(str(result))
        results.append(result.as_json())
    if arguments.json:
        print(json.dumps(results, indent=1))


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, kern.Error) as error:
        sys.exit(f"error: {error}")
