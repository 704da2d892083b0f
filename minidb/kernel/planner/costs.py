"""What operators cost, in units of about a nanosecond. The numbers are rough; only how they compare matters."""

from minidb.kernel.settings import Settings

DISABLED = 1e13
"""Added for a method that a setting has turned off. It is still used where nothing else will do."""

_SCAN_ROW = 8
_INDEX_START, _INDEX_PROBE, _INDEX_ROW = 20_000, 120, 70
_HASH_START, _HASH_BUILD, _HASH_PROBE = 50_000, 50, 8
_LOOP_START, _LOOP_PAIR = 15_000, 12
_JOINED_ROW = 20


def seq_scan(rows: float, settings: Settings) -> float:
    return rows * _SCAN_ROW + DISABLED * (not settings.enable_seqscan)


def index_scan(probes: float, fetched: float) -> float:
    return _INDEX_START + probes * _INDEX_PROBE + fetched * _INDEX_ROW


def index_join(probes: float, fetched: float, joined: float, settings: Settings) -> float:
    return _HASH_START + index_scan(probes, fetched) + joined * _JOINED_ROW + DISABLED * (not settings.enable_nestloop)


def hash_join(probes: float, stored: float, joined: float, settings: Settings) -> float:
    work = _HASH_START + stored * _HASH_BUILD + probes * _HASH_PROBE + joined * _JOINED_ROW
    return work + DISABLED * (not settings.enable_hashjoin)


def nested_loop(streamed: float, stored: float, joined: float, has_keys: bool, settings: Settings) -> float:
    """Where a hash join would do, a side that is thought to have one row is not trusted to: quadratic is too dear."""
    pairs = streamed * stored * _LOOP_PAIR + stored + joined * _JOINED_ROW
    return _LOOP_START + pairs + DISABLED * (not settings.enable_nestloop) + DISABLED / 2 * has_keys


def still_to_pay(rows: float) -> float:
    """About the least that rows will cost in the next join, for comparing plans that are not finished."""
    return rows * _HASH_BUILD
