"""The cost model: how long each operator is expected to take, given the numbers of rows that it handles.

A cost is a fixed amount to start, plus an amount for each row. To find 1,000 rows of a million, these two compete:

    seq_scan_cost(1_000_000) + filter_cost(1_000_000)      a little for each row of the table
    index_scan_cost(1, 1_000)                              much more for each row, but only for those that are found

The unit is a nanosecond on the machine where the constants were measured, by examples/calibrate.py. On another machine
they are all off by about the same factor, which changes no choice. EXPLAIN shows these same costs, in microseconds.
"""

from math import inf, log2

from minidb.kernel.settings import Settings

DISABLED = 1e13
"""This is added to the cost of a method that a setting has turned off. It is still used if nothing else will do."""

START_COST = 170_000
"""To start a join, a sort or a grouping."""
SCAN_START_COST = 75_000
SCANNED_ROW_COST = 0.2
"""A scan only points into pages. Whoever reads a column pays for that."""
COMPUTED_ROW_COST = 11
"""To test a condition for one row, or to compute one value."""
SEARCH_COST = 250
"""To go from the root of a B+tree to a leaf."""
FETCHED_ROW_COST = 50
PAIR_COST = 15
"""To try one pair of rows in a nested loop."""
STORED_ROW_COST = 140
"""To put a row in a hash table, or to make a group."""
PROBE_COST = 26
JOINED_ROW_COST = 15
COMPARISON_COST = 9
"""A sort of n rows pays this n log n times."""


def seq_scan_cost(rows: float) -> float:
    return SCAN_START_COST + rows * SCANNED_ROW_COST


def index_scan_cost(searches: float, rows_found: float) -> float:
    return SCAN_START_COST + searches * SEARCH_COST + rows_found * FETCHED_ROW_COST


def filter_cost(rows: float) -> float:
    """Only the first condition counts. The others see just the rows that pass it."""
    return rows * COMPUTED_ROW_COST


def sort_cost(rows: float, wanted: float = inf) -> float:
    """A top-N sort looks at every row, but sorts only those that are wanted."""
    kept = min(rows, wanted)
    return START_COST + rows * COMPUTED_ROW_COST + kept * log2(kept + 1) * COMPARISON_COST


def aggregate_cost(rows: float, groups: float = 1, values: int = 1) -> float:
    """`values` is the number of keys and aggregates."""
    return START_COST + rows * values * COMPUTED_ROW_COST + groups * STORED_ROW_COST


def nested_loop_cost(left_rows: float, right_rows: float, joined_rows: float, settings: Settings) -> float:
    work = START_COST / 3 + left_rows * right_rows * PAIR_COST + right_rows + joined_rows * JOINED_ROW_COST
    return work + (0 if settings.enable_nestloop else DISABLED)


def hash_join_cost(left_rows: float, right_rows: float, joined_rows: float, settings: Settings) -> float:
    """The right rows are stored in a hash table, and each left row probes it."""
    work = START_COST + right_rows * STORED_ROW_COST + left_rows * PROBE_COST + joined_rows * JOINED_ROW_COST
    return work + (0 if settings.enable_hashjoin else DISABLED)


def index_join_cost(searches: float, rows_found: float, joined_rows: float, settings: Settings) -> float:
    work = START_COST + index_scan_cost(searches, rows_found) + joined_rows * JOINED_ROW_COST
    return work + (0 if settings.enable_nestloop else DISABLED)
