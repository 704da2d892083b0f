"""Start minidb and PostgreSQL, and measure them side by side."""

import argparse
from pathlib import Path

from examples.benchmark import ideas, queries
from examples.benchmark.servers import POSTGRES_SETTINGS, running_minidb
from examples.postgres import find_program, running_postgres

WORKLOADS = {
    workload.__name__: workload
    for workload in (ideas.gather, ideas.sort, ideas.send, ideas.start, queries.tpch, queries.growth, queries.planning)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.benchmark", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(WORKLOADS)} (default: all)"
    )
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--scale", type=float, default=1, help="a fraction of the full sizes, for a quick look")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of public test data")
    parser.add_argument("--timeout", type=float, default=20, help="the seconds after which a TPC-H query is stopped")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {unknown.pop()}")
    if not find_program("initdb"):
        parser.error("PostgreSQL's server programs are not installed")
    with running_postgres(**POSTGRES_SETTINGS) as postgres:
        for name in options.workloads or WORKLOADS:
            print(f"\n{WORKLOADS[name].__doc__}", flush=True)
            with running_minidb() as minidb:  # a new one, so that its first run is truly cold
                setup = ideas.Setup(minidb, postgres, options.rounds, options.scale, options.data, options.timeout)
                try:
                    for line in WORKLOADS[name](setup):
                        print(f"  {line}", flush=True)
                except FileNotFoundError as error:
                    print(f"  skipped: it needs {error.filename} (see --data, and the extra `benchmark`)")


if __name__ == "__main__":
    main()
