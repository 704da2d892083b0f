"""TPC-H and planning. For TPC-H each engine has primary keys, an index on each foreign key, and fresh statistics."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import geometric_mean

from examples import tpch as dataset
from examples.benchmark.contestants import Contestant, DuckDb, Rows, Server, Sqlite, answer, load
from examples.benchmark.ideas import Setup, check, report
from examples.benchmark.servers import Client, running_minidb
from examples.benchmark.timing import race

FULL_SCALE = 0.1


def tpch(setup: Setup) -> Iterator[str]:
    """TPC-H: the median time of each query, in milliseconds"""
    scale = _scale(setup)
    postgres = Server(setup.postgres, jit="off")  # compiling takes longer than these queries do
    contestants: dict[str, Contestant] = {
        "minidb": Server(setup.minidb),
        "PostgreSQL": postgres,
        "sqlite3": Sqlite(),
        "DuckDB": DuckDb(),
    }
    with dataset.generated_rows(scale) as files:
        loading = [f"{name} {load(contestant, setup.data, files):.1f} s" for name, contestant in contestants.items()]
    postgres.run("VACUUM (FREEZE, ANALYZE)")
    yield f"Scale {scale:g}. Loading took: {', '.join(loading)}"
    yield from _table(setup, contestants, "minidb", "PostgreSQL", same_rows=True)
    postgres.run(f"DROP TABLE {', '.join(dataset.TABLES)}")


def growth(setup: Setup) -> Iterator[str]:
    """Growth: minidb's median time for each TPC-H query, in milliseconds, and with ten times the data"""
    contestants: dict[str, Contestant] = {}
    with running_minidb() as second:
        for address, scale in (setup.minidb, _scale(setup)), (second, 10 * _scale(setup)):
            contestants[f"scale {scale:g}"] = server = Server(address)
            with dataset.generated_rows(scale) as files:
                yield f"Loading scale {scale:g} took {load(server, setup.data, files):.1f} s"
        small, large = contestants
        yield from _table(setup, contestants, large, small, same_rows=False)


def planning(setup: Setup) -> Iterator[str]:
    """Planning: EXPLAIN of a join of 64 tables"""
    numbers = range(64)
    setup.load(*(f"CREATE TABLE j{n} AS SELECT n AS a, n AS b FROM generate_series(1, {10 + n}) AS n" for n in numbers))
    tables = ", ".join(f"j{n}" for n in numbers)
    clients = {"minidb": Client(setup.minidb), "PostgreSQL": Client(setup.postgres, jit="off")}
    for shape, partners in ("chain", numbers), ("star", [0] * len(numbers)):
        conditions = " AND ".join(f"j{partner}.b = j{n}.a" for partner, n in zip(partners, numbers[1:], strict=False))
        sql = f"EXPLAIN SELECT count(*) FROM {tables} WHERE {conditions}"
        yield f"Joined in a {shape}:"
        result = race({name: partial(client.run, sql) for name, client in clients.items()}, setup.rounds)
        yield from report(result, ("minidb", "PostgreSQL"))


def _scale(setup: Setup) -> float:
    return max(FULL_SCALE * setup.scale, dataset.SMALLEST_SCALE)


def _table(
    setup: Setup, contestants: Mapping[str, Contestant], subject: str, reference: str, same_rows: bool
) -> Iterator[str]:
    """A line for each query, which ends in the subject's time divided by the reference's."""
    yield _line("query", *contestants, "ratio")
    times: dict[str, list[float]] = {name: [] for name in contestants}
    ratios: dict[str, float] = {}
    for number in dataset.QUERY_NUMBERS:
        statements, label = dataset.query(setup.data, number), f"Q{number}"
        answers = {name: answer(contestant, statements, setup.timeout) for name, contestant in contestants.items()}
        finished = {name: rows for name, rows in answers.items() if rows is not None}
        for name, rows in finished.items() if same_rows and reference in finished else ():
            check(_agree(finished[reference], rows, exactly=name == subject), f"the rows of {name} for {label}")
        result = race({name: partial(_run, contestants[name], statements) for name in finished}, setup.rounds)
        seconds = {name: result.seconds(name) if name in finished else setup.timeout for name in contestants}
        for name in contestants:
            times[name].append(seconds[name])
        ratios[label] = seconds[subject] / seconds[reference]
        cells = [("" if name in finished else ">") + _milliseconds(seconds[name]) for name in contestants]
        yield _line(label, *cells, f"{ratios[label]:.2f}")
    means = [_milliseconds(geometric_mean(column)) for column in times.values()]
    yield _line("geometric mean", *means, f"{geometric_mean(ratios.values()):.2f}")
    worst = max(ratios, key=ratios.__getitem__)
    yield f"The ratio is the time of [{subject}] over that of [{reference}]. The worst is {worst}: {ratios[worst]:.2f}"
    if any(setup.timeout in column for column in times.values()):
        yield f"A query marked > was stopped, and counts as {setup.timeout:g} s (see --timeout)."


def _run(contestant: Contestant, statements: list[str]) -> None:
    for statement in statements:
        contestant.run(statement)


def _agree(expected: Rows, got: Rows, exactly: bool) -> bool:
    """Rows that tie under ORDER BY may come in any order, so both sides are sorted."""
    if exactly:
        return sorted(expected, key=repr) == sorted(got, key=repr)
    ours, theirs = ([value for row in sorted(map(_loose, rows)) for value in row] for rows in (expected, got))
    return len(ours) == len(theirs) and all(
        text == other_text and math.isclose(number, other_number, rel_tol=1e-9)
        for (text, number), (other_text, other_number) in zip(ours, theirs, strict=True)
    )


def _loose(row: Sequence[object]) -> list[tuple[str, float]]:
    """The other engines do not pad a char, and round numbers in their own ways."""
    values = []
    for value in row:
        try:
            values.append(("", float(str(value))))
        except ValueError:
            values.append((str(value).rstrip(), 0.0))
    return values


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f}"


def _line(label: str, *cells: str) -> str:
    return f"{label:<14}" + "".join(f"{cell:>12}" for cell in cells)
