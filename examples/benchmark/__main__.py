"""Measure minidb beside PostgreSQL, MariaDB, Pgpool-II, sqlite3 and DuckDB, and print tables in Markdown."""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from attrs import evolve

from examples.arguments import picture_path, positive, tolerate_any_terminal
from examples.benchmark import files, ideas, indexes, inserts, joins, queries, short, transactions
from examples.benchmark.bench import Bench, Options, SkippedError, note
from examples.benchmark.results import Results
from examples.benchmark.servers import DUCKDB, MARIADB, PGPOOL, POSTGRES, SQLITE

Workload = Callable[[Bench], None]

IDEAS = (
    ideas.gather,
    ideas.aggregate,
    ideas.sort,
    ideas.ranges,
    ideas.send,
    ideas.send_mysql,
    inserts.route,
    inserts.proxy,
    inserts.insert,
)
AT_TWO_SIZES = (*IDEAS, indexes.indexes)
"""These also run at a tenth of the size, to show how they grow."""
USUAL = (
    *AT_TWO_SIZES,
    short.pgbench,
    short.updates,
    transactions.serializable,
    transactions.recursion,
    transactions.executemany,
    files.commits,
    files.opening,
    queries.start,
    queries.planning,
    joins.joins,
    queries.tpch,
)
SLOW = queries.growth, transactions.catalog
WORKLOADS: dict[str, Workload] = {workload.__name__: workload for workload in (*USUAL, *SLOW)}


def main(arguments: list[str] | None = None) -> int:
    tolerate_any_terminal()
    parser = _parser()
    given = parser.parse_args(arguments)
    if unknown := set(given.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {unknown.pop()}")
    options = Options(given.rounds, given.allowance, given.scale, given.data, given.timeout, frozenset(given.without))
    smaller = evolve(
        options, scale=options.scale / 10, allowance=options.allowance / 10, without=options.without | {SQLITE, DUCKDB}
    )
    results, tenth, all_ran = Results(), Results(), True
    for workload in [WORKLOADS[name] for name in dict.fromkeys(given.workloads)] or USUAL:
        note(f"{workload.__name__}: {workload.__doc__}")
        all_ran &= _run(workload, options, results)
        if workload in AT_TWO_SIZES and not given.one_size:
            note(f"{workload.__name__}, at a tenth of the size")
            all_ran &= _run(workload, smaller, tenth)
    if options.scale != 1:
        print(f"The sizes are {options.scale:g} of the full ones, for which the bars are meant.\n")
    print(results.markdown(tenth))
    if given.plot:
        from examples.benchmark import plot

        plot.save(results.ratios, given.plot)
    return 0 if all_ran else 1


def _run(workload: Workload, options: Options, results: Results) -> bool:
    """False if it failed. That does not cost the results of the others."""
    start = time.monotonic()
    try:
        with ExitStack() as cleanup:
            workload(Bench(options, results, cleanup))
        note(f"  that took {time.monotonic() - start:.0f} s")
        return True
    except SkippedError as error:
        failed, outcome = False, f"was skipped: {error}"
    except FileNotFoundError as error:
        failed, outcome = False, f"was skipped: it needs {error.filename} (see --data, and the extra `benchmark`)"
    except RuntimeError as error:
        failed, outcome = True, f"FAILED: {error}"
    note(f"  {outcome}")
    results.sections.append(f"`{workload.__name__}` {outcome}")
    return not failed


def _parser() -> argparse.ArgumentParser:
    workloads = "".join(f"\n  {name:<12}{workload.__doc__}" for name, workload in WORKLOADS.items())
    parser = argparse.ArgumentParser(
        prog="python -m examples.benchmark",
        description=__doc__,
        epilog=f"workloads:{workloads}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, peers = parser.add_argument, [POSTGRES, MARIADB, PGPOOL, SQLITE, DUCKDB]
    add("workloads", nargs="*", metavar="WORKLOAD", help="default: all but growth and catalog")
    add("--rounds", type=positive(int), default=15, help="default: %(default)s")
    add("--allowance", type=positive(float), default=5, metavar="SECONDS", help="a contestant's time in a race: 5")
    add("--scale", type=positive(float), default=1, help="a fraction of the full sizes, for a quick look")
    add("--one-size", action="store_true", help="do not also run some workloads at a tenth of the size")
    add("--without", action="append", default=[], choices=peers, metavar="PEER", help=f"any of {', '.join(peers)}")
    add("--plot", type=picture_path, metavar="FILE", help="save a plot of all the ratios, such as ratios.svg")
    add("--data", type=Path, default=Path("../shared/data"), help="the folder of public test data")
    add("--timeout", type=positive(float), default=20, metavar="SECONDS", help="after which a TPC-H query is stopped")
    return parser


if __name__ == "__main__":
    sys.exit(main())
