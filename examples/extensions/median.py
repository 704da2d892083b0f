"""An aggregate: SELECT median(n) FROM generate_series(1, 10) AS n"""

import statistics

from minidb.extend import aggregate


@aggregate
def median(values: list[float]) -> float:
    return statistics.median(values)
