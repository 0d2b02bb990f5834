"""Measures Serac beside other catalogs and the physical limits. docs/benchmarks.md gives the method."""

import argparse
import importlib
import resource
from dataclasses import replace

from bench import compare, grants, maintenance, measure, plan, planning, servers, signing
from support import Minio, Postgres
from support.environment import serac_binary

AGAINST_ITSELF = {"grants": grants.compare, "signing": signing.compare}
GROUPS = [*compare.GROUPS, *AGAINST_ITSELF]
# Too long for the default run.
ON_REQUEST = ["scale", "planning", "maintenance"]
# Its smoke test is with the console's tests, which have a browser.
IN_A_BROWSER = "console"


def parse_arguments():
    choices = ", ".join([*GROUPS, *ON_REQUEST, IN_A_BROWSER])
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"ONLY: run some of {choices}")
    parser.add_argument("--smoke", action="store_true", help="SMOKE=1: only show that the benchmark works")
    parser.add_argument("--no-peers", action="store_true", help="NO_PEERS=1: short rounds, against the limits alone")
    parser.add_argument("--duration", type=int, help="DURATION: the seconds of each round")
    arguments = parser.parse_args()
    arguments.only = " ".join(arguments.only).replace(",", " ").lower().split()
    if unknown := set(arguments.only) - {*GROUPS, *ON_REQUEST, IN_A_BROWSER}:
        parser.error(f"there is no {', '.join(sorted(unknown))}; choose from {choices}")
    if arguments.duration is not None and arguments.duration < 1:
        parser.error("the duration must be at least 1")
    return arguments


def main():
    arguments = parse_arguments()
    groups = arguments.only or [*GROUPS, *(ON_REQUEST if arguments.smoke else [])]
    chosen = plan.SMOKE if arguments.smoke else plan.WITHOUT_PEERS if arguments.no_peers else plan.FULL
    chosen = replace(chosen, seconds=arguments.duration or chosen.seconds)
    # For wrk's thousand connections.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    if set(groups) & set(GROUPS):
        with Postgres(fsync="on") as postgres, Minio() as minio:
            if compared := [group for group in compare.GROUPS if group in groups]:
                chart_path = serac_binary().with_name("benchmarks.svg")
                compare.compare(
                    postgres, minio, compared, chosen, with_peers=not arguments.no_peers, chart_path=chart_path
                )
            for group, run in AGAINST_ITSELF.items():
                if group in groups:
                    with servers.serac(postgres, minio) as serac:
                        run(serac, minio, replace(chosen, seconds=arguments.duration or 1))
    if "scale" in groups:
        importlib.import_module("bench.scale").main(arguments.smoke)
    if "planning" in groups:
        with Postgres(fsync="on") as postgres:
            planning.compare(postgres, planning.SMOKE if arguments.smoke else planning.FULL)
    if "maintenance" in groups:
        maintenance.main(arguments.smoke, with_spark=not arguments.no_peers)
    if IN_A_BROWSER in groups:
        importlib.import_module("bench.console").main(arguments.smoke)
    measure.progress("Done")


if __name__ == "__main__":
    main()
