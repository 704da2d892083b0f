"""Run sqllogictest files on minidb, as the engine `postgresql`.

The files hold SQLite's answers, and PostgreSQL disagrees with a few. There minidb must follow PostgreSQL, or say
that it lacks the feature, which is counted apart. So if PostgreSQL is installed, it runs the statements too, and is
asked about every record that minidb fails or that postgres-differs.tsv lists.
"""

import argparse
import os
import random
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from examples.postgres import find_program, running_postgres
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.settings import Settings
from tests.corpus.sqllogictest_records import complaint, read_records
from tests.differential.engines import Failure, difference, new_minidb, new_postgres

CORPUS = Path(__file__).parents[3] / "shared" / "data" / "sqllogictest"
PASS, FOLLOW, UNCHECKED, FAIL = "pass", "differ as PostgreSQL does", "need PostgreSQL to check", "fail"
REFUSED = "that PostgreSQL fails use what minidb lacks"


class Fault(NamedTuple):
    kind: str
    place: str
    sql: str
    details: str


class Report(NamedTuple):
    counts: Counter
    faults: list[Fault]
    seconds: float


def corpus_files(folder):
    return sorted(path for path in folder.rglob("*") if path.name.endswith((".test", ".test.gz")))


def lines_where_postgres_differs(path, corpus):
    listing = corpus / "postgres-differs.tsv"
    entries = [line.split("\t") for line in listing.read_text().splitlines()[1:]] if listing.exists() else []
    return {int(line) for name, line in entries if (corpus / name).resolve() == path.resolve()}


def sample(records, queries, statements, seed=0):
    """At most so many queries, drawn at random. They need every statement before them, so the file is cut short
    once it has had `statements` more than those that set it up."""
    first_query = next((number for number, record in enumerate(records) if record.kinds), len(records))
    later_statements = [record for record in records[first_query:] if not record.kinds]
    if len(later_statements) > statements:
        records = records[: records.index(later_statements[statements])]
    lines = [record.line for record in records if record.kinds]
    chosen = set(random.Random(seed).sample(lines, min(queries, len(lines))))
    return [record for record in records if not record.kinds or record.line in chosen]


def judge_by_postgres(record, reference, outcome):
    """The verdict and any fault, for a record that PostgreSQL fails too."""
    if not (details := difference(reference, outcome, ordered=record.order == "nosort")):
        return FOLLOW, None
    if isinstance(outcome, Failure) and outcome.state == SqlState.FEATURE_NOT_SUPPORTED:
        return REFUSED, None
    return FAIL, ("differs, but not as PostgreSQL does", details)


def run_records(name, records, differing, engine, oracle=None):
    """`differing` has the lines of the records that PostgreSQL is known to fail."""
    counts, faults, start = Counter(), [], time.perf_counter()
    for record in records:
        outcome = engine.run(record.sql)
        fault = complaint(record, outcome)
        verdict = FAIL if fault else PASS
        in_doubt = fault or record.line in differing
        reference = oracle.run(record.sql) if oracle and (in_doubt or not record.kinds) else None
        if in_doubt and oracle and complaint(record, reference):
            verdict, fault = judge_by_postgres(record, reference, outcome)
        elif record.line in differing and fault and not oracle:
            verdict, fault = UNCHECKED, None
        counts[verdict] += 1
        if fault:
            faults.append(Fault(fault[0], f"{name}:{record.line}", record.sql, fault[1]))
    return Report(counts, faults, time.perf_counter() - start)


def run_file(path, options, address):
    records = read_records(path)
    if options.sample is not None:
        records = sample(records, options.sample, options.sample, options.seed)
    differing = lines_where_postgres_differs(path, options.data)
    settings = dict(options.set)
    with (
        new_postgres(address) if options.postgres else new_minidb(**settings) as engine,
        new_postgres(address) if address else nullcontext() as oracle,
    ):
        if options.postgres:
            engine.must("".join(f"SET {name} = '{value}';" for name, value in settings.items()))
        report = run_records(short_name(path, options.data), records, differing, engine, oracle)
    print(f"{short_name(path, options.data):<46}{show_counts(report.counts)} ({report.seconds:.0f} s)", flush=True)
    return report


def short_name(path, corpus):
    return str(path.relative_to(corpus) if path.is_relative_to(corpus) else path)


def show_counts(counts):
    verdicts = [verdict for verdict in (PASS, FOLLOW, REFUSED, UNCHECKED, FAIL) if counts[verdict]]
    return ", ".join([f"{counts.total():,} apply", *(f"{counts[verdict]:,} {verdict}" for verdict in verdicts)])


def show_faults(faults, examples=3):
    """Each kind of fault, the commonest first, with its shortest examples."""
    by_kind, lines = defaultdict(list), []
    for fault in faults:
        by_kind[fault.kind].append(fault)
    for kind, group in sorted(by_kind.items(), key=lambda item: -len(item[1])):
        lines.append(f"\n{len(group):,} × {kind}")
        for fault in sorted(group, key=lambda fault: len(fault.sql))[:examples]:
            lines += [f"  {fault.place}", *(f"    {line}" for line in f"{fault.sql}\n{fault.details}".splitlines())]
    return "\n".join(lines)


def parse_arguments(arguments):
    parser = argparse.ArgumentParser(prog="python -m tests.corpus.sqllogictest", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="files or folders (default: the whole corpus)")
    parser.add_argument("--data", type=Path, default=CORPUS, help="the corpus's folder")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many files run at once")
    parser.add_argument(
        "--set", action="append", default=[], type=lambda text: text.partition("=")[::2], metavar="NAME=VALUE"
    )
    parser.add_argument("--postgres", action="store_true", help="test PostgreSQL itself, to check this runner")
    parser.add_argument("--sample", type=int, metavar="N", help="only N queries of each file, drawn at random")
    parser.add_argument("--seed", type=int, default=0, help="for --sample")
    parser.add_argument("--examples", type=int, default=3, metavar="N", help="how many to show of each kind of fault")
    options = parser.parse_args(arguments)
    paths = options.files or [options.data]
    options.files = [file for path in paths for file in (corpus_files(path) if path.is_dir() else [path])]
    if not options.files or not all(path.exists() for path in paths):
        parser.error(f"there are no tests in {next((path for path in paths if not path.exists()), paths[0])}")
    if options.postgres and not find_program("initdb"):
        parser.error("PostgreSQL's server programs are not installed")
    try:
        for name, value in [] if options.postgres else options.set:
            Settings().changed(name, value)
    except SqlError as error:
        parser.error(error.message)
    return options


def main(arguments=None):
    options = parse_arguments(arguments)
    largest_first = sorted(options.files, key=lambda path: -path.stat().st_size)
    with (
        running_postgres() if find_program("initdb") else nullcontext() as address,
        ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool,
    ):
        reports = list(pool.map(partial(run_file, options=options, address=address), largest_first))
    faults = [fault for report in reports for fault in report.faults]
    print(show_faults(faults, options.examples))
    print(f"In all: {show_counts(sum((report.counts for report in reports), Counter()))}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
